"""Rewarding what helps on dev."""

from collections.abc import Sequence

from torch import Tensor

from genc.compiler.example import Traced
from genc.runtime.learning.alignment import alignments
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.rules.rule import Rule


class Align(Rule):
    """At every step, rewards each example by its alignment with a batch of dev."""

    uses_dev = True

    def tune(
        self, learner: Learner, step: int, generated: Sequence[Traced], log_likelihoods: Tensor
    ) -> None:
        if generated:
            # Fresh examples: the model has just fitted its own, which would bias their gradients.
            batch, seed = self.tuner.sample(len(generated)), f"{self.setting.seed}/{step}"
            self.tuner.step(batch, alignments(learner, self.setting.guide, batch, seed))
