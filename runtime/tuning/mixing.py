"""The share of real examples in training."""

import torch
from torch import Tensor

from genc.runtime.tuning.neighbours import chance
from genc.runtime.tuning.objective import Objective
from genc.runtime.tuning.verdicts import BAR, evidence_of

PASSES = 10
"""How often training can use a real example before repeating it teaches nothing more."""


def learnt_share(objective: Objective, point: Tensor, written: float, budget: int) -> float:
    """The share with the least held-out loss, if the real examples agree that it is better.

    The proxy needs far fewer examples than a neural model, so it overrates a few real ones. Their
    share may grow only if there are many of them, or if the generator teaches less than they do.
    """
    if not 0 < written < 1:
        return written
    ballots, odds = objective.ballots, written / (1 - written)

    def taught(share: float) -> float:
        weights = objective.weights(point, share).float()
        chances = chance(weights @ ballots.right, weights @ ballots.total, ballots.base)
        return 1 + float((chances / ballots.base).log().clamp(min=0).sum())

    most = max(odds, odds * taught(1) / taught(0), PASSES * len(objective.real) / budget)
    tried = [each for power in range(-1, 9) if (each := odds * 2**power) <= most]
    shares = [written, *(each / (1 + each) for each in tried)]
    losses = ballots.losses(torch.stack([objective.weights(point, share) for share in shares]))
    best = int(losses.sum(1).argmin())
    return shares[best] if evidence_of(losses[0] - losses[best]) >= BAR else written
