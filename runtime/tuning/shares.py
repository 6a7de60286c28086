"""Weights as a reader sees them. Importing this needs no torch."""

from genc.compiler.sites import Site, Weights


def shares(site: Site, weights: Weights) -> list[float]:
    """Each option's share of the site's weight, before guards, computed weights and seeds."""
    odds = weights.odds[site.slice]
    total = sum(odds) or 1.0
    return [odd / total for odd in odds]
