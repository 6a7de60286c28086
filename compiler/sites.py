"""What a program can learn: its sites and seeds, and values for them.

At a site, option `i` is drawn with probability proportional to

    weights.odds[site.offset + i] * factors[i] * exp(weights.slopes[site.name][i] · z)

where `factors` come from guards and computed weights (see `Weighed`), and `z` holds the seed
coordinates listed in `site.by`.
"""

from collections.abc import Mapping, Sequence
from operator import mul
from typing import Literal

from attrs import field, frozen

from genc.dsl.source import Location

Matrix = Sequence[Sequence[float]]
SiteKind = Literal["choice", "optional", "repeat", "between", "pick"]


@frozen(eq=False)
class Site:
    """A weighted choice. `name` is stable across runs, such as `start.choice` or `city.pick2`."""

    name: str
    kind: SiteKind
    at: Location
    offset: int
    options: Sequence[str] = field(repr=False)
    """Each option in words: an alternative's source, an element's text, a count."""
    places: Sequence[Location] = field(repr=False)
    """Where each alternative is written. Empty for the other kinds."""
    learnt: bool
    weighed: bool
    """Whether it has guards or computed weights, so that its steps are `Weighed`."""
    by: tuple[int, ...]

    @property
    def size(self) -> int:
        return len(self.options)

    @property
    def slice(self) -> slice:
        """Its part of `Weights.odds`."""
        return slice(self.offset, self.offset + self.size)


@frozen(eq=False)
class Seed:
    """A Gaussian seed, whose coordinates start at `offset` in `Seeds.values`."""

    name: str
    at: Location
    offset: int
    size: int
    scalar: bool
    learnt: bool


@frozen
class Gaussian:
    mean: Sequence[float]
    scale: Matrix
    """Lower triangular, with a positive diagonal."""

    def at(self, noise: Sequence[float]) -> list[float]:
        rows = zip(self.mean, self.scale, strict=True)
        return [mean + sum(map(mul, row, noise)) for mean, row in rows]


@frozen
class Weights:
    """Every learnable number of a program, as plain Python."""

    odds: Sequence[float]
    """One per option, at least 0. An option written with weight 0 stays at 0."""
    slopes: Mapping[str, Matrix]
    """For each site with `by`: a row per option, a column per coordinate in `site.by`."""
    gaussians: Sequence[Gaussian]
    """One per seed."""
