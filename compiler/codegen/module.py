"""Emits a program as a Python module: a function for each rule that needs one, and `draw`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from attrs import frozen

from genc.compiler import ir
from genc.compiler.codegen.pieces import Value
from genc.compiler.codegen.rule import Emitter
from genc.compiler.codegen.tables import Table, tabulate
from genc.compiler.codegen.text_analysis import Form, Kind, Shape
from genc.compiler.codegen.writer import Function, Mode, Unit, stream_name
from genc.compiler.example import Event, Example, Span, Step, Traced, Uniform
from genc.compiler.program import Program
from genc.compiler.support.listing import Listing, compile_listing
from genc.compiler.support.meter import Meter
from genc.dsl import limits
from genc.dsl.diagnostics import error
from genc.dsl.graphs import components, is_cycle, reachable
from genc.dsl.spacing import SPACED_ENDS, SPACED_STARTS

T = TypeVar("T")

_LARGEST_INLINED = 40
_LARGEST_TABULATED = 512
_MOST_UNPAID_WORK = 500


@frozen
class Emitted:
    """Run in a fork of the environment, with `names` added, it defines `draw(count, out)`.

    That also needs each site's stream, `below`, and `draw_seeds`.
    """

    listing: Listing
    names: Mapping[str, Any]


_EMITTED = WeakKeyDictionary[Program, dict[Mode, Emitted]]()


class TooDeepError(Exception):
    """The example being drawn is too deep, and is to be redrawn."""


def emit(program: Program, mode: Mode) -> Emitted:
    """Changes nothing in the program, so all of its samplers share the result."""
    emitted = _EMITTED.setdefault(program, {})
    if mode not in emitted:
        emitted[mode] = _emit(program, mode)
    return emitted[mode]


def _emit(program: Program, mode: Mode) -> Emitted:
    grammar = program.grammar
    rules = [grammar.rules[symbol] for symbol in reachable([program.start], grammar.callees)]
    has_spans = any(isinstance(part, ir.Labelled) for rule in rules for part in ir.walk(rule.body))
    unit = Unit(program, mode, has_spans, data=dict(_SUPPORT))
    lines, recurses = [], False
    for group in components([program.start], grammar.callees):
        if is_cycle(group, grammar.callees):
            lines += _recursive(unit, [grammar.rules[symbol] for symbol in reversed(group)])
            recurses = True
        else:
            lines += _single(unit, grammar.rules[group[0]])
    return Emitted(_compiled(unit, [*lines, *_driver(unit, recurses)]), unit.data)


def _compiled(unit: Unit, lines: Sequence[str]) -> Listing:
    return compile_listing("\n".join(lines), "exec", "module", unit.places, unit.program.start.at)


def _single(unit: Unit, rule: ir.Rule) -> list[str]:
    """Choose the fastest way to draw a rule that does not recurse."""
    emitter, function = _function(unit, rule)
    unit.callees[rule.symbol] = function
    if unit.mode == "observed" or not emitter.is_straight:
        return emitter.code.lines
    if not emitter.computes and (
        emitter.size <= _LARGEST_INLINED or rule.symbol is unit.program.start
    ):
        unit.callees[rule.symbol] = rule
        return []
    if table := _run_every_option(unit, rule, emitter, function.form):
        unit.callees[rule.symbol] = table
        return []
    return emitter.code.lines


def _recursive(unit: Unit, rules: Sequence[ir.Rule]) -> list[str]:
    """Rules that call each other start from the narrowest form, which widens until it holds."""
    forms = {rule: Form(Shape(longest=limits.CHARACTERS)) for rule in rules}
    unit.callees |= {rule.symbol: Function(form, 0) for rule, form in forms.items()}
    while True:
        lines, before = [], dict(forms)
        for rule in rules:
            emitter, function = _function(unit, rule, forms[rule])
            unit.callees[rule.symbol], forms[rule] = function, function.form
            lines += emitter.code.lines
        if forms == before:
            return lines


def _function(unit: Unit, rule: ir.Rule, assumed: Form | None = None) -> tuple[Emitter, Function]:
    """`assumed` is the form that a recursive rule's callers expect."""
    emitter, symbol = Emitter(unit), rule.symbol
    code, pieces = emitter.code, emitter.pieces
    emitter.bound |= {p: Value(p.code, Kind.ANY, p.wording) for p in rule.parameters}
    parameters = "".join(f", {p.code}, {p.wording}" for p in rule.parameters)
    with code.block(f"def {symbol.code}(d{parameters})"):
        emitter.mark(symbol.at)
        if assumed:
            code.add(f"if d > {limits.DEPTH}: raise TooDeepError")
        emitter.event("'entered'", symbol.at)
        piece = emitter.piece(rule.body)
        emitter.mark(symbol.at)
        piece = pieces.settled(piece)
        emitter.event("'left'", symbol.at, pieces.text(piece), pieces.value(piece).code)
        if pays := assumed or emitter.work > _MOST_UNPAID_WORK:
            code.add(f"meter.left -= {min(emitter.work, limits.STEPS)}")
            code.add("if meter.left < 0: exhausted()")
        form = piece.form | assumed if assumed else piece.form
        code.add(f"return {', '.join(pieces.pack(piece, form))}")
    return emitter, Function(form, 0 if pays else emitter.work)


