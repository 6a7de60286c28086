"""Training one arm: what every rule must do, and what the arms must share."""

from contextlib import suppress

import msgspec
import pytest
import torch
from attrs import evolve

import genc
from genc.runtime.data.splits import load_splits
from genc.runtime.learning import rehearsal, session
from genc.runtime.learning.alignment import DAMPING, alignments
from genc.runtime.learning.arm import train_arm
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.rules import RULES
from genc.runtime.tuning.shares import shares

SPEC = """
start = [3] review("good", "bad") | review("bad", "good")
truth = review("good", "bad")
review(praise, blame) = thing ("great" | "fine" | "lovely") -> praise
                      | thing ("awful" | "poor" | "dull") -> blame
thing = "room" between(1, 90) "was"

task classify { train = sample(truth, 12), dev = sample(truth, 20), test = sample(truth, 30) }
model gru { hidden = 8 }
train { steps = 48, batch = 16, lr = 0.03 }
"""


@pytest.fixture(autouse=True)
def short_rehearsal(monkeypatch):
    monkeypatch.setattr(rehearsal, "BATCH", 100)
    monkeypatch.setattr(rehearsal, "ROUNDS", 6)
    monkeypatch.setattr(rehearsal, "EXPLORING_ROUNDS", 2)


@pytest.fixture
def batches(monkeypatch):
    """Every batch that a model is trained on."""
    seen, step = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda *given: seen.append(given[1]) or step(*given))
    return seen


def prepared(text=SPEC, **train):
    compiled = genc.loads(text, {f"train.{key}": value for key, value in train.items()}).compiled
    return compiled, load_splits(compiled)


def share_of_first(outcome):
    site = next(site for site in outcome.program.sites if site.name == "start.choice")
    return shares(site, outcome.weights)[0]


def essence(outcome):
    parameters = [parameter.tolist() for parameter in outcome.model.parameters()]
    curve = msgspec.json.encode(outcome.curve)  # Restored weights hold lists where tuples were.
    return evolve(outcome, model=parameters, program=None, seconds=0, curve=curve)


