"""The share of real examples in training."""

import torch
from torch import Tensor

from genc.runtime.tuning.objective import Objective

PASSES = 10
"""How often training can use a real example before repeating it teaches nothing more."""


def learnt_share(objective: Objective, point: Tensor, written: float, threshold: float) -> float:
    """The share with the least held-out loss, if it is better by `threshold` standard errors.

    The proxy needs far fewer examples than a neural model, so it overrates a few real ones. Their
    share may grow only if there are many of them, or as far as they teach more than the generator.
    It may be all if the generator alone predicts them worse than their base rates do.
    """
    if not 0 < written < 1:
        return written

    def gains(share: float) -> Tensor:
        return objective.gains(objective.weights(point, share))

    odds, setting = written / (1 - written), objective.setting
    of_real, of_generated = (1 + float(gains(share).clamp(min=0).sum()) for share in (1, 0))
    most = max(odds, odds * of_real / of_generated, PASSES * len(setting.real) / setting.budget)
    shares = [each / (1 + each) for power in range(-1, 9) if (each := odds * 2**power) <= most]
    if gains(0).sum() < 0 < gains(1).sum():
        shares.append(1.0)
    leads = torch.stack([gains(share) for share in shares]) - gains(written)
    best = int(leads.sum(1).argmax())
    is_clear = leads[best].sum() > threshold * (leads[best].square().sum() + 1).sqrt()
    return shares[best] if is_clear else written
