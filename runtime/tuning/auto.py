"""`auto`: the weights under which generated examples best predict held-out real ones.

`docs/tuning.md` gives the reason for each part, and what it is worth.
"""

from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, takewhile
from random import Random
from statistics import fmean

import torch
from attrs import evolve, field, frozen
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.runtime.tasks import get_task
from genc.runtime.tuning.decisions import Decisions
from genc.runtime.tuning.descent import descend
from genc.runtime.tuning.mixing import learnt_share
from genc.runtime.tuning.objective import Objective, Setting
from genc.runtime.tuning.pool import Pool
from genc.runtime.tuning.verdicts import Finding, findings
from genc.runtime.tuning.views import Vectors

THRESHOLD, HARM_THRESHOLD = 3.0, 2.0
"""How many standard errors a gradient must exceed to move a parameter from its written value, and
to lower an option whose examples mislead. Few real examples cannot show the worth of words that
none of them has, so one that is only useless needs the higher bar."""

LEAST_GAIN = 1.0
"""Added to that bar, in nats, so that a slight gain moves nothing, however certain."""

DROP = 6.0
"""An option that hurts is left with log-odds of minus this, or lower, as its site is written."""

REDRAWS, SETTLED = 3, 0.9
"""The pool grows and the proxy is refitted while less than this share of the pool is effective."""

_WIDENING = 1.5
_POOL, _POOL_SIZE, JUDGED_SIZE, _VOTING_SIZE = 3000, 40_000, 1500, 20_000
"""The most examples in the first pool. Then the most in `Decisions.size` of that pool, of the real
examples that are held out, and of those that vote."""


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
    """`budget` is how many generated examples training will use. Tuning draws fewer. `vectors`
    are those of the model's pretrained encoder, if it has one."""
    task = get_task(plan, real)
    real = Random(f"{seed}/real").sample(real, min(len(real), _VOTING_SIZE))
    decisions = Decisions(task, real)
    totals = accumulate(map(decisions.size, real))
    sizes = list(takewhile(lambda total: total <= _VOTING_SIZE, totals))
    real, judges = real[: len(sizes)], bisect(sizes, JUDGED_SIZE)
    if judges < 2 or not any(map(decisions, real[:judges])) or not budget:
        return Tuned(program.written, share)
    # A network without pretraining also learns from easy examples, which can mislead the proxy.
    improved = partial(_improved, HARM_THRESHOLD if vectors else THRESHOLD)
    # A text's vector says little of its parts, and encoding costs more than the rest of tuning.
    if plan.kind != "classify" or any(example.spans for example in real):
        vectors = None
    setting = Setting(decisions, real, judges, budget, vectors)

    pool = Pool(program, [example.text for example in real], seed)
    if any(map(task.misfit, pool.probe)):
        return Tuned(program.written, share)  # Training says what is wrong with them.
    fitting = int(_POOL_SIZE / fmean(map(decisions.size, pool.probe)))
    count = max(100, min(_POOL, fitting, budget // (3 if vectors else 1)))
    written = pool.parameters.zeros()
    pool.draw(written, count)
    if pool.parameters.widths.any():  # Real values may lie far from those of a written seed.
        pool.draw(_WIDENING * pool.parameters.widths.double(), count // 2)
    if any(map(task.misfit, pool.examples)):
        return Tuned(program.written, share)

    objective = Objective(setting, pool, written)
    point, found = _off_the_saddle(objective), dict[int, Finding]()
    for redraws in range(REDRAWS + 1):
        point = improved(objective, point, found)
        # Only now, since a wrong majority hides its own harm until it has lost weight.
        found = findings(objective, point)
        point = pool.allowed(_dropped(pool, point, found), written)
        if redraws == REDRAWS or pool.effective_size(point) > SETTLED * count:
            break
        if not pool.draw(point, count // 2) or any(map(task.misfit, pool.examples)):
            return Tuned(program.written, share, found)
        objective = Objective(setting, pool, point)
    point = pool.allowed(improved(objective, point, found), point)
    return Tuned(_weights(pool, point), learnt_share(objective, point, share, THRESHOLD), found)


def _improved(
    harm_threshold: float, objective: Objective, start: Tensor, found: Mapping[int, Finding]
) -> Tensor:
    """An adaptive lasso around the written weights, whose pull weakens as a parameter leaves."""
    noise = objective.noise(start)
    misleads, free = objective.worth(start) < 0, objective.pool.parameters.learnt.clone()
    free[_harmful(found)] = False

    def pull(point: Tensor, side: Tensor) -> Tensor:
        errors = torch.where(misleads & (side < 0), harm_threshold, THRESHOLD)
        return (errors * noise).hypot(torch.tensor(LEAST_GAIN)) / (1 + point.abs())

    return descend(objective.loss, start, free=free, pull=pull)


def _off_the_saddle(objective: Objective) -> Tensor:
    """Two slopes that must go together have no gradient while both are zero, and a seed has little
    while it is far off. They first move without the pull, which later takes back what is chance.
    A free width would shrink onto a few of the pool's draws."""
    parameters = objective.pool.parameters
    noise = torch.randn(len(parameters.learnt), generator=torch.Generator().manual_seed(0))
    start = noise.double() / 2 * parameters.slopes
    return descend(objective.loss, start, free=parameters.continuous & ~parameters.widths)


def _harmful(found: Mapping[int, Finding]) -> list[int]:
    return [option for option, finding in found.items() if finding.verdict == "hurt"]


def _dropped(pool: Pool, point: Tensor, found: Mapping[int, Finding]) -> Tensor:
    lowest = -DROP - pool.parameters.choices.log_odds(0 * point).clamp(min=0)
    for option in (option for option in _harmful(found) if pool.parameters.learnt[option]):
        dropped = point.clone()
        dropped[option] = min(float(point[option]), float(lowest[option]))
        if not pool.log_weights(dropped).allclose(pool.log_weights(point)):  # A guard may force it.
            point = dropped
    return point


def _weights(pool: Pool, point: Tensor) -> Weights:
    if not point.any():
        return pool.program.written
    odds = pool.parameters.choices.odds
    return evolve(pool.parameters.weights(point), odds=(odds * point[: len(odds)].exp()).tolist())
