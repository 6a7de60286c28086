"""What a text's nearest neighbours say: whether it belongs to the task, and what its label is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import log
from zlib import crc32

import numpy as np
from msgspec import structs

from genc.runtime.decoding.calibration import Floats
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import split

_FARTHEST, _LEEWAY = 0.05, 0.8
"""A text needs `_LEEWAY` times the similarity that this quantile of the labelled ones have to their
nearest. Those are often written together, and so are more alike than other texts."""

_CROWD = 3
"""Of texts from the labelled ones' own source, e⁻³ have this many times the expected number of
unlabelled texts nearer than any labelled one."""

_VOTERS, _SHARPNESS, _OWN_SHARE, _VOTES = 10, 10, 0.3, 5
_WIDTH, _ROWS_AT_ONCE = 1024, 512


def word_vectors(texts: Sequence[str]) -> Floats:
    """Unit vectors of hashed TF-IDF, for a spec that has no pretrained encoder."""
    bags = [dict.fromkeys(split(text.lower()).texts) for text in texts]
    counts = Counter(word for bag in bags for word in bag)
    vectors = np.zeros((len(texts), _WIDTH), np.float32)
    for vector, bag in zip(vectors, bags, strict=True):
        for word in bag:
            place = crc32(word.encode(errors="surrogatepass")) % _WIDTH
            vector[place] += log(1 + len(texts) / counts[word])
    return _unit(vectors)


def with_scores(vectors: Floats, scores: Floats) -> Floats:
    """Texts are then near if they are alike, and a model also gives their labels like scores."""
    return _unit(np.hstack([vectors, _unit(scores - scores.mean(1, keepdims=True))]))


def in_domain(unlabelled: Floats, labelled: Floats) -> list[int]:
    """The rows that lie about as near to a labelled text as the labelled ones do to each other,
    and not in a crowd of unlabelled texts with no labelled one among them."""
    floor = np.quantile(np.concatenate([s.max(1) for s in _similarities(labelled)]), _FARTHEST)
    nearest = (unlabelled @ labelled.T).max(1)
    crowds = [
        (row > least).sum()
        for row, least in zip(_rows(_similarities(unlabelled)), nearest, strict=True)
    ]
    is_lost = np.array(crowds) > _CROWD * max(1, len(unlabelled) / len(labelled))
    return np.flatnonzero((nearest >= _LEEWAY * floor) & ~is_lost).tolist()


def voted(predictions: Sequence[Prediction], vectors: Floats) -> list[Prediction]:
    """Label propagation: each text's label and confidence, once its neighbours have had a say."""
    if len(predictions) <= _VOTERS:
        return list(predictions)
    voters, weights = [], []
    for row in _rows(_similarities(vectors)):
        voters.append(nearest := np.argpartition(-row, _VOTERS)[:_VOTERS])
        weights.append((odds := np.exp(_SHARPNESS * row[nearest])) / odds.sum())
    targets = {label_text(each.target): each.target for each in predictions}
    columns: defaultdict[str, int] = defaultdict(lambda: len(columns))
    own = np.zeros((len(predictions), len(targets)), np.float32)
    for row, each in zip(own, predictions, strict=True):
        row[columns[label_text(each.target)]] = each.confidence
    chances, turns = own, list(zip(np.array(voters).T, np.array(weights).T, strict=True))
    for _ in range(_VOTES):
        heard = sum(weight[:, None] * chances[voter] for voter, weight in turns)
        chances = _OWN_SHARE * own + (1 - _OWN_SHARE) * heard
    labels = list(targets.values())
    return [
        structs.replace(each, target=labels[row.argmax()], confidence=float(row.max()))
        for each, row in zip(predictions, chances, strict=True)
    ]


def _unit(rows: Floats) -> Floats:
    unit: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)
    return unit


def _similarities(vectors: Floats) -> Iterator[Floats]:
    """Of each row to every other, some rows at a time."""
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        block = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        np.fill_diagonal(block[:, start:], -1)
        yield block


def _rows(blocks: Iterator[Floats]) -> Iterator[Floats]:
    return (row for block in blocks for row in block)