class Interrupted(Exception):
    pass


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_learns_and_resumes_exactly(rule, tmp_path, monkeypatch):
    def interrupt(progress):
        if progress.step >= 20:
            raise Interrupted

    monkeypatch.setattr(session, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    compiled, splits = prepared()
    unbroken = train_arm(compiled, splits, rule, 0)
    with suppress(Interrupted):
        train_arm(compiled, splits, rule, 0, interrupt, tmp_path / "state")
    reports = []
    resumed = train_arm(compiled, splits, rule, 0, reports.append, tmp_path / "state")

    assert reports[0].step > 20
    assert essence(resumed) == essence(unbroken)
    assert share_of_first(unbroken) == 0.75 if rule == "none" else share_of_first(unbroken) > 0.8


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adagrad", "rmsprop"])
def test_each_optimizer_trains_at_its_default_rate(optimizer):
    text = SPEC.replace(", lr = 0.03", "").replace(' | review("bad", "good")', "")
    assert train_arm(*prepared(text, optimizer=optimizer, steps=80), "fixed", 0).test.score > 0.9


@pytest.mark.parametrize(("arm", "real"), [("real", 16), ("auto", 4), ("generated", 0)])
def test_dev_is_trained_on_only_after_it_is_scored(arm, real, batches):
    compiled, splits = prepared()
    outcome = train_arm(compiled, splits, arm, 0)
    train, dev = (set(map(id, split)) for split in (splits.train, splits.dev))
    assert [sum(id(e) in train for e in batch) for batch in batches[:36]] == [real] * 36
    assert not any(id(e) in dev for batch in batches[:36] for e in batch)
    assert {id(e) for batch in batches[36:] for e in batch} >= dev or not real
    assert [point.dev is None for point in outcome.curve] == [False] * 9 + [True] * 3


def test_test_data_changes_nothing_but_the_scores(batches):
    compiled, splits = prepared()
    first = train_arm(compiled, splits, "auto", 0)
    texts = {example.text for example in splits.test}
    assert first.leaked == sum(e.text in texts for batch in batches[:48] for e in batch[4:]) > 0
    second = train_arm(compiled, evolve(splits, test=splits.train), "auto", 0)
    assert evolve(essence(first), test=None, leaked=0) == evolve(
        essence(second), test=None, leaked=0
    )


def test_without_a_test_set_the_scored_examples_do_not_steer():
    def with_label_flipped(index):
        dev = list(splits.dev)
        dev[index] = genc.Example(
            dev[index].text, {"good": "bad", "bad": "good"}[dev[index].target]
        )
        return train_arm(compiled, evolve(splits, dev=dev), "align", 0)

    compiled, splits = prepared(evaluate=False, steps=2, refit=0)
    splits = evolve(splits, dev=splits.dev[:6])
    original = train_arm(compiled, splits, "align", 0)
    changed = [with_label_flipped(index) for index in range(6)]
    assert original.test is None
    assert sum(outcome.weights != original.weights for outcome in changed) == 3
    assert all(o.dev != original.dev for o in changed if o.weights == original.weights)


def test_auto_gives_up_a_generator_that_only_harms():
    compiled, splits = prepared(SPEC.replace('[3] review("good", "bad") | ', ""), steps=96)
    auto, real = (train_arm(compiled, splits, arm, 0) for arm in ("auto", "real"))
    assert auto.gave_up and essence(auto).model == essence(real).model


def test_with_much_real_data_a_slow_start_does_not_save_a_generator():
    text = """
fixed start = let n ~ between(1, 200)  "w{n}" -> n % 3 == 0 and n > 100
truth = let n ~ between(1, 200)  "w{n}" -> n % 3 == 0
task classify { train = sample(truth, 2000), dev = sample(truth, 200), test = sample(truth, 9) }
model gru { hidden = 8 }
train { steps = 120, batch = 32, real = 0.1, lr = 0.007 }
"""
    assert train_arm(*prepared(text), "auto", 0).gave_up


def test_with_nothing_to_mend_auto_starts_exactly_as_fixed_does():
    compiled, splits = prepared(SPEC.replace(' | review("bad", "good")', ""))
    auto, fixed = (train_arm(compiled, splits, arm, 0) for arm in ("auto", "fixed"))
    assert auto.curve[0].loss == fixed.curve[0].loss


def test_auto_trains_on_what_the_model_has_yet_to_learn(batches):
    text = SPEC.replace(
        '[3] review("good", "bad") | review("bad", "good")',
        """let rare ~ coin  (if rare  "no" label:sign -> label | else  review("good", "bad"))
fixed coin = [9] "" -> false | "" -> true
fixed sign = "" -> "good" | "" -> "bad"
""",
    )
    for arm in ("fixed", "auto"):
        train_arm(*prepared(text), arm, 0)
    fixed, auto = (
        sum(e.text == "no" for batch in batches[start + 24 : start + 36] for e in batch)
        for start in (0, 48)
    )
    assert auto > 2 * fixed > 0


def test_auto_says_what_helped_and_what_hurt():
    outcome = train_arm(*prepared(), "auto", 0)
    site = next(site for site in outcome.program.sites if site.name == "start.choice")
    right, wrong = outcome.evidence[site.slice]
    assert right > 2 and wrong < -2 and not outcome.gave_up


def test_warm_up_leaves_the_generator_as_written():
    outcome = train_arm(*prepared(steps=12, warmup=12), "genere", 0)
    for point in outcome.curve:
        assert (point.weights is outcome.program.written) == (point.step <= 12)


@pytest.mark.parametrize("train", [{"steps": 1}, {"steps": 5, "batch": 1}, {"steps": 5, "real": 1}])
@pytest.mark.parametrize("arm", ["auto", "realism", "blackbox", "align"])
def test_the_smallest_settings_run(arm, train):
    text = SPEC.replace("sample(truth, 20)", "sample(truth, 2)")
    assert train_arm(*prepared(text, **train), arm, 0).curve[-1].step == train["steps"]


def test_a_nan_loss_stops_with_a_cause():
    with pytest.raises(genc.GencError, match=r"(?s)nan-loss.*lower `lr`"):
        train_arm(*prepared(lr=1e30), "fixed", 0)


@pytest.mark.parametrize("arm", ["fixed", "auto"])
def test_a_generated_target_that_does_not_fit_is_refused(arm):
    with pytest.raises(genc.GencError, match="misfit"):
        train_arm(*prepared(SPEC.replace('review("bad", "good")', "review([], [])")), arm, 0)


def test_training_leaves_the_global_random_state():
    state = torch.get_rng_state()
    train_arm(*prepared(steps=2), "fixed", 0)
    assert torch.equal(state, torch.get_rng_state())


def test_alignment_is_the_inner_product_of_gradients():
    compiled, splits = prepared(steps=4)
    learner = Learner(train_arm(compiled, splits, "fixed", 0).model, compiled.plan.train)
    learner.step(splits.train, pace=1)
    model, held_out, batch = learner.model, splits.dev[:8], splits.test

    def gradient(examples):
        with learner.without_dropout():
            total = model(model.batch(examples)).sum()
        parts = torch.autograd.grad(total, learner.parameters, materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])

    states = learner.optimizer.state
    roots = torch.cat([states[p]["exp_avg_sq"].sqrt().flatten() for p in learner.parameters])
    direction = gradient(held_out) / (roots + DAMPING * roots.mean())
    exact = torch.stack([gradient([example]) @ direction for example in batch]).double()
    before = learner.snapshot()
    estimate = alignments(learner, held_out, batch, "seed")
    assert torch.stack([exact, estimate]).corrcoef()[0, 1] > 0.999
    assert all(map(torch.equal, before.values(), learner.snapshot().values()))
