"""The proxy's held-out loss, as a function of γ and of the share of real examples."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.tasks import Task
from genc.runtime.text.words import split
from genc.runtime.tuning.descent import gradient_of
from genc.runtime.tuning.pool import Pool
from genc.runtime.tuning.proxy import MOST_WORDS, Proxy
from genc.runtime.tuning.traces import indices, reals
from genc.runtime.tuning.views import Vectors

_PROBES = 32


class Objective:
    """A point is γ, followed by what is added to the log-odds of `share`.

    The proxy's similarities are fitted at `start`, and then stay as they are.
    """

    def __init__(
        self,
        task: Task,
        real: Sequence[Example],
        judges: int,
        pool: Pool,
        share: float,
        balanced: bool,
        start: Tensor,
        vectors: Vectors | None,
    ) -> None:
        self.task, self.real, self.pool, self.share = task, real, pool, share
        self.offsets = self._balancing() if balanced else torch.zeros(len(pool.examples))
        proxy = Proxy(task, real, pool.examples, self.weights(start, 0.3), judges, vectors)
        self.proxy = proxy
        self.ballots = proxy.ballots(self.weights(start))

    def weights(self, point: Tensor, share: float | None = None) -> Tensor:
        """Of the real examples, then the pool's."""
        return self._weights(self.pool.log_weights(point), self.share if share is None else share)

    def variety(self, point: Tensor) -> Tensor:
        """The gradient of the generator's entropy."""
        surprise = -self.pool.log_probability(point)
        return gradient_of(lambda p: self.pool.log_weights(p).softmax(0) @ surprise, point)

    def loss(self, point: Tensor) -> Tensor:
        return self.ballots.losses(self.weights(point)).sum()

    def noise(self, point: Tensor) -> Tensor:
        """The standard error of the loss's gradient.

        Two kinds of chance are in it: which examples are real, and which are in the pool. A sum of
        their terms with random signs has their variance.
        """
        point = point.detach().requires_grad_()
        with torch.enable_grad():
            logs, share = self.pool.log_weights(point), self.share
            losses = self.ballots.losses(self._weights(logs, share))
        (by_draw,) = torch.autograd.grad(losses, logs, torch.ones_like(losses), retain_graph=True)
        random = torch.Generator().manual_seed(0)

        def signs(like: Tensor) -> Tensor:
            return torch.randn(len(like), generator=random).sign().to(like)

        def probe() -> Tensor:
            terms = [signs(losses), by_draw * signs(logs)]
            return torch.autograd.grad([losses, logs], point, terms, retain_graph=True)[0]

        return torch.stack([probe() for _ in range(_PROBES)]).square().mean(0).sqrt()

    def _weights(self, logs: Tensor, share: float) -> Tensor:
        drawn = (logs + self.offsets).clamp(min=logs.detach().max() - 30).softmax(0)
        generated = (1 - share) * drawn / (drawn @ self._costs)
        return torch.cat([reals(share / len(self.real)).expand(len(self.real)), generated])

    @cached_property
    def _costs(self) -> Tensor:
        """Each example's words, against the real mean. Else length alone would buy more votes."""

        def words(example: Example) -> int:
            if self.task.predicts_spans:
                return 1 + min(MOST_WORDS, len(split(example.text)))
            if type(self.task).__name__ == "Seq2Seq":
                return 1 + min(MOST_WORDS, len(split(example.target)))
            return 1

        real = reals([words(example) for example in self.real])
        return reals([words(example) for example in self.pool.examples]) / real.mean()

    def _balancing(self) -> Tensor:
        """Log-weights that give the written grammar the real examples' shares of the labels."""
        numbers: dict[str, int] = {}
        real, drawn = (
            indices([numbers.setdefault(self.task.stratum(e), len(numbers)) for e in examples])
            for examples in (self.real, self.pool.examples)
        )
        written = self.pool.log_weights(self.pool.parameters.zeros()).softmax(0)
        wanted = real.bincount(minlength=len(numbers)) / len(real)
        ratios = wanted[drawn] / drawn.bincount(written)[drawn]
        return ratios.masked_fill(wanted[drawn] == 0, 1).log().clamp(-3, 3)
