"""The published rule. With a tuner that perturbs, it is also `blackbox`."""

from genc.runtime.tuning.rules.online import Online, Update


class Genere(Online):
    """Rewards what the model predicts well: log pθ(y|x)."""

    def tune(self, update: Update) -> None:
        self.tuner.step(update.generated, update.log_likelihoods)
