"""Checks on a whole grammar that need no value to be computed."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from genc.compiler import ir
from genc.compiler.grammar import Grammar
from genc.compiler.resolve.builder import GrammarBuilder
from genc.dsl.diagnostics import Diagnostic
from genc.dsl.graphs import components, cycle_through, is_cycle, reachable
from genc.dsl.source import Location

_warning = partial(Diagnostic, severity="warning")


def check(builder: GrammarBuilder) -> None:
    grammar, found = builder.view(), builder.diagnostics
    found += [*_check_constants(grammar), *_check_finishing(grammar)]
    found += _check_discarded_values(grammar)
    # These two excuse what may only look unused because of an error.
    found += [
        *_check_unused_bindings(grammar, builder.variables),
        *_check_unreachable(grammar, [*builder.sampled, *builder.suggested]),
    ]


def chain(symbols: Sequence[ir.Symbol]) -> str:
    names = [f"`{symbol.name}`" for symbol in symbols]
    return " -> ".join(names if len(names) <= 10 else [*names[:5], "…", *names[-3:]])


def _check_constants(grammar: Grammar) -> Iterator[Diagnostic]:
    seeded: dict[ir.Symbol, ir.Symbol] = {seed: seed for seed in grammar.seeds}
    for group in components([*grammar.values, *grammar.seeds], grammar.uses):
        seed = next((seeded[u] for s in group for u in grammar.uses(s) if u in seeded), None)
        computed_once = [symbol for symbol in group if symbol.kind in ("constant", "seed")]
        if not computed_once:
            seeded |= dict.fromkeys(group, seed) if seed else {}
            continue
        symbol = computed_once[0]
        if is_cycle(group, grammar.uses):
            message = f"`{symbol.name}` needs itself: {chain(cycle_through(symbol, grammar.uses))}"
            yield Diagnostic("circular-constant", message, symbol.at, "only a `def` may recurse")
        elif seed:
            message = f"`{symbol.name}` is computed once, but the seed `{seed.name}` is drawn anew"
            yield Diagnostic("seed-in-constant", message, symbol.at, "make it a `def`, or a `let`")


def _check_finishing(grammar: Grammar) -> Iterator[Diagnostic]:
    """Report each cycle that has no way out, but not the rules that merely call into one."""
    for group in components(grammar.rules, grammar.callees):
        if stuck := _stuck(group, grammar):
            first = components(stuck, stuck.__getitem__)[0][0]
            cycle = chain(cycle_through(first, stuck.__getitem__))
            fix = "add an alternative that does not recurse"
            yield Diagnostic(
                "never-finishes", f"`{first.name}` can never finish: {cycle}", first.at, fix
            )


def _stuck(group: list[ir.Symbol], grammar: Grammar) -> dict[ir.Symbol, list[ir.Symbol]]:
    """Those of a group's rules that cannot finish, each with the others that it calls."""
    callers: dict[ir.Symbol, list[ir.Symbol]] = {symbol: [] for symbol in group}
    for symbol in group:
        for callee in filter(callers.__contains__, grammar.callees(symbol)):
            callers[callee].append(symbol)
    stuck = {symbol for symbol in group if callers[symbol]}
    for symbol in (pending := list(group)):
        if symbol in stuck and _finishes(grammar.rules[symbol].body, stuck):
            stuck.remove(symbol)
            pending += callers[symbol]
    return {s: [c for c in grammar.callees(s) if c in stuck] for s in group if s in stuck}


def _finishes(part: ir.Part, stuck: set[ir.Symbol]) -> bool:
    match part:
        case ir.Call() if part.rule in stuck:
            return False
        case ir.Choice():
            return any(_finishes(child, stuck) for child in ir.children(part))
        case ir.Each() | ir.Repeat():
            return True  # It may have no turns; the check of expected sizes knows.
    return all(_finishes(child, stuck) for child in ir.children(part))


