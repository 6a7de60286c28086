"""The lowered tree: names are resolved, expressions are Python code, and sites are named."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from attrs import define, field, frozen

from genc.compiler.sites import SiteKind
from genc.dsl.source import Location


@frozen(eq=False)
class Symbol:
    """Something defined at the top of a file. `code` is its name in emitted code."""

    kind: Literal["rule", "constant", "function", "seed", "helper"]
    name: str
    code: str
    at: Location = field(repr=False)


@define(eq=False)
class Variable:
    """A bound name. Emitted code has its value in `code`, and its text and spans in `wording`."""

    name: str
    code: str
    at: Location = field(repr=False)
    has_text: bool
    """Whether it can carry more text than its value's."""
    used: bool = False
    wording_used: bool = False

    @property
    def wording(self) -> str:
        return f"w{self.code}"


@frozen(eq=False)
class Expression:
    """Python code. Each `#n` in it says that the next line comes from `Grammar.places[n]`."""

    code: str
    at: Location = field(repr=False)
    uses: tuple[Symbol, ...] = ()
    reads: tuple[Variable, ...] = ()
    """The names that it reads and that are bound outside it."""
    is_broken: bool = False
    elements: int = 0
    """How many elements its written lists, tuples and records have."""

    @property
    def steps(self) -> int:
        """The work of computing it once, apart from what its functions and loops pay for."""
        return self.elements + len(self.code) // 100

    @property
    def is_closed(self) -> bool:
        return not self.reads


def mark(at: Location, places: list[Location]) -> str:
    """Adds `at` to `places`, and gives the comment that says that the next line comes from it."""
    places.append(at)
    return f"#{len(places) - 1}\n"


@frozen(eq=False)
class Origin:
    """A choice that linking may make a site."""

    name: str
    position: str
    """As `Site.position`."""
    kind: SiteKind
    at: Location = field(repr=False)
    fixed: bool
    by: tuple[Symbol, ...]


@frozen(eq=False)
class Text:
    text: str


@frozen(eq=False)
class Constant:
    """A number, `true`, `false` or `none`."""

    value: float | bool | None


@frozen(eq=False)
class Compute:
    """An expression's value, which emits that value's text."""

    expression: Expression


@frozen(eq=False)
class Echo:
    """A bound name: all that it carries, or only its value, with that value's text."""

    variable: Variable
    value_only: bool = False


@frozen(eq=False)
class Template:
    """Its `Text` parts are its own words; the others are holes."""

    parts: tuple[Node, ...]


@frozen(eq=False)
class Call:
    rule: Symbol
    arguments: tuple[Node, ...]
    at: Location = field(repr=False)


@frozen(eq=False)
class Bind:
    variable: Variable
    item: Node


@frozen(eq=False)
class Let:
    """A statement: a binding that emits nothing."""

    binding: Bind


@frozen(eq=False)
class Where:
    condition: Expression


@frozen(eq=False)
class Sequence:
    """Items joined by spaces. Without `value`, the value is the only item's, or the text."""

    steps: tuple[Node | Let | Where, ...]
    value: Node | None = None

    @property
    def items(self) -> list[Node]:
        return [step for step in self.steps if not isinstance(step, Let | Where)]


@frozen(eq=False)
class Alternative:
    body: Sequence
    at: Location = field(repr=False)
    weight: Expression | None = None
    guard: Expression | None = None
    is_else: bool = False


@frozen(eq=False)
class Choice:
    """Alternatives. `item?` is a choice between nothing and the item, in that order."""

    origin: Origin
    alternatives: tuple[Alternative, ...]

    @property
    def is_guarded(self) -> bool:
        return any(alternative.guard for alternative in self.alternatives)


@frozen(eq=False)
class Between:
    """`between(low, high)`, or the count of a repeat."""

    origin: Origin
    low: Expression
    high: Expression


@frozen(eq=False)
class Pick:
    origin: Origin
    options: Expression


@frozen(eq=False)
class Repeat:
    count: Between | Constant | Compute
    item: Node
    separator: Node | None
    at: Location = field(repr=False)


@frozen(eq=False)
class Each:
    """`for`. `target` is Python code that binds `variables`."""

    target: str
    variables: tuple[Variable, ...]
    elements: Expression
    item: Node
    separator: Node | None


@frozen(eq=False)
class Labelled:
    item: Node
    label: str | Expression


@frozen(eq=False)
class Glue:
    items: tuple[Node, ...]


@frozen(eq=False)
class Shuffle:
    items: tuple[Node, ...]


Node = (
    Text
    | Constant
    | Compute
    | Echo
    | Template
    | Call
    | Bind
    | Sequence
    | Choice
    | Between
    | Pick
    | Repeat
    | Each
    | Labelled
    | Glue
    | Shuffle
)
Part = Node | Let | Where


@frozen(eq=False)
class Rule:
    symbol: Symbol
    parameters: tuple[Variable, ...]
    body: Node
    callees: tuple[Symbol, ...]
    uses: tuple[Symbol, ...]
    """The constants, functions, seeds and helpers that it names."""


def children(part: Part) -> tuple[Part, ...]:
    """What stands directly inside a part, in the order in which it is drawn."""
    inside: tuple[Part | None, ...] = ()
    match part:
        case Template(parts) | Glue(parts) | Shuffle(parts) | Call(arguments=parts):
            inside = parts
        case Bind(item=item) | Labelled(item=item) | Let(binding=item):
            inside = (item,)
        case Sequence():
            inside = (*part.steps, part.value)
        case Choice():
            inside = tuple(alternative.body for alternative in part.alternatives)
        case Repeat():
            inside = (part.count, part.item, part.separator)
        case Each():
            inside = (part.item, part.separator)
    return tuple(filter(None, inside))


def walk(part: Part) -> Iterator[Part]:
    """A part and all inside it, but not the rules that it calls."""
    pending = [part]
    while pending:
        yield (part := pending.pop())
        pending += reversed(children(part))


def choices(part: Part) -> Iterator[Choice | Between | Pick]:
    """The parts inside `part` that can be sites."""
    return (inner for inner in walk(part) if isinstance(inner, Choice | Between | Pick))
