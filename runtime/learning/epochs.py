"""Real examples, endlessly, in a new order on each pass."""

from collections.abc import Sequence
from random import Random

from genc.compiler.example import Example


class Epochs:
    """Its whole state is `position`, so a checkpoint needs nothing else."""

    def __init__(self, examples: Sequence[Example], seed: str) -> None:
        self.examples = examples
        self.seed = seed
        self.position = 0
        self._epoch = -1
        self._order: list[Example] = []

    def take(self, count: int) -> list[Example]:
        taken: list[Example] = []
        while len(taken) < count:
            epoch, start = divmod(self.position + len(taken), len(self.examples))
            taken += self._shuffled(epoch)[start : start + count - len(taken)]
        self.position += count
        return taken

    def _shuffled(self, epoch: int) -> list[Example]:
        if epoch != self._epoch:
            random = Random(f"{self.seed}/{epoch}")
            self._epoch, self._order = epoch, random.sample(self.examples, len(self.examples))
        return self._order
