"""What a derivation draws: the steps of a trace, and two kinds that stand for a seed's effect."""

from collections.abc import Callable, Sequence

from attrs import frozen

from genc.compiler.example import Uniform, Weighed


@frozen(eq=False)
class Factors:
    """A site's guards and computed weights, as a function of the values of all seeds."""

    at: Callable[[Sequence[float]], Sequence[float]]
    coordinates: tuple[int, ...]
    """Those that it reads."""


@frozen
class Computed:
    """A choice at a site whose factors depend on seeds."""

    option: int
    factors: Factors


@frozen
class Within:
    """A coordinate of a seed is at least `low` and below `high`, as a text that shows it needs."""

    coordinate: int
    low: float
    high: float


Draw = int | Weighed | Uniform | Computed | Within
Draws = tuple[Draw, ...]
