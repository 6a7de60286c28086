"""Checks on a whole grammar that need no value to be computed."""

import re
from bisect import bisect
from collections.abc import Sequence

from genc.compiler import ir
from genc.compiler.grammar import Grammar
from genc.compiler.graphs import components, cycle_through, reachable


def check(grammar: Grammar) -> None:
    _check_constants(grammar)
    _check_finishing(grammar)
    _check_discarded_values(grammar)
    # These two excuse what may only look unused because of an error.
    _check_unused_bindings(grammar)
    _check_unreachable(grammar)


def chain(symbols: Sequence[ir.Symbol]) -> str:
    names = [f"`{symbol.name}`" for symbol in symbols]
    return " -> ".join(names if len(names) <= 10 else [*names[:5], "…", *names[-3:]])


def _check_constants(grammar: Grammar) -> None:
    seeded: dict[ir.Symbol, ir.Symbol] = {seed: seed for seed in grammar.seeds}
    for group in components([*grammar.values, *grammar.seeds], grammar.uses):
        seed = next((seeded[u] for s in group for u in grammar.uses(s) if u in seeded), None)
        computed_once = [symbol for symbol in group if symbol.kind in ("constant", "seed")]
        if not computed_once:
            seeded |= dict.fromkeys(group, seed) if seed else {}
            continue
        symbol = computed_once[0]
        if len(group) > 1 or symbol in grammar.uses(symbol):
            message = f"`{symbol.name}` needs itself: {chain(cycle_through(symbol, grammar.uses))}"
            grammar.report("circular-constant", message, symbol.at, "only a `def` may recurse")
        elif seed:
            message = f"`{symbol.name}` is computed once, but the seed `{seed.name}` is drawn anew"
            grammar.report("seed-in-constant", message, symbol.at, "make it a `def`, or a `let`")


def _check_finishing(grammar: Grammar) -> None:
    """Report each cycle that has no way out, but not the rules that merely call into one."""
    for group in components(grammar.rules, grammar.callees):
        stuck = set(group)
        callers: dict[ir.Symbol, list[ir.Symbol]] = {symbol: [] for symbol in group}
        for symbol in group:
            for callee in stuck.intersection(grammar.callees(symbol)):
                callers[callee].append(symbol)
        pending = list(group)
        for symbol in pending:
            if symbol in stuck and (
                not callers[symbol] or _finishes(grammar.rules[symbol].body, stuck)
            ):
                stuck.remove(symbol)
                pending += callers[symbol]

        def successors(rule: ir.Symbol, stuck: set[ir.Symbol] = stuck) -> list[ir.Symbol]:
            return [callee for callee in grammar.callees(rule) if callee in stuck]

        if stuck:
            first = components([rule for rule in group if rule in stuck], successors)[0][0]
            message = f"`{first.name}` can never finish: {chain(cycle_through(first, successors))}"
            fix = "add an alternative that does not recurse"
            grammar.report("never-finishes", message, first.at, fix)


def _finishes(part: ir.Part, stuck: set[ir.Symbol]) -> bool:
    match part:
        case ir.Call() if part.rule in stuck:
            return False
        case ir.Choice():
            return any(_finishes(child, stuck) for child in ir.children(part))
        case ir.Each() | ir.Repeat():
            return True  # It may have no turns; the check of expected sizes knows.
    return all(_finishes(child, stuck) for child in ir.children(part))


def _check_discarded_values(grammar: Grammar) -> None:
    valued: set[ir.Symbol] = set()
    for group in components(grammar.rules, grammar.callees):
        if any(_makes_value(grammar.rules[symbol].body, valued) for symbol in group):
            valued.update(group)
    for symbol in grammar.main.definitions.keys() & grammar.rules.keys():
        body = grammar.rules[symbol].body
        places = {
            a.body: a.at for c in ir.walk(body) if isinstance(c, ir.Choice) for a in c.alternatives
        }
        for part in ir.walk(body):
            if not isinstance(part, ir.Sequence) or part.value or len(part.items) < 2:
                continue
            if lost := next((item for item in part.items if _makes_value(item, valued)), None):
                at = lost.at if isinstance(lost, ir.Call) else places.get(part, symbol.at)
                message = "a value made by `->` is lost: with several items, the value is the text"
                fix = "bind the item and end the alternative with `->`, as in `x:item ... -> x`"
                grammar.warn("discarded-value", message, at, fix)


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


def _check_unused_bindings(grammar: Grammar) -> None:
    errors = [d.at for d in grammar.diagnostics if d.severity == "error" and d.at]
    starts = [definition.at.start for definition in grammar.main.file.definitions]
    source = grammar.main.file.source
    excused = {bisect(starts, at.start) for at in errors if at.source is source}
    for variable in grammar.variables:
        is_ours = variable.at.source is source and bisect(starts, variable.at.start) not in excused
        if is_ours and not variable.used and not variable.name.startswith("_"):
            fix = f"remove the binding, or call it `_{variable.name}`"
            grammar.warn("unused-binding", f"`{variable.name}` is never used", variable.at, fix)


def _check_unreachable(grammar: Grammar) -> None:
    names = grammar.main.names
    if "start" not in names or grammar.main.broken:
        return
    said = " ".join(f"{d.message} {d.fix}" for d in grammar.diagnostics if d.severity == "error")
    meant = [names[name] for name in re.findall(r"`([\w.]+)`", said) if name in names]
    reached = set(reachable([names["start"], *grammar.sampled, *meant], grammar.uses))
    for symbol in grammar.main.definitions:
        if symbol in reached or symbol.name.startswith("_"):
            continue
        if symbol.kind == "rule":
            message = f"`{symbol.name}` cannot be reached from `start`"
            grammar.warn("unreachable-rule", message, symbol.at, "use it in a rule, or remove it")
        elif symbol.kind == "seed":
            fix = f"use it in an expression, or in a rule's `by {symbol.name}`"
            grammar.warn("unused-seed", f"the seed `{symbol.name}` is never used", symbol.at, fix)
