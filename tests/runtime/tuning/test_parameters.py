"""The fast maths, against brute force and against `torch.distributions`."""

from collections import Counter, defaultdict
from zlib import crc32

import pytest
import torch
from hypothesis import example, given, settings
from support.enumerator import distribution, outcome
from support.grammars import grammars
from torch.distributions import Categorical, MultivariateNormal

import genc
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tuning.parameters import Parameters

DRAWS = 2000

REJECTING = """
start = [3] let n ~ between(0, 2)  x:("a" | "b")  where n != 1  ([n + 1] if n > 0 "c" | "d" | "e")
      | shuffle("f", "g"?)
"""


def somewhere(text):
    """A program, a point away from its written weights, and a sampler that draws there."""
    program = genc.loads(text).program
    parameters = Parameters(program)
    noise = torch.randn(len(parameters.learnt), generator=torch.Generator().manual_seed(0))
    vector = noise.double() / 2 * parameters.learnt
    sampler = Sampler(program)
    sampler.set_weights(parameters.weights(vector))
    return program, parameters, vector, sampler


def reward(made):
    return crc32(made.text.encode()) % 100 / 50 - 1


@given(grammars())
@example(REJECTING)
@settings(max_examples=30)
def test_traces_add_up_to_the_enumerated_distribution(text):
    program, parameters, vector, sampler = somewhere(text)
    batch = sampler.draw(DRAWS, 0)
    counts = Counter(repr(drawn.trace) for drawn in batch)
    distinct = list({repr(drawn.trace): drawn for drawn in batch}.values())
    found = defaultdict(float)
    for drawn, p in zip(distinct, parameters.log_probability(vector, distinct).exp(), strict=True):
        found[outcome(drawn)] += p.item()
        assert abs(counts[repr(drawn.trace)] - DRAWS * p) < 5 * (DRAWS * p) ** 0.5 + 4

    # Without rejection, most grammars leave no trace unseen, and this is an equality.
    unseen = 1 - sum(found.values())
    for made, exact in distribution(program, sampler.weights.odds).items():
        assert -1e-9 <= exact - found[made] <= unseen + 1e-9


@given(grammars())
@example(REJECTING)
@settings(max_examples=30)
def test_the_expected_score_is_the_gradient_of_the_expected_reward(text):
    program, parameters, vector, sampler = somewhere(text)
    point = vector.clone().requires_grad_()
    odds = torch.tensor(program.written.odds, dtype=torch.float64) * point.exp()
    expected = sum(p * reward(made) for made, p in distribution(program, odds).items())
    (exact,) = torch.autograd.grad(expected + 0 * point.sum(), point)

    batch = sampler.draw(2 * DRAWS, 0)
    rewards = torch.tensor([reward(drawn) for drawn in batch]).double()
    chunks = torch.arange(len(batch)) % 40 == torch.arange(40)[:, None]
    estimates = 40 * parameters.score(vector, batch, chunks * rewards)
    errors = (estimates - estimates.mean(0)).square().mean(0).sqrt() / 40**0.5
    assert ((estimates.mean(0) - exact * parameters.learnt).abs() <= 5 * errors + 2e-3).all()


def test_rejected_attempts_make_the_gradient_right():
    """Only `b` can come out, so no weight matters. The kept attempt would say otherwise."""
    _, parameters, vector, sampler = somewhere('start = x:("a" | "b") where x == "b"')
    batch = sampler.draw(DRAWS, 0)
    assert parameters.score(vector, batch, torch.ones(DRAWS).double()).abs().max() < 0.06


SEEDED = """
seed style ~ normal(3)
seed size ~ normal(mean=10, sd=4)
start = word "{size}"
word by style = [2] "a" | "b" | [sigmoid(style[0])] "c"
"""


def test_gaussians_and_slopes_agree_with_torch():
    program, parameters, vector, sampler = somewhere(SEEDED)
    weights, batch = sampler.weights, sampler.draw(20, 0)
    values = torch.tensor([drawn.trace[0].values for drawn in batch], dtype=torch.float64)
    expected = 0
    for seed, gaussian in zip(program.seeds, weights.gaussians, strict=True):
        mean, scale = (
            torch.tensor(x, dtype=torch.float64) for x in (gaussian.mean, gaussian.scale)
        )
        part = values[:, seed.offset : seed.offset + seed.size]
        expected += MultivariateNormal(mean, scale_tril=scale).log_prob(part)

    (site,) = program.sites
    style = values[:, list(site.by)]
    logits = (
        torch.tensor(weights.odds).log()
        + style @ torch.tensor(weights.slopes[site.name]).double().T
    )
    logits[:, 2] += style[:, 0].sigmoid().log()
    expected += Categorical(logits=logits).log_prob(
        torch.tensor(["abc".index(d.text[0]) for d in batch])
    )
    assert parameters.log_probability(vector, batch).tolist() == pytest.approx(
        expected.tolist(), abs=1e-5
    )


def test_seeds_are_drawn_with_the_learnt_full_covariance():
    _, parameters, vector, sampler = somewhere(SEEDED)
    values = torch.tensor([drawn.trace[0].values for drawn in sampler.draw(5000, 0)]).double()
    mean, scale = parameters.gaussians.moments(parameters.split(vector)[1])
    noise = torch.linalg.solve_triangular(scale, (values - mean).T, upper=False)
    assert scale.tril(-1).count_nonzero() == 3
    assert noise.mean(1).abs().max() < 0.06
    assert (noise.cov() - torch.eye(4)).abs().max() < 0.08


def test_the_gradient_matches_finite_differences():
    _, parameters, vector, sampler = somewhere(SEEDED)
    batch = sampler.draw(5, 0)
    assert torch.autograd.gradcheck(
        lambda v: parameters.log_probability(v, batch), vector.requires_grad_()
    )


def test_zero_is_the_program_as_written():
    program = genc.loads(SEEDED).program
    parameters = Parameters(program)
    weights = parameters.weights(parameters.zeros())
    assert weights.odds == list(program.written.odds)
    assert weights.gaussians[1].mean == [10] and weights.gaussians[1].scale == [[4]]
