"""What `auto` does before any model is trained."""

from pathlib import Path
from statistics import fmean

import pytest
import torch

import genc
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.splits import load_splits
from genc.runtime.learning.cues import MAX_PAIRS, cued_answers
from genc.runtime.learning.rules import RULES, Setting
from genc.runtime.learning.understudy import DOUBT, Understudy
from genc.runtime.tuning.tuner import Tuner

FLAWED = Path(__file__).parents[3] / "bench" / "flawed"


def rehearsed(text=None, case=None):
    spec = genc.load(FLAWED / f"{case}.gen") if case else genc.loads(text)
    plan, splits = spec.compiled.plan, load_splits(spec.compiled)
    tuner = Tuner(spec.program, plan.tune)
    RULES["auto"](Setting(tuner, plan.task, splits.train, splits.dev, 0.25, "seed"))
    return tuner


def share(tuner, holds):
    return fmean(map(holds, tuner.sample(500)))


def operators_agree(example):
    said = [{"plus": "+", "minus": "-"}.get(word) for word in example.text.split()[2::2]]
    return said == example.target.split()[3::2]


@pytest.mark.parametrize("case", ["outvoted", "together"])
def test_wrong_labels_go(case):
    assert share(rehearsed(case=case), operators_agree) > 0.75


def test_a_far_seed_comes_near():
    assert all(
        abs(gaussian.mean[0]) < 35 for gaussian in rehearsed(case="far_seed").weights.gaussians
    )


def test_recursion_deepens_but_does_not_run_away():
    assert 2 < share(rehearsed(case="shallow"), lambda e: len(e.text.split()) / 2) < 9


def test_a_right_generator_keeps_its_variety():
    assert rehearsed(case="already_right").vector.abs().max() < 2


@pytest.mark.parametrize(("shots", "low", "high"), [("", 0, 0.75), (", shots = 20", 0.85, 0.95)])
def test_a_dev_set_drawn_by_shots_does_not_move_the_shares_of_labels(shots, low, high):
    tuner = rehearsed(f"""
start = [9] word -> "common" | word -> "rare"
truth = word -> "common" | word -> "rare"
word = "w" between(1, 3)
task classify {{ train = sample(truth, 80), dev = sample(truth, 80){shots} }}
""")
    assert low < share(tuner, lambda example: example.target == "common") < high


LEXICON = """
const names = ["w{{i * 7919 % 10007}}" for i in range(2000)]
fixed label = "a" | "b"
start = pick(names) let l ~ label -> l
truth = pick({}) let l ~ label -> l
task classify {{ train = sample(truth, 20), dev = sample(truth, 30) }}
"""


def test_a_long_list_is_focused_on_the_stretch_that_dev_uses():
    tuner = rehearsed(LEXICON.format("names[400:600]"))
    assert sum(tuner.weights.odds[400:600]) > 0.8 * 2000


def test_a_long_list_that_dev_uses_evenly_is_left_alone():
    assert not rehearsed(LEXICON.format("names")).vector.any()


def test_exploring_survives_seed_values_that_the_spec_cannot_take():
    tuner = rehearsed("""
seed place ~ normal(mean=0, sd=1)
start = let word = ["a", "b", "c", "d", "e", "f", "g"][abs(round(place))]  "{word}" -> word
task classify { train = sample(start, 20), dev = sample(start, 20) }
""")
    assert abs(tuner.weights.gaussians[0].mean[0]) < 1


def test_benefits_are_the_gradient_of_the_brier_score():
    task = TaskPlan(kind="classify")
    examples = genc.loads('start = ("a" | "b" | "c"){1,3} let l ~ ("x" | "y") -> l').sample(16)
    train, dev, batch = examples[:3], examples[3:8], examples[8:]
    weights = torch.ones(len(batch), dtype=torch.float64, requires_grad=True)
    weighted = [*((e, 1) for e in train), *zip(batch, weights, strict=True)]
    seen = [(*pair, weight) for e, weight in weighted for pair in cued_answers(task, e)]

    def p(answer, cue):
        total = DOUBT + sum(w for c, _, w in seen if c == cue)
        return sum(w for c, a, w in seen if (c, a) == (cue, answer)) / total

    pairs = [pair for example in dev for pair in cued_answers(task, example)]
    loss = sum((p(a, cue) - float(a == answer)) ** 2 for cue, answer in pairs for a in "xy") / 2
    exact = -torch.autograd.grad(loss, weights)[0]
    assert Understudy(task, train, [dev]).benefits(batch)[0].tolist() == pytest.approx(
        exact.tolist()
    )


def test_long_examples_give_a_bounded_number_of_cues():
    example = genc.Example("word " * 300, "token " * 100)
    assert len(cued_answers(TaskPlan(kind="seq2seq"), example)) < 3 * MAX_PAIRS
