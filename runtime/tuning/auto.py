"""`auto`: the weights under which generated examples best predict held-out real ones.

`docs/tuning.md` gives the reason for each part, and what it is worth.
"""

from bisect import bisect
from collections.abc import Mapping, Sequence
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
from genc.runtime.tuning.objective import Objective, Setting, is_clear
from genc.runtime.tuning.pool import Pool
from genc.runtime.tuning.verdicts import Finding, findings
from genc.runtime.tuning.views import Vectors

THRESHOLD = 3.0
"""How many standard errors a gradient must exceed to move a parameter from its written value."""

LEAST_NOISE = 0.3
"""Added to each standard error, in nats, so that a slight gain moves nothing, however certain."""

VARIETY = 0.1
"""What a move must gain on each real example, for each nat of entropy that the generator loses.
Few real examples cannot show the worth of words and phrases that none of them has."""

DROP = 6.0
"""How far the logit of an option that hurts is put below its site's highest."""

REDRAWS, SETTLED = 3, 0.3
"""The pool grows and the proxy is refitted while less than this share of the pool is effective."""

_WIDENING, _MOST_CONFIRMED = 1.5, 200
_POOL, _POOL_SIZE, _JUDGED_SIZE, _VOTING_SIZE = 3000, 40_000, 1500, 20_000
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
    """`budget` is how many generated examples training will use. Tuning draws fewer."""
    task = get_task(plan, real)
    real = Random(f"{seed}/real").sample(real, min(len(real), _VOTING_SIZE))
    decisions = Decisions(task, real)
    totals = accumulate(map(decisions.size, real))
    sizes = list(takewhile(lambda total: total <= _VOTING_SIZE, totals))
    real, judges = real[: len(sizes)], bisect(sizes, _JUDGED_SIZE)
    if judges < 2 or not any(map(decisions, real[:judges])) or not budget:
        return Tuned(program.written, share)
    # A text's vector says little of its parts, and encoding costs more than the rest of tuning.
    if plan.kind != "classify" or any(example.spans for example in real):
        vectors = None
    setting = Setting(decisions, real, judges, budget, bool(plan.shots), vectors)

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
    point = _improved(objective, _off_the_saddle(objective), {})
    # Only now, since a wrong majority hides its own harm until it has lost weight.
    found = findings(objective, point)
    point = pool.allowed(_improved(objective, _dropped(pool, point, found), found), written)
    for _ in range(REDRAWS):
        if pool.effective_size(point) > SETTLED * count:
            break
        if not pool.draw(point, count // 2) or any(map(task.misfit, pool.examples)):
            return Tuned(program.written, share, found)
        objective = Objective(setting, pool, point)
        point = pool.allowed(_improved(objective, point, found), point)
    return Tuned(_weights(pool, point), learnt_share(objective, point, share, THRESHOLD), found)


def _improved(objective: Objective, start: Tensor, found: Mapping[int, Finding]) -> Tensor:
    """An adaptive lasso around the written weights, whose pull weakens as a parameter leaves."""
    bar = THRESHOLD * objective.noise(start).hypot(torch.tensor(LEAST_NOISE))
    variety = VARIETY * objective.setting.judges * objective.pool.entropy_gradient(start)
    free = objective.pool.parameters.learnt.clone()
    free[list(_harmful(found))] = False

    def pull(point: Tensor, side: Tensor) -> Tensor:
        return bar / (1 + point.abs()) + (-side * variety).clamp(min=0)

    return _confirmed(objective, descend(objective.loss, start, free=free, pull=pull), free)


def _confirmed(objective: Objective, point: Tensor, free: Tensor) -> Tensor:
    """Takes back each move whose gain is not clear, since a weakened pull lets chance ones stay.

    Near an optimum, a whole move's gain has half as many standard errors as its first gradient.
    """
    moved = (free & (point != 0)).nonzero()[:, 0]
    gains = objective.gains_at(point)
    for place in moved[point[moved].abs().argsort(stable=True)][:_MOST_CONFIRMED]:
        undone = point.index_fill(0, place, 0)
        without = objective.gains_at(undone)
        if not is_clear(gains - without, THRESHOLD / 2):
            point, gains = undone, without
    return point


def _off_the_saddle(objective: Objective) -> Tensor:
    """Two slopes that must go together have no gradient while both are zero, and a seed has little
    while it is far off. They first move without the pull, which later takes back what is chance."""
    parameters = objective.pool.parameters
    noise = torch.randn(len(parameters.learnt), generator=torch.Generator().manual_seed(0))
    start = noise.double() / 2 * parameters.slopes
    return descend(objective.loss, start, free=parameters.continuous)


def _harmful(found: Mapping[int, Finding]) -> dict[int, Finding]:
    return {option: finding for option, finding in found.items() if finding.verdict == "hurt"}


def _dropped(pool: Pool, point: Tensor, found: Mapping[int, Finding]) -> Tensor:
    lowest = pool.parameters.choices.site_highest(point) - DROP
    for option in (option for option in _harmful(found) if pool.parameters.learnt[option]):
        dropped = point.clone()
        dropped[option] = min(float(point[option]), float(lowest[option]), 0)
        if not pool.log_weights(dropped).allclose(pool.log_weights(point)):  # A guard may force it.
            point = dropped
    return point


def _weights(pool: Pool, point: Tensor) -> Weights:
    if not point.any():
        return pool.program.written
    odds = pool.parameters.choices.odds
    return evolve(pool.parameters.weights(point), odds=(odds * point[: len(odds)].exp()).tolist())
