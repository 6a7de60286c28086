"""The learnable side of a program's sites: a logit per option, and slopes where there is `by`."""

from collections.abc import Sequence

import torch
from torch import Tensor

from genc.compiler.sites import Matrix, Site, Weights
from genc.runtime.tuning.traces import Steps, indices, reals


class Choices:
    """Its vector holds what is added to the written logits, then to the written slopes.

    `spread` is each seed coordinate's typical size. Slopes are measured against it, so that a
    step of one size has one effect whatever the seed's units.
    """

    def __init__(self, sites: Sequence[Site], written: Weights, spread: Tensor) -> None:
        self.by_sites = [site for site in sites if site.by]
        self.sizes = indices([site.size for site in sites])
        self.starts = indices([site.offset for site in sites])
        self.site_of = torch.repeat_interleave(self.sizes)
        self.odds = reals(written.odds)
        self.spread = spread

        self.slopes = self.odds.new_zeros(len(self.odds), len(spread))
        self.has_slope = torch.zeros_like(self.slopes, dtype=torch.bool)
        for site in self.by_sites:
            self.slopes[site.slice, list(site.by)] = reals(written.slopes[site.name])
            self.has_slope[site.slice, list(site.by)] = True
        self.sloped = {
            site.offset + index: site.size for site in self.by_sites for index in range(site.size)
        }

        free = torch.tensor([site.learnt and site.size > 1 for site in sites], dtype=torch.bool)
        free = free[self.site_of] & (self.odds > 0)
        self.learnt = torch.cat([free, free[:, None].expand_as(self.slopes)[self.has_slope]])

    def log_probability(self, vector: Tensor, steps: Steps) -> Tensor:
        """Per example, the log-probability of its choices given its seeds."""
        logits = self._logits(vector)
        total = steps.constant
        if len(steps.plain.options):
            norms = grouped_logsumexp(logits, self.site_of, len(self.sizes))
            terms = (logits - norms[self.site_of]).index_select(0, steps.plain.options)
            total = total.index_add(0, steps.plain.owners, terms)
        if len(steps.varying.options):
            terms = self._varying(logits, vector, steps)
            total = total.index_add(0, steps.varying.owners, terms)
        return total

    def odds_at(self, vector: Tensor) -> Tensor:
        """Each site keeps its written total, so that tuned weights read like the written ones."""
        odds = self.odds * vector[: len(self.odds)].exp()
        return odds * (self.site_totals(self.odds) / self.site_totals(odds)).nan_to_num()

    def slopes_at(self, vector: Tensor) -> dict[str, Matrix]:
        if not self.by_sites:
            return {}
        slopes = self._slopes(vector)
        return {site.name: slopes[site.slice, list(site.by)].tolist() for site in self.by_sites}

    def site_totals(self, values: Tensor) -> Tensor:
        """For each option, the sum of `values` over its site."""
        return values.new_zeros(len(self.sizes)).index_add(0, self.site_of, values)[self.site_of]

    def log_odds(self, vector: Tensor) -> Tensor:
        """Of each option against the rest of its site."""
        return (self.odds_at(vector) / self.site_totals(self.odds)).logit(eps=1e-12)

    def _logits(self, vector: Tensor) -> Tensor:
        return safe_log(self.odds) + vector[: len(self.odds)]

    def _slopes(self, vector: Tensor) -> Tensor:
        shift = torch.zeros_like(self.slopes).masked_scatter(
            self.has_slope, vector[len(self.odds) :]
        )
        return self.slopes + shift / self.spread

    def _varying(self, logits: Tensor, vector: Tensor, steps: Steps) -> Tensor:
        """Each varying choice is laid out with all its rivals, end to end, and normalised alone."""
        taken = steps.varying.options
        sizes, starts = self.sizes[self.site_of[taken]], self.starts[self.site_of[taken]]
        choice = torch.repeat_interleave(sizes)
        to_option = starts - (sizes.cumsum(0) - sizes)
        rivals = torch.arange(len(choice)) + to_option[choice]

        scores = logits[rivals] + safe_log(steps.factors)
        if self.by_sites:
            seen = steps.seeds[steps.contexts[choice]]
            scores = scores + (self._slopes(vector)[rivals] * seen).sum(1)
        return scores[taken - to_option] - grouped_logsumexp(scores, choice, len(taken))


def safe_log(odds: Tensor) -> Tensor:
    """A finite stand-in for log 0, whose exponential is still 0, keeps NaN out of gradients."""
    return odds.log().clamp(min=-1e9)


def grouped_logsumexp(values: Tensor, groups: Tensor, count: int) -> Tensor:
    tops = values.new_zeros(count)
    tops.scatter_reduce_(0, groups, values.detach(), "amax", include_self=False)
    return values.new_zeros(count).index_add(0, groups, (values - tops[groups]).exp()).log() + tops
