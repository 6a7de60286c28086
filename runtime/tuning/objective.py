"""The proxy's loss on held-out real examples, as a differentiable function of γ."""

from collections.abc import Sequence

import torch
from attrs import frozen
from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.tuning.ballots import chance
from genc.runtime.tuning.decisions import Decisions
from genc.runtime.tuning.descent import gradient_of
from genc.runtime.tuning.pool import Pool
from genc.runtime.tuning.proxy import Proxy
from genc.runtime.tuning.traces import reals
from genc.runtime.tuning.views import Vectors

DOUBT = 0.1
"""In the loss, the base rate counts as at least this share of a typical decision's votes. A neural
model needs many more examples than the proxy, so weight that teaches nothing must have a cost."""

USUAL_SHARE = 0.25
"""Of real examples, where the proxy is fitted and where branches are judged."""

_PROBES = 24


@frozen
class Setting:
    """What tuning is for."""

    decisions: Decisions
    real: Sequence[Example]
    judges: int
    """How many of the real examples, from the first, are held out in turn. All of them vote."""
    budget: int
    vectors: Vectors | None


class Objective:
    """The proxy is fitted to the pool at `start`. Only the pool's weights change with γ."""

    def __init__(self, setting: Setting, pool: Pool, start: Tensor) -> None:
        self.setting, self.pool = setting, pool
        real, judges = setting.real, setting.judges
        proxy = Proxy(setting.decisions, real, pool.examples, setting.vectors)
        self._costs = proxy.sizes[len(real) :] / proxy.sizes[: len(real)].mean()
        # Seeing a real example again teaches nothing new, so it counts as one of the budget's.
        self._share = len(real) / (len(real) + setting.budget)
        proxy.fit(self.weights(start, USUAL_SHARE))
        questions = [each for each in proxy.questions.values() if each.owners[0] < judges]
        self.ballots = [neighbours.ballots(judges) for neighbours in questions]
        self.tables = [each.by_example(len(proxy.sizes)) for each in self.ballots]
        totals = (self.weights(start, self._share) @ total for _, total in self.tables)
        self._doubts = [max(1.0, DOUBT * float(total.median())) for total in totals]

    def weights(self, point: Tensor, share: float) -> Tensor:
        """Of the real examples, then the pool's."""
        return self._weights(self.pool.log_weights(point), share)

    def gains(self, weights: Tensor) -> Tensor:
        """For each held-out example, how much likelier its answers are than at their base rates."""
        total = torch.zeros(())
        parts = zip(self.ballots, self.tables, self._doubts, strict=True)
        for ballots, (right, votes), doubt in parts:
            chances = chance(weights @ right, weights @ votes, ballots.base, doubt)
            total = total + ballots.by_judge((chances / ballots.base).log(), self.setting.judges)
        return total

    def gains_at(self, point: Tensor) -> Tensor:
        return self.gains(self.weights(point, self._share))

    def loss(self, point: Tensor) -> Tensor:
        return -self.gains_at(point).sum()

    def worth(self, point: Tensor) -> Tensor:
        """For each option, the gain from more of its examples if they took no other's place."""
        weights = self.weights(point, self._share)
        gains = weights * gradient_of(lambda near: self.gains(near).sum(), weights)
        return self.pool.by_option(gains[len(self.setting.real) :])

    def noise(self, point: Tensor) -> Tensor:
        """The standard error of the loss's gradient.

        Two kinds of chance are in it: which examples are real, and which are in the pool. A sum of
        their terms with random signs has their variance.
        """
        point, random = point.detach().requires_grad_(), torch.Generator().manual_seed(0)
        with torch.enable_grad():
            logs = self.pool.log_weights(point)
            gains = self.gains(self._weights(logs, self._share))

        def gradient(of: Tensor, at: Tensor, factors: Tensor) -> Tensor:
            return torch.autograd.grad(of, at, factors, retain_graph=True)[0]

        def signs(like: Tensor) -> Tensor:
            return torch.randn(len(like), generator=random).sign()

        by_draw = gradient(gains, logs, torch.ones_like(gains))
        sums = [
            gradient(logs, point, gradient(gains, logs, signs(gains)) + by_draw * signs(logs))
            for _ in range(_PROBES)
        ]
        return torch.stack(sums).square().mean(0).sqrt()

    def _weights(self, logs: Tensor, share: float) -> Tensor:
        """The pool has a fixed number of decisions in all, or else length would buy more votes."""
        drawn = logs.clamp(min=logs.detach().max() - 30).softmax(0)
        generated = (1 - share) * drawn / (drawn @ self._costs).clamp(min=1e-6)
        count = len(self.setting.real)
        return torch.cat([reals(share / count).expand(count), generated]).float()
