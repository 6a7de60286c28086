"""Spending a batch on what the model has yet to learn.

Most examples of a good grammar soon teach nothing. Which ones still do depends on how their
choices combine, which no weight of a single choice can say.
"""

from collections.abc import Sequence
from random import Random

import torch

from genc.compiler.example import Traced
from genc.runtime.learning.learner import Learner

FLOOR = 0.01
"""Added to each chance of error, so that what is learnt still comes up."""


def pick_unlearnt(learner: Learner, pool: Sequence[Traced], count: int, seed: str) -> list[Traced]:
    """Draws from `pool` without replacement, in proportion to the model's chance of error."""
    errors = 1 - learner.log_likelihoods(pool).exp().nan_to_num().clamp(max=1)
    generator = torch.Generator().manual_seed(Random(seed).getrandbits(63))
    return [pool[i] for i in torch.multinomial(errors + FLOOR, count, generator=generator).tolist()]
