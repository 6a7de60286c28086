"""Training one arm: what every rule must do, and what the arms must share."""

from contextlib import suppress

import msgspec
import pytest
import torch
from attrs import evolve

import genc
from genc.runtime.data.splits import Splits, load_splits
from genc.runtime.training import monitor
from genc.runtime.training.arm import train_arm
from genc.runtime.training.optimiser import Optimiser
from genc.runtime.tuning.rules import ONLINE
from genc.runtime.tuning.rules.align import DAMPING, alignments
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


@pytest.fixture
def batches(monkeypatch):
    """Every batch that a model is trained on."""
    seen, step = [], Optimiser.ascend
    monkeypatch.setattr(Optimiser, "ascend", lambda *given: seen.append(given[1]) or step(*given))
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
    dev = evolve(outcome.dev, predictions=[each.record() for each in outcome.dev.predictions])
    return evolve(outcome, model=parameters, program=None, seconds=0, curve=curve, dev=dev)


class Interrupted(Exception):
    pass


@pytest.mark.parametrize(
    ("rule", "stop"), [*((rule, 21) for rule in ONLINE), ("auto", 37), ("none", 41)]
)
def test_a_rule_learns_and_resumes_exactly(rule, stop, tmp_path, monkeypatch):
    def interrupt(progress):
        if progress.step >= stop:
            raise Interrupted

    monkeypatch.setattr(monitor, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(monitor, "SECONDS_BETWEEN_REPORTS", 0)
    compiled, splits = prepared(SPEC.replace("(1, 90)", "(1, 900)"))
    unbroken = train_arm(compiled, splits, rule, 0)
    with suppress(Interrupted):
        train_arm(compiled, splits, rule, 0, interrupt, tmp_path / "state")
    reports = []
    resumed = train_arm(compiled, splits, rule, 0, reports.append, tmp_path / "state")

    assert reports[0].step == stop
    assert essence(resumed) == essence(unbroken)
    assert share_of_first(unbroken) == 0.75 if rule == "none" else share_of_first(unbroken) > 0.8


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-1] + b"?"]
)
def test_a_damaged_checkpoint_costs_only_time(damage, tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    given, path = (*prepared(steps=4), "fixed", 0), tmp_path / "state"
    whole = train_arm(*given, None, path)
    path.write_bytes(damage(path.read_bytes()))
    assert essence(train_arm(*given, None, path)) == essence(whole)


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adagrad", "rmsprop"])
def test_each_optimizer_trains_at_its_default_rate(optimizer):
    text = SPEC.replace(", lr = 0.03", "").replace(' | review("bad", "good")', "")
    assert train_arm(*prepared(text, optimizer=optimizer, steps=80), "fixed", 0).test.score > 0.9


@pytest.mark.parametrize(("arm", "real"), [("real", 16), ("fixed", 4), ("generated", 0)])
def test_dev_is_trained_on_only_after_it_is_scored(arm, real, batches):
    compiled, splits = prepared()
    outcome = train_arm(compiled, splits, arm, 0)
    train, dev = (set(map(id, split)) for split in (splits.train, splits.dev))
    assert [sum(id(e) in train for e in batch) for batch in batches[:36]] == [real] * 36
    assert not any(id(e) in dev for batch in batches[:36] for e in batch)
    assert {id(e) for batch in batches[36:] for e in batch} >= dev or not real
    assert [point.dev is None for point in outcome.curve] == [False] * 9 + [True] * 3


def test_test_data_changes_nothing_but_the_scores():
    compiled, splits = prepared()
    first = train_arm(compiled, splits, "auto", 0)
    second = train_arm(compiled, evolve(splits, test=splits.train), "auto", 0)
    assert essence(first).model == essence(second).model and first.test != second.test


@pytest.mark.parametrize("arm", ["fixed", "blackbox"])
def test_copies_of_held_out_texts_are_trained_on_only_in_a_closed_task(arm, batches):
    compiled, splits = prepared()
    shouted = [genc.Example(f"{e.text.upper()}!", e.target) for e in splits.test]
    splits = evolve(splits, test=shouted)
    test, dev = ({e.text.lower().rstrip("!") for e in split} for split in (splits.test, splits.dev))

    def copies(texts, steps):
        return sum(e.text in texts for batch in steps for e in batch[4:])

    closed = train_arm(compiled, splits, arm, 0).tally
    assert closed.leaked == copies(test, batches) > 0 == closed.withheld
    batches.clear()
    guarded = train_arm(compiled, evolve(splits, guarded={"dev", "test"}), arm, 0).tally
    assert copies(test, batches) == copies(dev, batches[:36]) == guarded.leaked == 0
    assert guarded.withheld == 48 * 16 - sum(map(len, batches)) > 0


@pytest.mark.parametrize(
    ("kind", "seen", "new"),
    [
        ("classify", "a", "b"),
        ("seq2seq", "a", "b c"),
        ("tuples", [["a", "x"]], [["b", "y"]]),
        ("tag", "a", "b"),
    ],
)
def test_what_only_dev_has_is_unknown_while_it_is_scored_and_is_then_learnt(kind, seen, new):
    text = f'start = "known" -> {seen!r}\ntask {kind} {{}}\nmodel gru {{ hidden = 8 }}'
    compiled = genc.loads(
        text.replace("'", '"'), {"train.steps": 80, "train.refit": 0.75, "train.lr": 0.03}
    ).compiled
    spans = (genc.Span(0, 5, "slot"),) * (kind == "tag")
    train, dev = [genc.Example("known", seen)], [genc.Example("other", new, spans)]
    outcome = train_arm(compiled, Splits(train, dev, train + dev), "real", 0)
    blind = train_arm(compiled, Splits(train, [genc.Example("other", seen)], None), "real", 0)
    assert outcome.dev.predictions == blind.dev.predictions
    assert (outcome.dev.score, outcome.test.scores["accuracy"]) == (0, 1)


def test_without_a_test_set_auto_is_not_steered_by_what_scores_it():
    compiled, splits = prepared(evaluate=False, steps=8)
    flipped = [genc.Example(e.text, {"good": "bad", "bad": "good"}[e.target]) for e in splits.dev]
    one, other = (
        train_arm(compiled, evolve(splits, dev=d), "auto", 0) for d in (splits.dev, flipped)
    )
    assert one.dev.predictions == other.dev.predictions and not one.steered
    assert one.weights != other.weights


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
    assert all(o.dev.score != original.dev.score for o in changed if o.weights == original.weights)


def test_with_nothing_to_mend_auto_starts_exactly_as_fixed_does():
    compiled, splits = prepared(SPEC.replace(' | review("bad", "good")', ""))
    auto, fixed = (train_arm(compiled, splits, arm, 0) for arm in ("auto", "fixed"))
    assert auto.curve[0].loss == fixed.curve[0].loss


def test_auto_says_what_helped_and_what_hurt():
    outcome = train_arm(*prepared(), "auto", 0)
    site = next(site for site in outcome.program.sites if site.name == "start.choice")
    assert (
        outcome.findings[site.offset + 1].verdict == "hurt" != outcome.findings[site.offset].verdict
    )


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
        train_arm(*prepared(SPEC.replace('review("bad", "good")', "review([[1]], [[2]])")), arm, 0)


def test_training_leaves_the_global_random_state():
    state = torch.get_rng_state()
    train_arm(*prepared(steps=2), "fixed", 0)
    assert torch.equal(state, torch.get_rng_state())


def test_alignment_is_the_inner_product_of_gradients():
    compiled, splits = prepared(steps=4)
    model = train_arm(compiled, splits, "fixed", 0).model.double()
    optimiser = Optimiser(model, evolve(compiled.plan.train, lr=1e-5))
    optimiser.ascend(splits.train, pace=1)
    parameters, held_out, batch = [*optimiser.parameters.values()], splits.dev[:8], splits.test

    def gradient(examples):
        total = model(model.batch(examples)).sum()
        parts = torch.autograd.grad(total, parameters, materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])

    states = optimiser.optimizer.state
    roots = torch.cat([states[p]["exp_avg_sq"].sqrt().flatten() for p in parameters])
    direction = gradient(held_out) / (roots + DAMPING * roots.mean())
    exact = torch.stack([gradient([example]) @ direction for example in batch])
    before = [parameter.clone() for parameter in parameters]
    estimate = alignments(model, optimiser.optimizer, held_out, batch)
    assert torch.stack([exact, estimate]).corrcoef()[0, 1] > 0.9999
    assert all(map(torch.equal, before, parameters))
