"""The published rule. With a tuner that perturbs, it is also `blackbox`."""

from collections.abc import Sequence

from torch import Tensor

from genc.compiler.example import Traced
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.rules.rule import Rule


class Genere(Rule):
    """Rewards what the model predicts well: log pθ(y|x)."""

    def tune(
        self, learner: Learner, step: int, generated: Sequence[Traced], log_likelihoods: Tensor
    ) -> None:
        self.tuner.step(generated, log_likelihoods)
