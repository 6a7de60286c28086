from itertools import product

import numpy as np
import pytest

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.runtime.decoding.calibration import Calibration, sigmoid
from genc.runtime.decoding.labels import decode_labels
from genc.runtime.decoding.spans import decode_spans, is_inside
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.words import split


def spans_of(tags):
    spans = []
    for word, tag in enumerate(tags):
        if tag:
            start = spans.pop().start if is_inside(tag) else 2 * word
            spans.append(Span(start, 2 * word + 1, "xy"[(tag - 1) // 2]))
    return tuple(spans)


@pytest.mark.parametrize("seed", range(8))
def test_spans_and_their_chances_are_those_of_brute_force(seed):
    random = np.random.default_rng(seed)
    scores, moves = 2 * random.normal(size=(4, 5)), random.normal(size=(5, 5))
    for before, after in product(range(5), repeat=2):
        moves[before, after] -= 1e4 * (is_inside(after) and before not in (after - 1, after))
    paths = {
        tags: np.exp(scores[range(4), tags].sum() + moves[(0, *tags[:-1]), tags].sum())
        for tags in product(range(5), repeat=4)
    }
    chances = {spans_of(tags): odds / sum(paths.values()) for tags, odds in paths.items() if odds}
    found = decode_spans(scores, moves, split("a b c d"), "xy")
    assert found.spans == max(chances, key=chances.get)
    assert found.chance == pytest.approx(chances[found.spans])
    wanted = [sum(p for spans, p in chances.items() if span in spans) for span in found.spans]
    assert found.span_chances == pytest.approx(wanted)


def test_a_text_that_fits_no_label_gets_the_best_one_and_little_confidence():
    logits = np.log([[1, 8, 1], [8, 0.5, 1.5]])
    assert decode_labels(logits, "ab", False) == [
        ("a", pytest.approx(0.8)),
        ("b", pytest.approx(0.15)),
    ]


def test_several_labels_are_decided_one_by_one():
    logits = np.log([[1, 9, 4, 0.25], [1, 0.25, 0.25, 0.25]])
    both, none = decode_labels(logits, "abc", True)
    assert both == (["a", "b"], pytest.approx(0.9 * 0.8 * 0.8))
    assert none == ([], pytest.approx(0.8**3))


@pytest.mark.parametrize(("count", "slope"), [(4000, 0.5), (0, 1)])
def test_calibration_undoes_overconfidence_as_far_as_the_evidence_goes(count, slope):
    random = np.random.default_rng(0)
    log_odds = random.normal(2, 3, count)
    raw = [Prediction("t", "a", confidence=chance) for chance in sigmoid(log_odds)]
    gold = [
        Example("t", "ba"[int(right)]) for right in random.random(count) < sigmoid(log_odds / 2)
    ]
    fitted = Calibration().fitted(raw, gold, get_task(TaskPlan(kind="classify")))
    calibrated = fitted(Prediction("t", "a", confidence=float(sigmoid(4))))
    assert calibrated.confidence == pytest.approx(sigmoid(4 * slope), abs=0.02)
