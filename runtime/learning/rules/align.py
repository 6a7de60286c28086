"""Rewarding what helps on dev."""

from collections.abc import Sequence
from random import Random

from torch import Tensor

from genc.compiler.example import Traced
from genc.runtime.learning.alignment import alignments, standardised
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.rules.rule import Rule


class Align(Rule):
    """At every step, rewards each example by its alignment with a batch of dev."""

    uses_dev = True

    def tune(
        self, learner: Learner, step: int, generated: Sequence[Traced], log_likelihoods: Tensor
    ) -> None:
        if not generated:
            return
        guide = self.setting.guide
        random = Random(f"{self.setting.seed}/align/{step}")
        held_out = random.sample(guide, min(len(guide), learner.plan.batch))
        # Fresh examples: the model has just fitted its own, which would bias their gradients.
        batch = self.tuner.sample(len(generated))
        self.tuner.step(batch, standardised(alignments(learner, held_out, batch)))
