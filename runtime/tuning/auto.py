"""`auto`: the weights under which generated examples best predict held-out real ones."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from random import Random

import torch
from attrs import evolve, field, frozen
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.runtime.tasks import get_task
from genc.runtime.tuning.decisions import decisions
from genc.runtime.tuning.descent import descend
from genc.runtime.tuning.mixing import learnt_share
from genc.runtime.tuning.objective import Objective
from genc.runtime.tuning.pool import Pool
from genc.runtime.tuning.proxy import MOST_WORDS
from genc.runtime.tuning.verdicts import Finding, findings
from genc.runtime.tuning.views import Vectors

THRESHOLD = 2.5
"""How many standard errors a gradient must exceed to move a parameter from its written value."""

LEAST_NOISE = 0.3
"""Added to each standard error, in nats, so that a slight gain moves nothing, however certain."""

VARIETY = 0.1
ROUNDS = 4
STEPS = 20
SETTLED = 0.7
"""There is no further round once a round leaves this share of the pool's effective size."""

POOL, POOL_WORDS = 2500, 40_000
JUDGED, VOTING = 1500, 20_000
"""The most decisions of real examples that are held out, and that vote."""


@frozen
class Tuned:
    weights: Weights
    """`program.written` itself if nothing moved. An option that did not move keeps its odds."""
    share: float
    """Of real examples in training."""
    findings: Mapping[int, Finding] = field(factory=dict)
    """By option number, `site.offset + index`. An option too rare to judge has none."""


def tune(
    program: Program,
    plan: TaskPlan,
    real: Sequence[Example],
    *,
    share: float,
    budget: int,
    vectors: Vectors | None = None,
    seed: int | str = 0,
) -> Tuned:
    """`budget` is how many generated examples training will use. Tuning draws fewer."""
    task = get_task(plan, real)
    real = Random(f"{seed}/real").sample(real, len(real))
    sizes = list(accumulate(len(decisions(task, e, MOST_WORDS)) for e in real[:VOTING]))
    real, judges = real[: bisect(sizes, VOTING)], bisect(sizes, JUDGED)
    if judges < 2 or not sizes[judges - 1] or not budget:
        return Tuned(program.written, share)

    pool = Pool(program, [example.text for example in real], seed)
    parameters = pool.parameters
    count = max(100, min(POOL, budget // (3 if vectors else 1), int(POOL_WORDS / (1 + pool.words))))
    point = parameters.zeros()
    learnt = parameters.learnt
    pool.draw(parameters.zeros(), count)
    if parameters.widths.any():
        pool.draw(1.5 * parameters.widths.double(), count // 2)

    for turn in range(ROUNDS):
        if any(map(task.misfit, pool.examples)):
            return Tuned(program.written, share)  # Training says what is wrong with them.
        objective = Objective(
            task,
            real,
            judges,
            pool,
            len(real) / (len(real) + budget),
            bool(plan.shots),
            point,
            vectors,
        )
        start = point
        if not turn:
            free = learnt & parameters.continuous
            if free.any():
                random = torch.Generator().manual_seed(0)
                point = torch.randn(len(point), generator=random).double() * parameters.slopes / 2
                point = descend(
                    objective.loss, point, STEPS, 0.5, lambda p, s: torch.where(free, 0.1, 1e9)
                )
        for _ in range(2):
            point = _improved(objective, point, learnt)
        for _ in range(8):
            if not point.any() or pool.allows(point):
                break
            point = (point + start) / 2
        else:
            point = start
        before, after = (_effective_size(pool, each) for each in (start, point))
        if after > SETTLED * before or turn == ROUNDS - 1:
            break
        if not pool.draw(point, count // 2):
            point = start
            break
    share = learnt_share(objective, point, share, budget)
    return Tuned(_weights(pool, point), share, findings(objective, point))


def _improved(objective: Objective, start: Tensor, learnt: Tensor) -> Tensor:
    noise = objective.noise(start).hypot(torch.tensor(LEAST_NOISE))
    bar = (THRESHOLD * noise).masked_fill(~learnt, 1e9)
    variety = VARIETY * objective.proxy.judges * objective.variety(start)
    return descend(
        objective.loss,
        start,
        STEPS,
        0.5,
        lambda point, side: bar / (1 + point.abs()) + (-side * variety).clamp(min=0),
    )


def _effective_size(pool: Pool, point: Tensor) -> float:
    return 1 / float(pool.log_weights(point).softmax(0).square().sum())


def _weights(pool: Pool, vector: Tensor) -> Weights:
    if not vector.any():
        return pool.program.written
    odds = pool.parameters.choices.odds
    return evolve(pool.parameters.weights(vector), odds=(odds * vector[: len(odds)].exp()).tolist())
