"""What unlabelled texts show: phrases that the grammar lacks, and texts that are worth a label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from zlib import crc32

import torch
from torch import Tensor
from torch.nn.functional import normalize

from genc.runtime.models.frozen import FrozenEncoder
from genc.runtime.review.held_out import Fit
from genc.runtime.review.lines import Answer, Lines
from genc.runtime.review.records import NOTHING, MissingPhrase
from genc.runtime.review.wording import Concordance, Phrase, as_written
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.forms import fingerprint
from genc.runtime.tuning.decisions import lower_words, slots_of

TO_LABEL = 50
_CANDIDATES, _CANDIDATE_CHARACTERS = 1_000, 70_000
_SEARCHED, _SEARCHED_CHARACTERS = 20_000, 1_000_000

_CLOSENESS = 8
"""The power of their cosine by which one text stands for another."""
_BAG_WIDTH = 2_048

_PHRASES, _LONGEST_PHRASE, _GUESSED_FROM = 30, 5, 5
_FEWEST_TEXTS = 2
_MOSTLY = 0.6


def shuffled(texts: Iterable[str], labelled: Iterable[str]) -> list[str]:
    """Those without a label, each once, in an order that depends only on the texts."""
    known = set(map(fingerprint, labelled))
    distinct = {fingerprint(text): text for text in texts}
    return [distinct[key] for key in sorted(distinct.keys() - known)]


def worth_labelling(fit: Fit, texts: Sequence[str], encoder: FrozenEncoder | None) -> list[str]:
    """Each next one stands for the most doubtful texts that no earlier one stands for."""
    if not (texts := _first(texts, _CANDIDATES, _CANDIDATE_CHARACTERS)):
        return []
    doubt = torch.tensor([1 - (each.confidence or 0) for each in fit.predict(texts)])
    vectors = encoder.sentences(texts) if encoder else _bags(texts)
    closeness = (vectors @ vectors.T).clamp_(min=0.01).pow_(_CLOSENESS)
    covered, chosen = torch.zeros(len(texts)), list[int]()
    for _ in range(min(TO_LABEL, len(texts))):
        gains = (closeness - covered).clamp_(min=0) @ doubt
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = torch.maximum(covered, closeness[chosen[-1]])
    return [texts[place] for place in chosen]


def missing_phrases(
    fit: Fit, task: Task, lines: Lines, texts: Sequence[str]
) -> list[MissingPhrase]:
    """Those around the commonest words that the grammar never says."""
    texts, found = _first(texts, _SEARCHED, _SEARCHED_CHARACTERS), []
    phrases = list(_commonest(Concordance(texts), lines))
    shown = list({texts[n]: None for _, places in phrases for n, _ in places[:_GUESSED_FROM]})
    predicted = dict(zip(shown, fit.predict(shown), strict=True)) if shown else {}
    for phrase, places in phrases:
        guesses = [(predicted[texts[n]], start) for n, start in places[:_GUESSED_FROM]]
        answer = _guess(task, guesses, len(phrase))
        number, start = min(places[:_GUESSED_FROM], key=lambda place: len(texts[place[0]]))
        written = as_written(texts[number], start, start + len(phrase))
        # Where texts have labels, a line belongs to one, so a phrase without a guess has no line.
        has_line = answer[1] != NOTHING or not task.target_labels(guesses[0][0])
        edit = lines.to_extend(answer, lower_words(texts[number])) if has_line else None
        found.append(MissingPhrase(written, len(places), texts[number], answer[1], edit))
    return sorted(found, key=lambda each: -each.count)


def _commonest(index: Concordance, lines: Lines) -> Iterator[tuple[Phrase, list[tuple[int, int]]]]:
    """Each with its places, one to a text. A word counts only outside the phrases before it."""
    counts = Counter(word for words in index.words for word in dict.fromkeys(words))
    queue = [(-counts[word], word) for word in lines.lacking(None, list(counts))]
    heapify(queue)
    taken, left = set[tuple[int, int]](), _PHRASES
    while queue and left and -queue[0][0] >= _FEWEST_TEXTS:
        count, word = heappop(queue)
        places = dict(place for place in index.find((word,)) if place not in taken)
        if len(places) < -count:
            heappush(queue, (-len(places), word))
            continue
        phrase, starts = _widened(index, (word,), places)
        taken.update((n, at + step) for n, at in starts.items() for step in range(len(phrase)))
        left -= 1
        yield phrase, list(starts.items())


def _widened(
    index: Concordance, phrase: Phrase, starts: dict[int, int]
) -> tuple[Phrase, dict[int, int]]:
    """With the neighbours that most of its uses share."""
    least = max(_FEWEST_TEXTS, _MOSTLY * len(starts))
    while len(phrase) < _LONGEST_PHRASE:
        wider: dict[Phrase, dict[int, int]] = {}
        for number, start in starts.items():
            for at in (start, start - 1):
                words = index.words[number][at : at + len(phrase) + 1] if at >= 0 else ()
                if len(words) > len(phrase) and words[0].isalnum() and words[-1].isalnum():
                    wider.setdefault(words, {})[number] = at
        best = max(wider, key=lambda words: len(wider[words]), default=phrase)
        if len(wider.get(best, ())) < least:
            break
        phrase, starts = best, wider[best]
    return phrase, starts


def _guess(task: Task, uses: Sequence[tuple[Prediction, int]], length: int) -> Answer:
    """The slot that most uses put it in, or else the label that most have."""
    slots = (set(slots_of(each)[start : start + length]) for each, start in uses)
    votes: list[Counter[Answer]] = [
        Counter(("slot", slot) for each in slots for slot in sorted(each - {NOTHING})),
        Counter(("label", label) for each, _ in uses for label in task.target_labels(each)),
    ]
    likeliest = (pair for counts in votes for pair in counts.most_common(1))
    return next((a for a, count in likeliest if count >= _MOSTLY * len(uses)), ("slot", NOTHING))


def _bags(texts: Sequence[str]) -> Tensor:
    """A unit vector for each text, of its words weighted by their rarity."""
    bags = torch.zeros(len(texts), _BAG_WIDTH)
    for bag, text in zip(bags, texts, strict=True):
        bag[[crc32(w.encode(errors="surrogatepass")) % _BAG_WIDTH for w in lower_words(text)]] = 1
    return normalize(bags * ((1 + len(texts)) / bags.sum(0).clamp(min=1)).log())


def _first(texts: Sequence[str], count: int, characters: int) -> list[str]:
    kept = []
    for text in texts[:count]:
        if characters > 0:
            kept.append(text)
        characters -= len(text)
    return kept
