"""Writes the Python code for one rule's body: the one statement of what each construct means.

The code draws from iterators that the sampler supplies, `s<offset>` for each site, and from
`below(n)`. A weighed site has an iterator for each set of factors, which yields `Weighed` steps
unless the mode is plain. The code appends to the trace `T` if asked to. `d` is the depth
of the current rule.
"""

from collections.abc import Sequence
from typing import assert_never

from attrs import evolve

from genc.compiler import ir
from genc.compiler.codegen.loops import emit_loop, emit_shuffle
from genc.compiler.codegen.pieces import Piece, Result, Value, literal
from genc.compiler.codegen.tables import Table, tabulate, tabulate_literals
from genc.compiler.codegen.text_analysis import Kind, widest
from genc.compiler.codegen.writer import Function, Writer, stream_name
from genc.compiler.sites import Site
from genc.compiler.support.values import show

_MOST_BITS = 30


class Emitter(Writer):
    _is_inlining = False

    def result(self, node: ir.Node) -> Result:
        self.size += 1
        self.work += 1
        match node:
            case ir.Text():
                return literal(node.text)
            case ir.Constant():
                return literal(show(node.value), Value(repr(node.value), Kind.of(node.value)))
            case ir.Compute():
                return Value(self.compute(node.expression), Kind.ANY)
            case ir.Echo():
                bound = self.bound[node.variable]
                return self._value_only(bound) if node.value_only else bound
            case ir.Template():
                parts = [p.text if isinstance(p, ir.Text) else self.piece(p) for p in node.parts]
                return self.joiner.template(parts)
            case ir.Call():
                return self.call(node)
            case ir.Bind():
                return self._bind(node.variable, self.result(node.item))
            case ir.Sequence():
                return self._sequence(node)
            case ir.Choice():
                return self._choice(node)
            case ir.Between() | ir.Pick():
                return self._element(node)
            case ir.Repeat() | ir.Each():
                return emit_loop(self, node)
            case ir.Labelled():
                piece, label = self.piece(node.item), node.label
                code = repr(label) if isinstance(label, str) else self.compute(label, "label({})")
                return self.joiner.labelled(piece, code)
            case ir.Glue():
                return self.joiner.glue([self.piece(item) for item in node.items])
            case ir.Shuffle():
                return emit_shuffle(self, node)
        assert_never(node)

    def call(self, call: ir.Call) -> Piece:
        arguments = [self._settled(self.result(argument)) for argument in call.arguments]
        match self.unit.callees[call.rule]:
            case Table() as table:
                return self._look_up(table)
            case ir.Rule() as rule:
                return self.inline(rule, arguments)
            case Function(form, work):
                self.is_straight = False
                self.work += work
                passed = [
                    f"{self.pieces.value(a).code}, {self.pieces.wording(a)}" for a in arguments
                ]
                self.mark(call.at)
                return self.pieces.receive(form, f"{call.rule.code}(d + 1, {', '.join(passed)})")

    def inline(self, rule: ir.Rule, arguments: Sequence[Result]) -> Piece:
        self.bound |= zip(rule.parameters, arguments, strict=True)
        was_inlining, self._is_inlining = self._is_inlining, True
        piece = self.piece(rule.body)
        self._is_inlining = was_inlining
        return piece

    def _settled(self, result: Result) -> Result:
        return self.pieces.settled(result) if isinstance(result, Piece) else result

    def _value_only(self, result: Result) -> Result:
        if isinstance(result, Piece) and not result.value:
            return evolve(result, spans=())
        return self.pieces.value(result)

    def _bind(self, variable: ir.Variable, result: Result) -> Result:
        self.bound[variable] = result = self._settled(result)
        if not self._is_inlining:  # An inlined rule has no expression or traceback to read these.
            self.code.add(f"{variable.code} = {self.pieces.value(result).code}")
            if variable.wording_used:
                self.code.add(f"{variable.wording} = {self.pieces.wording(result)}")
        return result

    def _sequence(self, sequence: ir.Sequence) -> Piece:
        if not any(isinstance(step, ir.Where) for step in sequence.steps):
            return self._steps(sequence, "")
        self.is_straight = False
        attempt = self.code.temporary()
        with self.code.block(f"for {attempt} in attempts"):
            piece = self._steps(sequence, attempt)
            self.code.add("break")
        return piece

    def _steps(self, sequence: ir.Sequence, attempt: str) -> Piece:
        items, work_before = [], self.work
        for step in sequence.steps:
            if isinstance(step, ir.Let):
                self.result(step.binding)
            elif isinstance(step, ir.Where):
                holds = self.compute(step.condition)
                self.event(f"'held' if {holds} else 'failed'", step.condition.at)
                self.mark(step.condition.at)
                with self.code.block(f"if not {holds}"):
                    self.code.add(f"reject(meter, {attempt}, {self.work - work_before})")
                    self.code.add("continue")
            else:
                items.append(self.piece(step))
        piece = items[0] if len(items) == 1 else self.joiner.join(items)
        if sequence.value:
            return evolve(piece, value=self.pieces.value(self.result(sequence.value)))
        return piece

    def _draw(self, site: Site, factors: str | None = None) -> str:
        """A name for the index of the option drawn."""
        self.sites.append(site)
        drawn = self.code.assign(f"next({stream_name(site)}{f'[{factors}]' if factors else ''})")
        if self.unit.mode == "plain":
            return drawn
        if factors:
            self.code.add(f"T.append({drawn})")
            return self.code.assign(f"{drawn}.option - {site.offset}")
        self.code.add(f"T.append({site.offset} + {drawn})" if site.offset else f"T.append({drawn})")
        return drawn

    def _look_up(self, table: Table, factors: str | None = None) -> Piece:
        name = self.unit.table_names.setdefault(table, f"r{len(self.unit.table_names)}")
        self.unit.data[name] = table.rows
        return self.pieces.receive(table.form, f"{name}[{self._draw(table.site, factors)}]")

    def _choice(self, choice: ir.Choice) -> Piece:
        site = self.program.site_of[choice.origin]
        factors = self._factors(choice) if site.weighed else None
        if site not in self.unit.tables:
            self.unit.tables[site] = tabulate_literals(choice, site)
        if table := self.unit.tables[site]:
            return self._look_up(table, factors)
        return self._branch(self._draw(site, factors), choice.alternatives)

    def _branch(self, index: str, alternatives: Sequence[ir.Alternative]) -> Piece:
        names = [self.code.temporary() for _ in range(3)]
        in_use, work_before = self.code.temporaries, self.work
        branches, most_work = [], 0
        for alternative in alternatives:
            self.code.temporaries, self.work = in_use, work_before
            with self.code.aside() as lines:
                branches.append((lines, self.pieces.settled(self.piece(alternative.body))))
            most_work = max(most_work, self.work)
        form = widest(piece.form for _, piece in branches)
        for lines, piece in branches:
            with self.code.aside(lines):
                self.pieces.store(names, self.pieces.pack(piece, form))
        self.code.switch(index, [lines for lines, _ in branches])
        self.code.temporaries, self.work = in_use, most_work
        return self.pieces.unpack(form, names)

    def _factors(self, choice: ir.Choice) -> str:
        """A name for what guards and computed weights multiply each alternative's odds by.

        Guards alone give an integer, with a bit for each alternative that is left.
        """
        self.computes, self.is_straight = True, False
        alternatives, is_constant = choice.alternatives, self.program.grammar.is_constant
        self.work += len(alternatives)
        holds = {a: self.compute(a.guard) for a in alternatives if a.guard}
        if otherwise := [a for a in alternatives if a.is_else]:
            any_holds = " or ".join(holds.values()) or "False"
            holds |= dict.fromkeys(otherwise, self.code.assign(f"not ({any_holds})"))
        computed = {
            a: f"({self.unit.mark(a.weight.at)}weight({a.weight.code}))"
            for a in alternatives
            if a.weight and not is_constant(a.weight)
        }
        if computed or len(alternatives) > _MOST_BITS:
            factors = [(computed.get(a, "1.0"), holds.get(a)) for a in alternatives]
            terms = (f"{factor} if {test} else 0.0" if test else factor for factor, test in factors)
            name = self.code.assign(f"({', '.join(terms)},)")
        else:
            bits = {alternative: 1 << i for i, alternative in enumerate(alternatives)}
            always = sum(bit for alternative, bit in bits.items() if alternative not in holds)
            guarded = [f"({bits[a]} if {test} else 0)" for a, test in holds.items()]
            name = self.code.assign(" + ".join(guarded + [str(always)] * bool(always)))
        self.mark(choice.origin.at)
        return name

    def _element(self, node: ir.Between | ir.Pick) -> Result:
        if site := self.program.site_of.get(node.origin):
            table = self.unit.tables.get(site)
            self.unit.tables[site] = table = table or tabulate(
                site, site.options, self.program.elements[site]
            )
            return self._look_up(table)
        self.is_straight = False
        if isinstance(node, ir.Pick):
            options = self.compute(node.options)
            self.mark(node.options.at)
            self.code.add(f"if type({options}) is not list or not {options}: options({options})")
            return Value(self.code.assign(f"{options}[{self._below(f'len({options})')}]"), Kind.ANY)
        low, high = self.compute(node.low), self.compute(node.high)
        self.mark(node.origin.at)
        are_whole = f"type({low}) is type({high}) is int"
        self.code.add(f"if not ({are_whole} and {low} <= {high}): outcomes({low}, {high})")
        return Value(
            self.code.assign(f"{low} + {self._below(f'{high} - {low} + 1')}"), Kind.INTEGER
        )

    def _below(self, count: str) -> str:
        """A name for a uniform draw that is no site."""
        choice = self.code.assign(f"below({count})")
        if self.unit.mode != "plain":
            self.code.add(f"T.append(Uniform({choice}, {count}))")
        return choice