def _check_discarded_values(grammar: Grammar) -> Iterator[Diagnostic]:
    valued: set[ir.Symbol] = set()
    for group in components(grammar.rules, grammar.callees):
        if any(_makes_value(grammar.rules[symbol].body, valued) for symbol in group):
            valued.update(group)
    for symbol in grammar.main.definitions.keys() & grammar.rules.keys():
        for part in ir.walk(grammar.rules[symbol].body):
            if not isinstance(part, ir.Sequence) or part.value or len(part.items) < 2:
                continue
            if lost := next((item for item in part.items if _makes_value(item, valued)), None):
                message = "a value made by `->` is lost: with several items, the value is the text"
                fix = "bind the item and end the alternative with `->`, as in `x:item ... -> x`"
                yield _warning("discarded-value", message, _place(lost) or symbol.at, fix)


def _place(node: ir.Node) -> Location | None:
    for part in ir.walk(node):
        if isinstance(part, ir.Call | ir.Choice):
            return part.at if isinstance(part, ir.Call) else part.origin.at
    return None


def _makes_value(node: ir.Part, valued: set[ir.Symbol]) -> bool:
    """Whether a node's value comes from a `->`, and nothing else has read it."""
    match node:
        case ir.Call():
            return node.rule in valued
        case ir.Sequence(value=None):
            return len(node.items) == 1 and _makes_value(node.items[0], valued)
        case ir.Sequence():
            return True
        case ir.Choice(origin=ir.Origin(kind="optional")):
            return _makes_value(node.alternatives[1].body, valued)
        case ir.Choice() | ir.Shuffle():
            return any(_makes_value(child, valued) for child in ir.children(node))
        case ir.Bind() if node.variable.used:
            return False
        case ir.Bind() | ir.Labelled() | ir.Repeat() | ir.Each():
            return _makes_value(node.item, valued)
    return False


def _check_unused_bindings(
    grammar: Grammar, variables: Iterable[ir.Variable]
) -> Iterator[Diagnostic]:
    errors = [d.at for d in grammar.diagnostics if d.severity == "error" and d.at]
    starts = [definition.at.start for definition in grammar.main.file.definitions]
    source = grammar.main.file.source
    excused = {bisect(starts, at.start) for at in errors if at.source is source}
    for variable in variables:
        is_ours = variable.at.source is source and bisect(starts, variable.at.start) not in excused
        if is_ours and not variable.used and not variable.name.startswith("_"):
            fix = f"remove the binding, or call it `_{variable.name}`"
            yield _warning("unused-binding", f"`{variable.name}` is never used", variable.at, fix)


def _check_unreachable(grammar: Grammar, wanted: Iterable[ir.Symbol]) -> Iterator[Diagnostic]:
    names = grammar.main.names
    if "start" not in names or grammar.main.broken:
        return
    reached = set(reachable([names["start"], *wanted, *_blamed(grammar)], grammar.uses))
    for symbol in grammar.main.definitions:
        if symbol in reached or symbol.name.startswith("_"):
            continue
        if symbol.kind == "rule":
            message = f"`{symbol.name}` cannot be reached from `start`"
            yield _warning("unreachable-rule", message, symbol.at, "use it in a rule, or remove it")
        elif symbol.kind == "seed":
            fix = f"use it in an expression, or in a rule's `by {symbol.name}`"
            yield _warning("unused-seed", f"the seed `{symbol.name}` is never used", symbol.at, fix)


def _blamed(grammar: Grammar) -> Iterator[ir.Symbol]:
    """The main file's names that are defined or used at the place of an error."""
    errors = [d for d in grammar.diagnostics if d.severity == "error"]
    places = [d.at for d in errors] + [note.at for d in errors for note in d.notes]
    starts = {(at.source, at.start) for at in places if at}
    named = {r.definition for r in grammar.references if (r.at.source, r.at.start) in starts}
    symbols = grammar.main.names.values()
    return (s for s in symbols if s.at in named or (s.at.source, s.at.start) in starts)
