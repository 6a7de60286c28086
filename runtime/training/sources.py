"""Where a batch comes from: real examples and generated ones, each source with its weight."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from math import floor

from attrs import define, field, frozen
from torch import Tensor

from genc.compiler.example import Example, Traced
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.runtime.data.epochs import epochs
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.training.gate import Gate
from genc.runtime.training.optimiser import Optimiser
from genc.runtime.tuning.rules.online import Online, Update

_BLOCK = 100


class Source(ABC):
    @abstractmethod
    def draw(self, start: int, count: int) -> Sequence[Example]:
        """The examples from place `start` on. That number is a source's whole random state."""

    def learn(self, step: int, optimiser: Optimiser, log_likelihoods: Tensor) -> None:  # noqa: B027
        """Hears log pθ(y|x) of its latest examples, on which the model has just trained."""


Mixture = Sequence[tuple[Source, float]]
"""Sources, with their shares of a batch."""


def draw_batch(mixture: Mixture, step: int, size: int) -> Iterator[Sequence[Example]]:
    """What each source gives to a step. Shares are right on average, however small they are."""
    bounds = [0.0, *accumulate(share for _, share in mixture[:-1]), 1.0]
    for (source, _), (low, high) in zip(mixture, pairwise(bounds), strict=True):
        start, end = (floor(at * size * high) - floor(at * size * low) for at in (step, step + 1))
        yield source.draw(start, end - start) if end > start else ()


@frozen
class Real(Source):
    examples: Sequence[Example]
    seed: str

    def draw(self, start: int, count: int) -> Sequence[Example]:
        return epochs(self.examples, self.seed, start, count)


@define
class Generated(Source):
    """A grammar, with constant weights or with a method that moves them as the model trains."""

    program: Program
    start_weights: Weights
    seed: str
    gate: Gate
    method: Online | None = None
    may_learn: bool = True
    _sampler: Sampler | None = field(default=None, init=False)
    _drawn: Sequence[Traced] = field(default=(), init=False)
    _admitted: Mapping[int, Example] = field(factory=dict, init=False)

    @property
    def weights(self) -> Weights:
        return self.method.tuner.weights if self.method else self.start_weights

    def draw(self, start: int, count: int) -> Sequence[Example]:
        tuner = self.method and self.method.tuner
        self._drawn = tuner.sample(count) if tuner else self._sample(count, str(start))
        self._admitted = self.gate.admit(self._drawn)
        return list(self._admitted.values())

    def learn(self, step: int, optimiser: Optimiser, log_likelihoods: Tensor) -> None:
        if self.method and self.method.tuner.can_learn and self.may_learn:
            # An example that was withheld gets the mean, which neither rewards nor punishes it.
            of_all = log_likelihoods.mean().repeat(len(self._drawn))
            of_all[list(self._admitted)] = log_likelihoods
            model, optimizer = optimiser.model, optimiser.optimizer
            self.method.tune(Update(step, model, optimizer, self._drawn, of_all))

    def pool(self, count: int, characters: int) -> list[Traced]:
        """As many examples as both bounds allow, with the weights that training starts from.
        They have not passed the gate."""
        examples: list[Traced] = []
        while len(examples) < count and characters > 0:
            for example in self._sample(
                min(_BLOCK, count - len(examples)), f"pool/{len(examples)}"
            ):
                if characters > 0:
                    examples.append(example)
                characters -= len(example.text)
        return examples

    def _sample(self, count: int, place: str) -> list[Traced]:
        if self._sampler is None:
            self._sampler = Sampler(self.program, traced=False)
            self._sampler.set_weights(self.start_weights)
        return self._sampler.draw(count, f"{self.seed}/{place}")
