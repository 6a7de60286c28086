"""Rewarding what helps on dev."""

from collections.abc import Sequence
from random import Random

from torch import Tensor

from genc.compiler.example import Traced
from genc.runtime.learning.alignment import alignments
from genc.runtime.learning.rules.rule import Rule


class Align(Rule):
    """At every step, rewards each example by its alignment with a batch of dev."""

    uses_dev = True

    def tune(self, step: int, generated: Sequence[Traced], log_likelihoods: Tensor) -> None:
        if not generated:
            return
        learner, guide = self.setting.learner, self.setting.guide
        random = Random(f"{self.setting.seed}/align/{step}")
        held_out = random.sample(guide, min(len(guide), learner.plan.batch))
        # Fresh examples: the model has just fitted its own, which would bias their gradients.
        batch = self.tuner.sample(len(generated))
        self.tuner.step(batch, standardised(alignments(learner, held_out, batch)))


def standardised(rewards: Tensor) -> Tensor:
    """Alignments have no natural scale, and theirs changes by orders of magnitude in a run."""
    centred = rewards - rewards.mean()
    return centred / centred.square().mean().sqrt().clamp(min=1e-30)
