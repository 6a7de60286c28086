import math
from collections import Counter
from statistics import NormalDist

import numpy as np
import pytest

import genc
from genc.compiler.tuned import write_tuned
from genc.runtime.inference.ascent import _Moves
from genc.runtime.inference.derivations import best_derivations
from genc.runtime.inference.fitting import fit, fit_within
from genc.runtime.inference.likelihood import Likelihood, Posterior
from genc.runtime.inference.objective import Objective
from genc.runtime.inference.parameters import Parameters
from genc.runtime.inference.parser import Parser
from genc.runtime.inference.seed_effects import seed_effects


def parser_of(source):
    return Parser(genc.loads(source).program)


def probability(parser, text):
    root = parser.parse(text).root
    return math.exp(Posterior.of(parser.program, root).log_probability) if root else 0


def texts_of(source, count=5000):
    return [example.text for example in genc.loads(source).sample(count)]


def moments(gaussian):
    covariance = np.array(gaussian.scale) @ np.array(gaussian.scale).T
    sds = np.sqrt(covariance.diagonal())
    return gaussian.mean, sds.tolist(), covariance[0, -1] / (sds[0] * sds[-1])


PAIR = "seed s ~ normal(mean=[1, 3], cov=[[1, 0.6], [0.6, 2]])\n"
SAMPLED = {
    "slopes": PAIR + 'start = x x\nx by s = "a" | "a a" | ""\n'
    "weights { x.choice.by = [[1, 0], [-1, 0.5], [0, 0]] }",
    "computed weights": PAIR + "def keen(x) = x * exp(s[0] - s[1])\n"
    'start = ([sigmoid(s[0])] "a" | "b") ([keen(3)] "c" | "d")',
    "guards": PAIR + 'start = (if s[0] > 1  "a" | "b") (if s[1] > 2  "c" | else  "d")',
    "numbers": PAIR + 'start = "{round(s[0])}" "{max(2, round(s[1]))}"',
    "a number or a choice": PAIR + 'start = ("{round(s[1])}" | between(2, 3)){2}',
    "a number and slopes": PAIR + 'start by s = "{floor(s[1])}" "a"?\n'
    "weights { start.optional.by = [[0, 0], [2, -1]] }",
    "words and repeats": PAIR + 'start = let n = max(0, round(s[0]))  "{words(n)}" "a"?{n}',
    "not monotone": PAIR + 'start = "{abs(round(s[0]))}" "{round(s[1]) % 2}"',
    "recursion through empty items": PAIR + 'start by s = start "a"? | [5] "b"\n'
    "weights { start.optional.by = [[1, 0], [0, 0]] }",
}


@pytest.mark.parametrize("source", SAMPLED.values(), ids=SAMPLED)
def test_probabilities_match_how_often_the_sampler_makes_a_text(source):
    parser, count = parser_of(source), 20_000
    assert not parser.opaque
    for text, seen in Counter(texts_of(source, count)).most_common(6):
        assert probability(parser, text) * count == pytest.approx(seen, abs=4 * seen**0.5), text


def test_a_marginal_and_a_posterior_match_integration():
    parser = parser_of(
        'seed z ~ normal(mean=1, sd=2)\nstart by z = ("a" | "b"){3} ([exp(z)] "c" | "d")\n'
        "weights { start.choice.by = [[0.5], [-0.5]] }"
    )
    z = np.linspace(-15, 17, 20_001)
    a = 1 / (1 + np.exp(-z))
    joint = np.vectorize(NormalDist(1, 2).pdf)(z) * a * (1 - a) ** 2 * a * (z[1] - z[0])
    posterior = Posterior.of(parser.program, parser.parse("a b b c").root)
    mean = joint @ z / joint.sum()
    assert math.exp(posterior.log_probability) == pytest.approx(joint.sum(), rel=1e-3)
    assert posterior.mean[0] == pytest.approx(mean, abs=1e-3)
    assert posterior.sds[0] ** 2 == pytest.approx(joint @ (z - mean) ** 2 / joint.sum(), rel=1e-2)


