"""Turns a program into the parts that the parser reads.

What is context-free keeps its structure. What is not, but has few outcomes, becomes a list of its
texts, and what one seed decides is run backwards. The rest is opaque, and says why.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import assert_never

from attrs import define, evolve, field

from genc.compiler import ir
from genc.compiler.example import Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.compiler.support import values
from genc.dsl import limits
from genc.dsl.diagnostics import Diagnostic
from genc.dsl.graphs import reachable
from genc.dsl.source import Location
from genc.runtime.inference import parts
from genc.runtime.inference.bindings import Lets, expressions, free_in, share_out, undrawn
from genc.runtime.inference.draws import Computed, Draw, Draws, Factors
from genc.runtime.inference.intervals import SeedText
from genc.runtime.inference.outcomes import MOST_OUTCOMES, outcomes_of
from genc.runtime.inference.parts import DONE, Move, Part
from genc.runtime.inference.pieces import Piece, is_rewritten, piece_of

MOST_SHUFFLED = 12
_DEEPEST = 80
_MOST_CALLS = 20_000
"""Each call with arguments is translated anew."""

_SPLIT = f"move that part to a rule of its own, with at most {MOST_OUTCOMES:,} outcomes"
_APART = "start from a rule that does without it: `--rule NAME`"
_ONE_SEED = "compute it from one number of a seed and no choice, and round it: `{round(size)}`"


class _Outside(Exception):
    """A node is not context-free. Its arguments are why, where, and a fix."""


def translate(program: Program) -> Part:
    grammar = program.grammar
    symbols = reachable([program.start], grammar.callees)
    rules = [grammar.rules[symbol] for symbol in symbols if not grammar.rules[symbol].parameters]
    named = {rule.symbol: parts.Named(rule.symbol.name) for rule in rules}
    for rule in rules:
        named[rule.symbol].body = _Translator(program, named, rule.symbol).part(rule.body, ())
    return named[program.start]


@define
class _Translator:
    """Translates one rule, and the rules that it passes arguments to."""

    program: Program
    rules: dict[ir.Symbol, parts.Named]
    rule: ir.Symbol
    open_calls: list[ir.Call] = field(factory=list)
    calls: int = 0
    depth: int = 0

    def part(self, node: ir.Node, lets: Lets) -> Part | str:
        """`lets` are draws that nothing else reads. If it reads others, its parent must cope."""
        self.depth += 1
        try:
            return self._context_free(node, lets)
        except _Outside as outside:
            if free_in(whole := _with_lets(node, lets), has_value=True):
                raise
            return self._by_running(whole) or parts.Opaque(self._reason(*outside.args))
        finally:
            self.depth -= 1

    def _by_running(self, whole: ir.Sequence) -> parts.Words | SeedText | None:
        if not (piece := piece_of(self.program, whole, self.rule.at)):
            return None
        if not piece.coordinates:
            return parts.Words(ways) if (ways := outcomes_of(piece)) else None
        if piece.has_choices or len(piece.coordinates) > 1:
            return None
        return text if (text := SeedText(self.program, piece)).is_readable() else None

    def _reason(self, why: str, at: Location, fix: str) -> Diagnostic:
        """The user's own call is blamed for what happens in the standard library."""
        rule = self.rule
        for call in self.open_calls:
            if Path(call.rule.at.source.name).match("compiler/std/*.gen"):
                why, at, fix = f"it calls `{call.rule.name}`, which is not", call.at, _APART
                break
            rule = call.rule
        return Diagnostic("not-context-free", f"`{rule.name}` is not context-free: {why}", at, fix)

    def _context_free(self, node: ir.Node, lets: Lets) -> Part | str:
        match node:
            case ir.Text():
                return node.text
            case ir.Constant():
                return values.show(node.value)
            case ir.Compute():
                return values.show(self._constant(node.expression))
            case ir.Echo():
                return self._echo(node, lets)
            case ir.Bind():
                return self.part(node.item, lets)
            case ir.Labelled():
                return self._labelled(node, lets)
            case ir.Template():
                return self._template(node, lets)
            case ir.Sequence():
                return self._sequence(node, lets)
            case ir.Glue():
                return _row(self._each_of(node.items, lets), is_spaced=False)
            case ir.Shuffle():
                return self._shuffle(node, lets)
            case ir.Call():
                return self._call(node, lets) if node.arguments else self.rules[node.rule]
            case ir.Choice():
                return self._choice(node, lets)
            case ir.Pick() | ir.Between():
                return self._element(node)
            case ir.Repeat():
                return self._repeat(node, lets)
            case ir.Each():
                raise _Outside("it has a `for`", node.elements.at, _APART)
        assert_never(node)

    def _each_of(self, nodes: Sequence[ir.Node], lets: Lets) -> list[Part | str]:
        return list(map(self.part, nodes, share_out(lets, nodes)))

    def _constant(self, expression: ir.Expression) -> object:
        if not self.program.grammar.is_constant(expression):
            raise self._varying(expression)
        return self.program.environment.value(expression)

    def _varying(self, expression: ir.Expression) -> _Outside:
        if self.program.grammar.varying.isdisjoint(expression.uses):
            return _Outside("this depends on earlier choices", expression.at, _SPLIT)
        used = reachable(expression.uses, self.program.grammar.uses)
        if any(symbol.kind == "helper" for symbol in used):
            return _Outside("this depends on Python", expression.at, _APART)
        return _Outside(
            "this depends on a seed in a way that is not read", expression.at, _ONE_SEED
        )

    def _echo(self, echo: ir.Echo, lets: Lets) -> Part | str:
        if echo.value_only or not lets or lets[-1].variable is not echo.variable:
            why = f"its text depends on `{echo.variable.name}` in more than one place"
            raise _Outside(why, echo.variable.at, _SPLIT)
        return self.part(lets[-1].item, lets[:-1])

    def _labelled(self, node: ir.Labelled, lets: Lets) -> Part:
        if isinstance(node.label, str):
            return parts.Named(f"@{node.label}", self.part(node.item, lets))
        if is_rewritten(node):
            raise _Outside("a language model rewrites this", node.label.at, _APART)
        return parts.Named(f"@({node.label.at.text})", *self._each_of([node.item], lets))

    def _template(self, template: ir.Template, lets: Lets) -> Part:
        pairs = zip(template.parts, self._each_of(template.parts, lets), strict=True)
        return parts.Template([p if isinstance(n, ir.Text) else _as_part(p) for n, p in pairs])

    def _sequence(self, sequence: ir.Sequence, lets: Lets) -> Part | str:
        for step in sequence.steps:
            if isinstance(step, ir.Where):
                raise _Outside("it has a `where`", step.condition.at, _APART)
            if isinstance(step, ir.Let):
                lets += (step.binding,)
        items = self._each_of(sequence.items, lets)
        return _row(items, is_spaced=True)

    def _shuffle(self, shuffle: ir.Shuffle, lets: Lets) -> Part | str:
        if len(shuffle.items) > MOST_SHUFFLED:
            why = f"it shuffles more than {MOST_SHUFFLED} items"
            raise _Outside(why, self.rule.at, _APART)
        return parts.Shuffle(self._each_of(shuffle.items, lets)) if shuffle.items else ""

    def _call(self, call: ir.Call, lets: Lets) -> Part:
        self.calls += 1
        if any(call.rule is around.rule for around in self.open_calls):
            raise _Outside("it recurses with arguments", call.at, _APART)
        if self.depth > _DEEPEST or self.calls > _MOST_CALLS:
            raise _Outside("it passes arguments through too many calls", call.at, _APART)
        rule = self.program.grammar.rules[call.rule]
        # Emitted code may spell a parameter as it does a name that a later argument reads.
        held = [evolve(parameter, code=f"held{parameter.code}") for parameter in rule.parameters]
        lets += tuple(map(ir.Bind, held, call.arguments))
        lets += tuple(map(ir.Bind, rule.parameters, map(ir.Echo, held)))
        self.open_calls.append(call)
        try:
            return parts.Named(call.at.text, *self._each_of([rule.body], lets))
        finally:
            self.open_calls.pop()

    def _possible(self, site: Site) -> dict[int, Draw]:
        odds = self.program.written.odds[site.slice]
        return {option: site.offset + option for option, odd in enumerate(odds) if odd}

    def _choice(self, choice: ir.Choice, lets: Lets) -> Part:
        site = self.program.site_of[choice.origin]
        draws = self._weighed(choice, site, lets) if site.weighed else self._possible(site)
        ways: dict[str, list[Draws]] = {}
        options = []
        for option, draw in draws.items():
            (made,) = self._each_of([choice.alternatives[option].body], lets)
            if isinstance(made, str):
                ways.setdefault(made, []).append((draw,))
            else:
                options.append(Move(made, DONE, (draw,)))
        if not options:
            return parts.Words(ways)
        return parts.Either(site, [*options, Move(parts.Words(ways), DONE)] if ways else options)

    def _weighed(self, choice: ir.Choice, site: Site, lets: Lets) -> dict[int, Draw]:
        """The draws of a choice whose guards and weights depend on no earlier choice."""
        blank = tuple(evolve(a, body=ir.Sequence(())) for a in choice.alternatives)
        bare = ir.Choice(choice.origin, blank)
        whole = _with_lets(bare, *share_out(undrawn(lets), [bare]))
        piece = None if free_in(whole) else piece_of(self.program, whole, site.at)
        if piece and piece.coordinates:
            factors = Factors(partial(_factors_at, piece, site), piece.coordinates)
            return {i: Computed(site.offset + i, factors) for i in self._possible(site)}
        if not (ways := piece and outcomes_of(piece)):
            constant = self.program.grammar.is_constant
            raise self._varying(next(e for e in expressions(choice) if not constant(e)))
        return {draw.option - site.offset: draw for *_, draw in ways[""] if type(draw) is Weighed}

    def _element(self, node: ir.Pick | ir.Between) -> Part:
        if site := self.program.site_of.get(node.origin):
            ways: dict[str, list[Draws]] = {}
            for option, draw in self._possible(site).items():
                ways.setdefault(site.options[option], []).append((draw,))
            return parts.Words(ways)
        if isinstance(node, ir.Pick):
            self._constant(node.options)
            return parts.Words({})
        outcomes = values.outcomes(self._constant(node.low), self._constant(node.high))
        return parts.Integers(outcomes[0], outcomes[-1])

    def _repeat(self, repeat: ir.Repeat, lets: Lets) -> Part:
        site, counts = self._counts(repeat.count, lets)
        if not counts or max(counts) > limits.LEARNT_RANGE:
            raise _Outside(f"it repeats over {limits.LEARNT_RANGE:,} times", repeat.at, _APART)
        nodes = [repeat.item, repeat.separator or ir.Text("")]
        return parts.Repeat(site, counts, max(counts), *self._each_of(nodes, undrawn(lets)))

    def _counts(
        self, count: ir.Between | ir.Constant | ir.Compute, lets: Lets
    ) -> tuple[Site | None, dict[int, list[Draws]]]:
        if isinstance(count, ir.Compute) and (seeded := self._seeded_counts(count, lets)):
            return None, seeded
        if not isinstance(count, ir.Between):
            turns = (
                self._constant(count.expression) if isinstance(count, ir.Compute) else count.value
            )
            return None, {len(values.times(turns)): [()]}
        if not (site := self.program.site_of.get(count.origin)):
            self._element(count)  # Says so if its ends vary; if not, they are far apart.
            return None, {}
        turns_of = self.program.elements[site]
        return site, {turns_of[option]: [(draw,)] for option, draw in self._possible(site).items()}

    def _seeded_counts(self, count: ir.Compute, lets: Lets) -> dict[int, list[Draws]]:
        whole = _with_lets(count, *share_out(undrawn(lets), [count]))
        text = None if free_in(whole) else self._by_running(whole)
        if not isinstance(text, SeedText) or any(text.skipped()):
            return {}
        return {int(n): [(within,) for within in text.ways(n)] for n in text.listed if n.isdigit()}


def _factors_at(choice: Piece, site: Site, seeds: Sequence[float]) -> Sequence[float]:
    """Where the spec fails, as on a negative weight, it makes no text."""
    example = choice.at(seeds)
    last = example.trace[-1] if example else None
    return last.factors if isinstance(last, Weighed) else [0.0] * site.size


def _with_lets(node: ir.Node, lets: Lets) -> ir.Sequence:
    """All that decides a node's text."""
    steps = node.steps if isinstance(node, ir.Sequence) else (node,)
    return ir.Sequence((*map(ir.Let, lets), *steps))


def _row(items: Sequence[Part | str], is_spaced: bool) -> Part | str:
    return parts.Row(items, is_spaced) if len(items) > 1 else items[0] if items else ""


def _as_part(made: Part | str) -> Part:
    return parts.Words({made: [()]}) if isinstance(made, str) else made
