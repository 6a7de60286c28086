"""Which options the real examples bear out, and which they contradict."""

from typing import Literal

import torch
from attrs import frozen
from torch import Tensor
from torch.nn.functional import embedding_bag

from genc.compiler.example import Example
from genc.runtime.tuning.objective import Objective

BAR = 3.0
"""The evidence that a verdict needs."""

_FEWEST_USES = 10
_MOST_OPTIONS = 1000


@frozen
class Finding:
    """What the real examples say of one option."""

    evidence: float
    """In standard errors: how much better they are predicted with it than without it."""
    verdict: Literal["helped", "hurt"] | None = None
    generated: Example | None = None
    """With a verdict: one of the option's examples."""
    real: Example | None = None
    """The real example that this one helps or misleads most."""


def findings(objective: Objective, point: Tensor) -> dict[int, Finding]:
    """By option number, for the options that the pool uses often enough to judge.

    Each is tried in the tuned grammar with no less than its written share, and left out.
    """
    pool, ballots, first = objective.pool, objective.ballots, len(objective.real)
    choices, steps = pool.parameters.choices, pool._steps
    owners = torch.cat([steps.plain.owners, steps.varying.owners])
    taken = torch.cat([steps.plain.options, steps.varying.options])
    pairs = (taken * len(pool.examples) + owners).unique()
    taken, owners = pairs // len(pool.examples), pairs % len(pool.examples) + first
    uses = taken.bincount(minlength=len(choices.odds))
    uses[choices.odds == choices.site_totals(choices.odds)] = 0
    common = uses.argsort(descending=True, stable=True)[:_MOST_OPTIONS]
    options = common[uses[common] >= _FEWEST_USES].sort().values
    if not len(options):
        return {}
    owners = owners[torch.isin(taken, options)]
    starts = uses[options].cumsum(0) - uses[options]

    weights = objective.weights(point).float()
    tuned = choices.odds_at(point)
    totals = choices.site_totals(choices.odds)
    boost = ((choices.odds / totals).logit(1e-9) - (tuned / totals).logit(1e-9)).exp()
    boost = boost[options].clamp(min=1).float()[:, None]

    def of_options(table: Tensor) -> Tensor:
        return embedding_bag(owners, table, starts, mode="sum", per_sample_weights=weights[owners])

    def parts(table: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        own = of_options(table)
        rest = (weights[first:] @ table[first:] - own).clamp(min=0)
        return weights[:first] @ table[:first], rest, boost * own

    right, total = parts(ballots.right), parts(ballots.total)
    _, rest, own = parts(torch.ones(len(weights), 1))

    def losses(of_rest: Tensor | float, of_own: Tensor | float) -> Tensor:
        return ballots.losses_from(*(r + of_rest * o + of_own * w for r, o, w in (right, total)))

    with_it = losses(1, 1)
    added = losses(1, 0) - with_it
    instead = losses((rest + own) / rest.clamp(min=1e-6), 0) - with_it
    both = torch.stack([evidence_of(added), evidence_of(instead)])
    evidence = both.gather(0, both.abs().argmin(0)[None])[0] * (both.prod(0) > 0)

    found = {}
    for row, (option, strength) in enumerate(zip(options.tolist(), evidence.tolist(), strict=True)):
        found[option] = Finding(strength)
        if abs(strength) >= BAR:
            judge = int((strength * added[row]).argmax())
            users = owners[starts[row] :][: uses[option]]
            columns = ballots.judges == judge
            votes = ballots.right[users][:, columns]
            votes = votes if strength > 0 else ballots.total[users][:, columns] - votes
            sway = votes / (1 + weights @ ballots.total[:, columns])
            example = pool.examples[int(users[(sway.sum(1) * weights[users]).argmax()]) - first]
            found[option] = Finding(
                strength,
                "helped" if strength > 0 else "hurt",
                Example(example.text, example.target, example.spans),
                objective.real[judge],
            )
    return found


def evidence_of(gains: Tensor) -> Tensor:
    return gains.sum(-1) / (gains.square().sum(-1) + 1).sqrt()
