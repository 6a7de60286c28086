"""Carries learnt weights from one linking of a spec to another."""

from collections.abc import Sequence

from genc.compiler.link.weights_block import option_keys
from genc.compiler.program import Program
from genc.compiler.sites import Site, Weights


def carry_weights(weights: Weights, old: Program, new: Program) -> Weights:
    """`weights`, which belong to `old`, as weights of `new`.

    `new` may have more real examples, entries or alternatives. Sites and seeds are matched by
    name, and options by their text. A new option keeps its written share; the others divide the
    rest, each with its learnt factor on what is written now. What has no match is as written.
    """
    odds, slopes = list(new.written.odds), dict(new.written.slopes)
    old_sites = {site.name: site for site in old.sites}
    for site in new.sites:
        if not (site.learnt and (before := old_sites.get(site.name))):
            continue
        matches = _matches(before, site)
        learnt, written = weights.odds[before.slice], old.written.odds[before.slice]
        factors = [None if i is None or not written[i] else learnt[i] / written[i] for i in matches]
        odds[site.slice] = _scaled(odds[site.slice], factors)
        if site.by and len(site.by) == len(before.by):
            rows, kept = zip(matches, slopes[site.name], strict=True), weights.slopes[site.name]
            slopes[site.name] = [row if i is None else kept[i] for i, row in rows]
    for cycle in new.cycles:
        if not cycle.is_finite(odds):  # New recursion can be endless under the old factors.
            for site in cycle.sites:
                odds[site.slice] = new.written.odds[site.slice]
    learnt_seeds = {(s.name, s.size): g for s, g in zip(old.seeds, weights.gaussians, strict=True)}
    gaussians = [
        learnt_seeds.get((seed.name, seed.size), gaussian) if seed.learnt else gaussian
        for seed, gaussian in zip(new.seeds, new.written.gaussians, strict=True)
    ]
    return Weights(odds, slopes, gaussians)


def _matches(old: Site, new: Site) -> list[int | None]:
    """For each new option, the old one in its place; for a further copy of a text, the first."""
    by_key = {key: index for index, key in enumerate(option_keys(old))}
    pairs = zip(option_keys(new), new.options, strict=True)
    return [by_key.get(key, by_key.get(text)) for key, text in pairs]


def _scaled(written: Sequence[float], factors: Sequence[float | None]) -> list[float]:
    """Options with a factor keep their sum, so that those without one keep their share."""
    pairs = list(zip(written, factors, strict=True))
    before = sum(odd for odd, factor in pairs if factor is not None)
    after = sum(odd * factor for odd, factor in pairs if factor is not None)
    if not after:
        return list(written)
    return [odd if factor is None else odd * factor * before / after for odd, factor in pairs]