@pytest.mark.parametrize(
    ("hole", "text", "low", "high"),
    [
        ("round(x)", "437", 436.5, 437.5),
        ("round(x)", "1300", 1299.5, 1300.5),
        ("round(-x)", "-612", 611.5, 612.5),
        ("x:,.2f", "1,012.34", 1012.335, 1012.345),
        ("round(exp(x / 50))", "22026", 50 * math.log(22025.5), 50 * math.log(22026.5)),
        ("min(450, 25 * floor(x / 25))", "450", 450, 10_000),
        ("words(round(x / 100))", "six", 550, 650),
    ],
)
def test_a_number_in_the_text_is_an_interval_of_the_seed(hole, text, low, high):
    parser = parser_of(f'seed x ~ normal(mean=500, sd=100)\nstart = "pay {{{hole}}}" & "1"')
    tails = [math.erfc((end - 500) / 100 / math.sqrt(2)) / 2 for end in (low, high)]
    assert probability(parser, f"pay {text}1") == pytest.approx(tails[0] - tails[1], 1e-2, 0)


@pytest.mark.parametrize("hole", ["s[0]", "round(s[0] + s[1])", "words(round(1000 * s[0]))"])
def test_a_text_that_cannot_be_run_backwards_is_named(hole):
    (opaque,) = parser_of(f'{PAIR}start = "{{{hole}}}"').opaque
    assert "seed" in opaque.reason.message and "round(size)" in opaque.reason.fix


def test_derivations_add_up_with_the_seeds_integrated_out():
    parser = parser_of(SAMPLED["a number or a choice"])
    found = best_derivations(parser.program, parser.parse("3 2").root, 10)
    assert len(found) == 3  # The seed cannot give both numbers.
    total = sum(math.exp(each.log_probability) for each in found)
    assert total == pytest.approx(probability(parser, "3 2"))


@pytest.mark.parametrize(
    ("source", "tolerance"),
    [
        (SAMPLED["slopes"], 1e-5),
        (SAMPLED["slopes"].replace("x by", "fixed x by"), 1e-5),
        (SAMPLED["recursion through empty items"], 1e-5),
        (SAMPLED["computed weights"], 0.01),
        (SAMPLED["a number and slopes"], 0.01),
    ],
)
def test_gradients_match_finite_differences(source, tolerance):
    parser, texts = parser_of(source), sorted(set(texts_of(source, 30)))
    forests = (parser.parse(text).root for text in texts)
    likelihood, start = Likelihood(parser.program, forests, 1024), Parameters.of(parser.program)
    objective = Objective.of(parser, likelihood, np.ones(len(texts)), likelihood.logs(start), 1)
    moves = _Moves(objective, start)
    move = np.random.default_rng(0).normal(0, 0.2, len(moves.units))
    steps = 1e-5 * np.eye(len(move))
    wanted = [(moves.loss(move + step)[0] - moves.loss(move - step)[0]) / 2e-5 for step in steps]
    assert moves.loss(move)[1] == pytest.approx(wanted, abs=tolerance * np.abs(wanted).max())


def test_a_mean_a_spread_and_a_correlation_are_recovered_from_numbers():
    rules = 'start = "{round(s[0])} chairs for {5 * round(s[1] / 5)} dollars"'
    texts = texts_of("seed s ~ normal(mean=[8, 90], cov=[[4, 14], [14, 100]])\n" + rules)
    found = fit(parser_of("seed s ~ normal(2)\n" + rules), texts)
    mean, sds, correlation = moments(*found.weights.gaussians)
    assert found.share == 1
    assert mean == pytest.approx([8, 90], rel=0.01) and sds == pytest.approx([2, 10], rel=0.03)
    assert correlation == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize(
    "rules",
    [
        'fixed start = ([exp(s[0])] "a" | "b"){4} ([exp(s[1])] "c" | "d"){4}',
        'fixed start by s = ("a" | "b"){4} ("c" | "d"){4}\n'
        "weights { start.choice.by = [[1, 0], [0, 0]], start.choice2.by = [[0, 1], [0, 0]] }",
    ],
)
def test_they_are_recovered_from_choices_alone(rules):
    texts = texts_of("seed s ~ normal(mean=[1, -0.5], cov=[[2.25, -1.8], [-1.8, 4]])\n" + rules)
    found = fit(parser_of("seed s ~ normal(2)\n" + rules), texts)
    mean, sds, correlation = moments(*found.weights.gaussians)
    assert mean == pytest.approx([1, -0.5], abs=0.08) and sds == pytest.approx([1.5, 2], abs=0.12)
    assert correlation == pytest.approx(-0.6, abs=0.05)


