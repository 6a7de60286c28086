"""The syntax tree. Trees compare equal when they say the same, wherever it was written."""

from __future__ import annotations

import typing
from collections.abc import Iterator

from attrs import field, fields, frozen

from genc.dsl.source import Location, Source


@frozen
class Node:
    at: Location = field(eq=False, repr=False)


# Expressions. Name, Call and Template are items too.


@frozen
class Literal(Node):
    value: int | float | bool | None


@frozen
class Hole(Node):
    value: Expr
    format: Template | None


@frozen
class Template(Node):
    parts: tuple[str | Hole, ...]


@frozen
class Name(Node):
    """As an item or a callee it may be dotted (`lex.city`); in an expression that is a Field."""

    name: str


@frozen
class Argument(Node):
    keyword: str | None
    value: Expr


@frozen
class Call(Node):
    callee: Name
    arguments: tuple[Argument, ...]


@frozen
class ListOf(Node):
    elements: tuple[Expr, ...]


@frozen
class TupleOf(Node):
    elements: tuple[Expr, ...]


@frozen
class Entry(Node):
    """`key: value` in a record, `key = value` in a block. A record's key may be an integer."""

    key: str | int
    value: Expr


@frozen
class Record(Node):
    entries: tuple[Entry, ...]


@frozen
class Unary(Node):
    operator: str
    operand: Expr


@frozen
class Operation(Node):
    """Operands at one level of precedence: `a + b - c`, `a < b <= c`, `a or b`, `a ** b`."""

    operands: tuple[Expr, ...]
    operators: tuple[str, ...]


@frozen
class Conditional(Node):
    then: Expr
    condition: Expr
    otherwise: Expr


@frozen
class Field(Node):
    owner: Expr
    name: str


@frozen
class Index(Node):
    owner: Expr
    index: Expr


@frozen
class Slice(Node):
    owner: Expr
    start: Expr | None
    stop: Expr | None
    step: Expr | None


@frozen
class Unpack(Node):
    """The `a, b` of `for a, b in pairs`."""

    targets: tuple[Target, ...]


@frozen
class Loop(Node):
    """`for target in iterable if condition...` in a comprehension."""

    target: Target
    iterable: Expr
    conditions: tuple[Expr, ...]


@frozen
class Comprehension(Node):
    element: Expr
    loops: tuple[Loop, ...]


# Items and statements.


@frozen
class Bind(Node):
    """`name:item`"""

    name: Name
    item: Item


@frozen
class Maybe(Node):
    """`item?`"""

    item: Item


@frozen
class Repeat(Node):
    """`item{low,high}`; `item{low}` has no `high`."""

    item: Item
    low: Expr
    high: Expr | None
    separator: Item | None


@frozen
class Each(Node):
    """`for target in iterable item`"""

    target: Target
    iterable: Expr
    item: Item
    separator: Item | None


@frozen
class Labelled(Node):
    """`item@label`. A label written as a bare word is a Template without holes."""

    item: Item
    label: Expr


@frozen
class Glue(Node):
    """`a & b`"""

    items: tuple[Item, ...]


@frozen
class Shuffle(Node):
    items: tuple[Item, ...]


@frozen
class Draw(Node):
    """The `name ~ item` of a `let`."""

    name: Name
    item: Item


@frozen
class Assign(Node):
    """The `name = value` of a `let`."""

    name: Name
    value: Expr


@frozen
class Let(Node):
    bindings: tuple[Draw | Assign, ...]


@frozen
class Where(Node):
    condition: Expr


@frozen
class Alternative(Node):
    weight: Expr | None
    guard: Expr | None
    is_else: bool
    steps: tuple[Item | Let | Where, ...]
    value: Expr | None


@frozen
class Choice(Node):
    """A rule's body, or a group in round brackets."""

    alternatives: tuple[Alternative, ...]


# Definitions.


@frozen
class Parameter(Node):
    name: Name
    default: Expr | None


@frozen
class Rule(Node):
    name: Name
    parameters: tuple[Parameter, ...]
    by: tuple[Name, ...]
    fixed: bool
    body: Choice


@frozen
class Const(Node):
    name: Name
    value: Expr


@frozen
class Def(Node):
    name: Name
    parameters: tuple[Parameter, ...]
    value: Expr


@frozen
class Seed(Node):
    name: Name
    fixed: bool
    distribution: Expr


@frozen
class Use(Node):
    """`use "path"`, `use std.name`, `use python "path"` or `use folder "path"`."""

    kind: typing.Literal["spec", "std", "python", "folder"]
    path: str
    alias: Name | None


@frozen
class Block(Node):
    """`task`, `model`, `train`, `tune`, `sweep`, `set` or `weights`, with its kind and entries."""

    name: str
    kind: Name | None
    entries: tuple[Entry, ...]


@frozen
class File:
    source: Source = field(eq=False, repr=False)
    definitions: tuple[Definition, ...]
    comments: tuple[Location, ...] = field(eq=False, repr=False)


Target = Name | Unpack
Expr = (
    Literal
    | Template
    | Name
    | Call
    | ListOf
    | TupleOf
    | Record
    | Unary
    | Operation
    | Conditional
    | Field
    | Index
    | Slice
    | Comprehension
)
Item = Template | Name | Call | Bind | Choice | Maybe | Repeat | Each | Labelled | Glue | Shuffle
Definition = Rule | Const | Def | Seed | Use | Block


def children(node: Node) -> Iterator[Node]:
    for attribute in fields(type(node)):
        value = getattr(node, attribute.name)
        values = value if isinstance(value, tuple) else [value]
        yield from (each for each in values if isinstance(each, Node))


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def plain_text(node: Node) -> str | None:
    """The text of a string without holes. None for anything else."""
    if isinstance(node, Template) and all(isinstance(part, str) for part in node.parts):
        return "".join(map(str, node.parts))
    return None
