"""The types that a block's entries can have.

A plan is an attrs class with a field for each entry. The field's annotation is what the value
must be: anything that `msgspec.convert` checks, or one of the classes here. A plan may raise
`GencError` from `__attrs_post_init__` where entries contradict each other.
"""

from collections.abc import Mapping, Set
from pathlib import Path
from typing import Annotated

from attrs import field, frozen
from msgspec import Meta

from genc.dsl.source import Location, locate

Count = Annotated[int, Meta(ge=0)]
Size = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
NonNegative = Annotated[float, Meta(ge=0)]


@frozen
class DataFile:
    """One path or a list of them, to files or folders, each joined to the spec's folder."""

    __match_args__ = ("paths",)

    typed: tuple[Path, ...]
    base: Path = field(factory=Path.cwd)
    """The working folder in which the spec was loaded."""

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(locate(path, self.base) for path in self.typed)


@frozen
class Sampled:
    """`sample(rule, count)`"""

    rule: str
    count: int


@frozen
class Dataset:
    """`dataset(name, option=value, ...)`"""

    name: str
    options: Mapping[str, object] = field(factory=dict)


@frozen
class Helper:
    """A function of a `use python` module, named but not called."""

    path: Path
    name: str


@frozen(kw_only=True)
class BlockPlan:
    places: Mapping[str, Location] = field(factory=dict, eq=False, repr=False)
    """Where each entry's value was written, by key. The block itself is under the empty key."""
    folder: Path = field(default=Path(), eq=False, repr=False)
    """Where the spec's paths start, from any working folder."""

    @property
    def written(self) -> Set[str]:
        """The entries that the spec or an override gives."""
        return self.places.keys() - {""}

    def at(self, key: str = "") -> Location | None:
        return self.places.get(key) or self.places.get("")