def test_they_are_recovered_from_guards():
    rules = 'start = if z < 0  "low" | if z > 2  "high" | else  "middle"'
    texts = texts_of("seed z ~ normal(mean=1.5, sd=2)\n" + rules)
    mean, sds, _ = moments(*fit(parser_of("seed z ~ normal()\n" + rules), texts).weights.gaussians)
    assert [*mean, *sds] == pytest.approx([1.5, 2], abs=0.15)


REGISTER = """
seed style ~ normal(1)
start by style = ("hey" | "hello") ("gimme" | "could I have") "tea" ("cheers" | "thank you")
"""
SLOPES = """weights {
  start.choice.by = [[0], [2]], start.choice2.by = [[0], [1.5]], start.choice3.by = [[0], [-1]]
}"""


def test_flat_slopes_learn_what_goes_together(tmp_path):
    spec = genc.loads(REGISTER)
    found = fit(Parser(spec.program), texts_of(REGISTER + SLOPES))
    written = genc.loads(write_tuned(spec.compiled, spec.program, found.weights, tmp_path)).program
    gaps = np.array([second[0] - first[0] for first, second in written.written.slopes.values()])
    assert gaps * np.sign(gaps[0]) == pytest.approx([2, 1.5, -1], abs=0.35)
    assert found.weights.gaussians == spec.program.written.gaussians


def test_slopes_are_learnt_on_a_seed_that_a_number_shows():
    rules = 'start by year = "{round(year)}" ("fax" | "email")\n'
    truth = "weights { start.choice = [1, exp(-200)], start.choice.by = [[0], [0.1]] }"
    texts = texts_of("seed year ~ normal(mean=2000, sd=10)\n" + rules + truth)
    found = fit(parser_of("seed year ~ normal(mean=1990, sd=30)\n" + rules), texts).weights
    (((fax,), (email,)),) = found.slopes.values()
    assert email - fax == pytest.approx(0.1, abs=0.01)
    assert math.log(found.odds[0] / found.odds[1]) / (email - fax) == pytest.approx(2000, abs=1)


def test_a_seed_that_is_fixed_or_leads_to_an_unread_part_stays():
    texts = ["7 a", "8 a", "9 a"]
    for source in [
        'fixed seed z ~ normal()\nstart = "{round(z)} a"',
        'seed z ~ normal()\nstart = [exp(z)] "{round(z)} a" | n:between(1, 9) where n > 1',
    ]:
        parser = parser_of(source)
        assert fit(parser, texts).weights.gaussians == parser.program.written.gaussians


def test_texts_that_no_seed_makes_are_left_out():
    parser = parser_of('seed z ~ normal()\nstart = "{round(z)} {round(z)}"')
    found = fit(parser, ["1 1", "2 2", "1 2", "1 1"])
    assert (found.parsed, found.unparsed, found.share) == (3, {"1 2": 1}, 0.75)
    assert found.after > found.before


def test_batches_do_not_change_the_fit(monkeypatch):
    source = SAMPLED["a number and slopes"]
    texts = texts_of(source, 100)
    whole = fit(parser_of(source), texts)
    monkeypatch.setattr("genc.runtime.inference.likelihood._MOST_CELLS", 1000)
    assert fit(parser_of(source), texts).after == pytest.approx(whole.after, abs=1e-4)


def test_a_fit_within_a_time_says_what_it_parsed():
    program = genc.loads('start = "a" | "b"').program
    found = fit_within(program, ["a", "a", "a", "c"], seconds=60, smoothing=0)
    assert (found.share, found.weights.odds[1]) == (0.75, 0)
    for texts, seconds in (["c"], 60), (["a"], -1):
        found = fit_within(program, texts, seconds)
        assert (found.share, found.weights) == (0, program.written)


def test_a_seeds_effects_are_listed():
    program = genc.loads(
        "seed size ~ normal(mean=10, sd=2)\nseed style ~ normal(1)\n"
        'start = greeting "{round(size)}" ([exp(size - 10)] "big" | "small")\n'
        'greeting by style = "hey" | "hello"\nweights { greeting.choice.by = [[0], [1]] }'
    ).program
    size, style = seed_effects(program, program.written)
    assert [step["samples"][0].split()[1] for step in size["steps"]] == ["6", "8", "10", "12", "14"]
    assert {option["option"] for option in size["options"]} == {'"big"', '"small"'}
    hello = next(option for option in style["options"] if option["option"] == '"hello"')
    assert hello["probabilities"] == pytest.approx([1 / (1 + math.exp(-z)) for z in range(-2, 3)])
    assert (style["name"], hello["line"], len(style["options"])) == ("style[0]", 4, 2)
