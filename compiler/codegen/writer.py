"""The state of writing code: what one function keeps track of, and what a module's share."""

from abc import ABC, abstractmethod
from typing import Any, Literal

from attrs import define, field, frozen

from genc.compiler import ir
from genc.compiler.codegen.code import Code
from genc.compiler.codegen.concatenation import Joiner
from genc.compiler.codegen.pieces import Piece, Pieces, Result
from genc.compiler.codegen.tables import Table
from genc.compiler.codegen.text_analysis import Form
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.source import Location

Mode = Literal["plain", "traced", "observed"]


@frozen
class Function:
    """A rule that is called. `work` is the steps of a call that it does not pay for itself."""

    form: Form
    work: int


@define
class Unit:
    """What the rules of one emitted module share."""

    program: Program
    mode: Mode
    has_spans: bool
    callees: dict[ir.Symbol, Function | Table | ir.Rule] = field(factory=dict)
    """How each rule is drawn: by a call, from a table, or by writing it out in place."""
    tables: dict[Site, Table | None] = field(factory=dict)
    table_names: dict[Table, str] = field(factory=dict)
    data: dict[str, Any] = field(factory=dict)
    """What the module's namespace needs besides the environment."""
    places: list[Location] = field(init=False)
    """The grammar's places, and then those that this module marks."""

    def __attrs_post_init__(self) -> None:
        self.places = self.data["places"] = list(self.program.grammar.places)

    def mark(self, at: Location) -> str:
        return ir.mark(at, self.places)


def stream_name(site: Site) -> str:
    return f"s{site.offset}"


class Writer(ABC):
    """Writes one function."""

    def __init__(self, unit: Unit) -> None:
        self.unit, self.program = unit, unit.program
        self.code = Code()
        self.pieces = Pieces(self.code, unit.has_spans)
        self.joiner = Joiner(self.code, self.pieces)
        self.bound: dict[ir.Variable, Result] = {}
        self.size = 0
        self.work = 0
        self.sites: list[Site] = []
        self.computes = False
        """Whether it holds an expression, which could fail and so needs a frame of its own."""
        self.is_straight = True
        """Whether it has no call, loop, guard or draw but those from `sites`."""

    def piece(self, node: ir.Node) -> Piece:
        return self.pieces.piece(self.result(node))

    @abstractmethod
    def result(self, node: ir.Node) -> Result:
        """Writes the code that draws a node."""

    def mark(self, at: Location) -> None:
        self.code.add(self.unit.mark(at).rstrip())

    def compute(self, expression: ir.Expression, around: str = "{}") -> str:
        """A name for the expression's value, after passing it through the code `around`."""
        self.computes = True
        self.work += expression.steps
        self.mark(expression.at)
        return self.code.assign(around.format(expression.code))

    def event(self, kind: str, at: Location, *details: str) -> None:
        if self.unit.mode == "observed":
            place = self.unit.mark(at)[1:-1]
            self.code.add(f"T.append(Event({kind}, places[{place}], {', '.join(details)}))")
