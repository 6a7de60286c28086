"""What a program can learn: its sites and seeds, and values for them.

At a site, option `i` is drawn with probability proportional to

    weights.odds[site.offset + i] * factors[i] * exp(weights.slopes[site.name][i] · z)

where `factors` come from guards and computed weights (see `Weighed`), and `z` holds the seed
coordinates listed in `site.by`.
"""

from collections.abc import Mapping, Sequence
from operator import mul
from typing import Literal, TypeVar

from attrs import field, frozen

from genc.dsl.source import Location

T = TypeVar("T")

Matrix = Sequence[Sequence[float]]
SiteKind = Literal["choice", "optional", "repeat", "between", "pick"]


@frozen(eq=False)
class Site:
    """A weighted choice."""

    name: str
    """Such as `start.choice` or `start.optional_please`. It outlasts additions to the grammar."""
    position: str
    """Its rule, its kind and its number among those, such as `start.optional2`."""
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


class BySite(dict[str, T]):
    """A value for each site, under the site's name. A site's position finds it too."""

    def __init__(self, values: Mapping[Site, T]) -> None:
        super().__init__({site.name: value for site, value in values.items()})
        self._by_position = {site.position: value for site, value in values.items()}

    def __missing__(self, position: str) -> T:
        return self._by_position[position]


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
