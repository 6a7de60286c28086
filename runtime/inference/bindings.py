"""Which bound names a text depends on, and where their draws can be moved to.

In `let a ~ city, b ~ city  "{a} to {b}"`, each draw can move into the one hole that reads it,
which leaves a context-free rule. A draw that two places read cannot move.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from genc.compiler import ir

Lets = tuple[ir.Bind, ...]
"""Bindings, in order, that have been moved to a node."""

_DRAWING = ir.Choice | ir.Pick | ir.Between | ir.Shuffle | ir.Call


def share_out(lets: Lets, nodes: Sequence[ir.Node]) -> list[Lets]:
    """For each node, the bindings that its text depends on, less the draws that it must share."""
    if not lets:
        return [()] * len(nodes)
    readers: defaultdict[ir.Variable, set[int]] = defaultdict(set)
    for place, node in enumerate(nodes):
        for variable in free_in(node):
            readers[variable].add(place)
    shares: list[list[ir.Bind]] = [[] for _ in nodes]
    certain = undrawn(lets)
    for let in reversed(lets):
        places = readers.pop(let.variable, set())
        for variable in free_in(let.item, has_value=True):
            readers[variable] |= places
        for place in places if len(places) == 1 or let in certain else ():
            shares[place].append(let)
    return [tuple(reversed(share)) for share in shares]


def undrawn(lets: Lets) -> Lets:
    """The bindings that no choice decides."""
    certain: dict[ir.Variable, ir.Bind] = {}
    for let in lets:
        is_drawn = any(isinstance(part, _DRAWING) for part in ir.walk(let.item))
        if not is_drawn and free_in(let.item, has_value=True) <= certain.keys():
            certain[let.variable] = let
    return tuple(certain.values())


def free_in(node: ir.Node, has_value: bool = False) -> set[ir.Variable]:
    """The names bound outside a node that its text depends on, or that anything in it does."""
    parts = list(ir.walk(node) if has_value else _walk_text(node))
    read = {part.variable for part in parts if isinstance(part, ir.Echo)}
    for part in parts:
        if has_value or not isinstance(part, ir.Labelled):
            read.update(variable for found in expressions(part) for variable in found.reads)
    for part in parts:
        if isinstance(part, ir.Bind | ir.Each):
            read -= {part.variable} if isinstance(part, ir.Bind) else {*part.variables}
    return read


def _walk_text(part: ir.Part) -> Iterator[ir.Part]:
    """As `ir.walk`, without the `->` of what is not bound or passed on."""
    if isinstance(part, ir.Bind | ir.Call):
        yield from ir.walk(part)
        return
    yield part
    for child in part.steps if isinstance(part, ir.Sequence) else ir.children(part):
        yield from _walk_text(child)


def expressions(part: ir.Part) -> list[ir.Expression]:
    """Those that stand directly in a part."""
    match part:
        case ir.Compute(only) | ir.Where(only) | ir.Pick(options=only) | ir.Each(elements=only):
            return [only]
        case ir.Labelled(label=ir.Expression() as label):
            return [label]
        case ir.Between():
            return [part.low, part.high]
        case ir.Choice():
            return [found for a in part.alternatives for found in (a.weight, a.guard) if found]
    return []