def _run_every_option(unit: Unit, rule: ir.Rule, emitter: Emitter, form: Form) -> Table | None:
    """The table of a rule that is a pure function of one choice."""
    program = unit.program
    is_pure = not rule.parameters and program.grammar.varying.isdisjoint(rule.uses)
    if (
        not is_pure
        or len(emitter.sites) != 1
        or (site := emitter.sites[0]).size > _LARGEST_TABULATED
    ):
        return None
    environment = program.environment.fork()
    names = unit.data | {"T": [], stream_name(site): iter(range(site.size))}
    environment.run(_compiled(unit, emitter.code.lines), names)
    environment.meter.left = limits.STEPS // 50
    try:
        rows = [environment.names[rule.symbol.code](0) for _ in range(site.size)]
    except Exception:
        return None  # The sampler reports it, with a traceback, if it ever draws that option.
    columns = list(zip(*rows, strict=True)) if form.width > 1 else [tuple(rows)]
    own_values = columns[0 if form.own_value is None else -1]
    return tabulate(site, columns[0], own_values, columns[1] if form.has_spans else ())


def _driver(unit: Unit, recurses: bool) -> list[str]:
    emitter, start = Emitter(unit), unit.program.start
    code, pieces = emitter.code, emitter.pieces
    with code.aside() as drawing:
        piece = pieces.settled(emitter.call(ir.Call(start, (), start.at)))
    with code.block("def draw(count, out)"):
        code.add("d = 0")
        with code.block("for _ in range(count)"):
            code.add(f"meter.left = {limits.STEPS}")
            if unit.program.seeds:
                code.add("draw_seeds()")
            if recurses:
                _redraw_while_too_deep(emitter, drawing)
            else:
                code.lines += drawing
            target = pieces.value(piece)
            if target.kind is Kind.ANY:  # Whoever takes the example may walk all of its target.
                code.add(f"if type({target.code}) is not str: measured({target.code})")
            fields = f"{pieces.text(piece)}, {target.code}, {pieces.spans(piece)}"
            if unit.mode == "plain":
                code.add(f"out.append(Example({fields}))")
            else:
                code.add(f"out.append(Traced({fields}, tuple(T)))")
                code.add("T.clear()")
    return code.lines


def _redraw_while_too_deep(emitter: Emitter, drawing: list[str]) -> None:
    code = emitter.code
    with code.block("for attempt in attempts"):
        code.nest("try", [*drawing, "break"])
        with code.block("except TooDeepError"):
            emitter.event("'too deep'", emitter.program.start.at)
            code.add("redraw(attempt)")


def _reject(meter: Meter, attempt: int, work: int) -> None:
    meter.spend(work)
    if attempt + 1 == limits.ATTEMPTS:
        message = f"this `where` failed {limits.ATTEMPTS:,} times in a row"
        raise error("where-failed", message, fix="loosen it, or draw values that meet it")


def _redraw(attempt: int) -> None:
    if attempt + 1 == limits.ATTEMPTS:
        message = f"{limits.ATTEMPTS:,} examples in a row were deeper than {limits.DEPTH} rules"
        raise error("too-deep", message, fix="make the recursion end sooner, or use a repeat")


def _shuffled(items: list[T], below: Callable[[int], int], trace: list[Step] | None) -> list[T]:
    order = []
    for left in range(len(items), 1, -1):
        order.append(items.pop(choice := below(left)))
        if trace is not None:
            trace.append(Uniform(choice, left))
    return order + items


_SUPPORT: dict[str, Any] = {
    **{kind.__name__: kind for kind in (Event, Example, Span, Traced, Uniform)},
    **{function.__name__: function for function in (filter, next, range, tuple)},
    "TooDeepError": TooDeepError,
    "spaced_ends": SPACED_ENDS,
    "spaced_starts": SPACED_STARTS,
    "attempts": range(limits.ATTEMPTS),
    "redraw": _redraw,
    "reject": _reject,
    "shuffled": _shuffled,
}
