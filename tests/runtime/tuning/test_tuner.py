"""The public tuners, inside a user's own loop."""

import random

import pytest
import torch

import genc
from genc.compiler.plans.training import TunePlan
from genc.runtime.tuning.blackbox import make_tuner
from genc.runtime.tuning.tuner import Tuner

COIN = 'start = "heads" | "tails"\n'


def tune(tuner, reward, steps=60):
    for _ in range(steps):
        batch = tuner.sample(32)
        tuner.step(batch, [reward(example) for example in batch])
    return tuner


def heads(tuner):
    return tuner.weights["start.choice"][0][1]


def is_heads(example):
    return float(example.text.startswith("heads"))


@pytest.mark.parametrize(
    "block",
    [
        "",
        "tune blackbox {}",
        'tune genere { optimizer = "sgd", lr = 0.5 }',
        'tune genere { optimizer = "adagrad", lr = 0.3 }',
        'tune genere { optimizer = "rmsprop", lr = 0.02 }',
    ],
)
def test_rewarded_examples_become_likely(block):
    assert heads(tune(genc.Tuner(genc.loads(COIN + block)), is_heads)) > 0.9


@pytest.mark.parametrize("entry", ["prior = 0.5", "entropy = 1.5"])
def test_a_penalty_holds_the_weights_back(entry):
    assert (
        0.55
        < heads(tune(genc.Tuner(genc.loads(COIN + f"tune genere {{ {entry} }}")), is_heads))
        < 0.8
    )


@pytest.mark.parametrize("kind", ["genere", "blackbox"])
def test_what_is_fixed_or_ruled_out_stays(kind):
    text = """
fixed seed pinned ~ normal(mean=0, sd=1)
seed free ~ normal(mean=0, sd=1)
start = coin (other | [0] "never") -> pinned + free
fixed coin = "heads" | "tails"
other = "a" | "b"
"""
    program = genc.loads(text).program
    tuner = tune(make_tuner(program, TunePlan(kind=kind)), lambda e: is_heads(e) + e.target, 30)
    odds = {site.name: tuner.weights.odds[site.slice] for site in program.sites}
    gaussians = dict(
        zip((seed.name for seed in program.seeds), tuner.weights.gaussians, strict=True)
    )
    assert odds["coin.choice"] == [1, 1] and odds["start.choice_other"] == [pytest.approx(1), 0]
    assert gaussians["pinned"].mean == [0] and gaussians["pinned"].scale == [[1]]
    assert gaussians["free"].mean[0] > 0.5


def test_tuning_never_reaches_an_infinite_size():
    program = genc.loads('start = [3] "x" | "(" start start ")"').program
    tuner = Tuner(program, TunePlan())
    for _ in range(20):
        tuner.move(torch.tensor([-5.0, 5.0], dtype=torch.float64))
    leaf, branch = tuner.weights.odds
    assert 0.45 < branch / (leaf + branch) < 0.5


def test_saved_weights_load_again(tmp_path):
    tuner = tune(genc.Tuner(genc.loads(COIN)), is_heads, 10)
    tuner.save(tmp_path / "tuned.gen")
    assert heads(genc.Tuner(genc.load(tmp_path / "tuned.gen"))) == pytest.approx(
        heads(tuner), abs=1e-3
    )


def test_a_grammar_with_nothing_to_learn():
    assert tune(genc.Tuner(genc.loads('start = "x"')), is_heads, 2).weights == {}


@pytest.mark.parametrize("rewards", [[1.0], 1.0, [1.0, float("nan")], ["a", "b"], [None, 1]])
def test_bad_rewards_are_refused(rewards):
    tuner = genc.Tuner(genc.loads(COIN))
    with pytest.raises(genc.GencError, match="bad-rewards"):
        tuner.step(tuner.sample(2), rewards)


def test_examples_without_a_trace_are_refused():
    spec = genc.loads(COIN)
    with pytest.raises(genc.GencError, match="no-trace"):
        genc.Tuner(spec).step(spec.sample(2), [0, 1])


def test_a_python_simulator_is_tuned_within_its_bounds():
    noise = random.Random(0)

    def simulate(mean, rate):
        assert 0 <= rate <= 1
        return noise.gauss(mean, 1), rate

    tuner = genc.SimulatorTuner(
        simulate, {"mean": 0, "rate": 0.5}, scales={"mean": 10}, bounds={"rate": (0, 1)}, sigma=0.2
    )
    tune(tuner, lambda output: 5 * output[1] - abs(output[0] - 25), 200)
    assert tuner.parameters == {
        "mean": pytest.approx(25, abs=1.5),
        "rate": pytest.approx(1, abs=0.05),
    }


def test_black_box_tuning_refuses_an_old_batch():
    tuner = genc.Tuner(genc.loads(COIN + "tune blackbox {}"))
    old, _ = tuner.sample(4), tuner.sample(4)
    with pytest.raises(genc.GencError, match="stale-batch"):
        tuner.step(old, [0, 1, 2, 3])


def test_weights_that_starve_a_where_are_taken_back():
    text = 'start = a:coin b:coin where a != b\ncoin = "heads" | "tails"'
    tuner = Tuner(genc.loads(text).program, TunePlan(kind="genere"))
    tuner.move(torch.tensor([8.0, -8.0], dtype=torch.float64))
    assert {example.text for example in tuner.sample(50)} == {"heads tails", "tails heads"}
    assert 0 < tuner.vector[0] < 8


def test_a_where_that_fails_as_written_is_still_an_error():
    tuner = Tuner(genc.loads('start = a:("x" | "y") where a == "z"').program, TunePlan())
    with pytest.raises(genc.GencError, match="where-failed"):
        tuner.sample(1)
