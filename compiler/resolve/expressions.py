"""Resolves an expression's names, and writes it as Python code.

The code names only what the compiler put in its namespace, and users' text enters it only
through `repr`, so a spec cannot reach Python's attributes or built-ins.
"""

import inspect
import re
from collections.abc import Callable
from functools import cache
from typing import assert_never

from attrs import define, field

from genc.compiler import ir
from genc.compiler.resolve.operators import is_literal, key_code, operation_code
from genc.compiler.resolve.scopes import Scope, check_order, match_arguments, required_arguments
from genc.compiler.support.builtins import BUILTINS, WORDED
from genc.compiler.support.meter import Meter, with_meter
from genc.dsl import syntax
from genc.dsl.builder import dotted_name
from genc.dsl.diagnostics import error
from genc.dsl.source import Location

ITEM_BUILTINS = ("between", "pick")
# These depend on where the spec is or on its task, so the namespace supplies them.
_LINKED = {"lines": "path", "rows": "path", "values": "label"}
BUILTIN_NAMES = (*BUILTINS, *_LINKED, "real", "true", "false", "none")
_TAKE_KEY = ("sorted", "min", "max")
_SHORT_SLICE = re.compile(r"(?:None:(\d)|\(-([1-9])\):None):None")
"""Such as `[:5]` and `[-2:]`."""

Draw = Callable[[syntax.Name | syntax.Call], ir.Variable]


def translate(
    expr: syntax.Expr | syntax.Hole, scope: Scope, draw: Draw | None = None
) -> ir.Expression:
    """`draw` binds a draw of a rule that the expression names; without it that is an error."""
    translator = _Translator(scope, scope, draw)
    code = translator.hole(expr) if isinstance(expr, syntax.Hole) else translator.code(expr)
    uses, reads = tuple(translator.uses), tuple(translator.reads)
    return ir.Expression(code, expr.at, uses, reads, translator.is_broken, translator.elements)


def as_draw(expr: syntax.Expr, scope: Scope) -> syntax.Name | syntax.Call | None:
    """The expression as an item, if it is just a rule's name or a call of one."""
    name = expr.callee if isinstance(expr, syntax.Call) else dotted_name(expr)
    if not name or isinstance(scope.peek(name.name.partition(".")[0]), ir.Variable):
        return None
    found = scope.peek(name.name)
    if isinstance(expr, syntax.Call) and not found and name.name in ITEM_BUILTINS:
        return expr
    if isinstance(found, ir.Symbol) and found.kind == "rule":
        return expr if isinstance(expr, syntax.Call) else name
    return None


@define
class _Translator:
    outer: Scope
    scope: Scope
    draw: Draw | None
    uses: dict[ir.Symbol, None] = field(factory=dict)
    reads: dict[ir.Variable, None] = field(factory=dict)
    is_broken: bool = False
    elements: int = 0

    def code(self, expr: syntax.Expr) -> str:
        with self.scope.grammar.reporting():
            return self._code(expr)
        return self._broken()

    def hole(self, hole: syntax.Hole) -> str:
        if not hole.format:
            return self.code(hole.value)
        return self._at(hole.at, f"formatted({self.code(hole.value)}, {self.code(hole.format)})")

    def _code(self, expr: syntax.Expr) -> str:
        if draw := as_draw(expr, self.scope):
            return self._read(self._drawn(draw))
        match expr:
            case syntax.Literal():
                return repr(expr.value)
            case syntax.Template():
                return self._template(expr)
            case syntax.Name():
                return self._name(expr)
            case syntax.Call():
                return self._at(expr.at, self._call(expr))
            case syntax.ListOf(elements=elements):
                return self._container(f"[{self._listed(elements)}]", len(elements))
            case syntax.TupleOf(elements=elements):
                return self._container(f"({self._listed(elements)})", len(elements))
            case syntax.Record():
                return self._record(expr)
            case syntax.Unary(operator="-", operand=syntax.Literal(value=int() | float() as n)):
                return f"({-n!r})"
            case syntax.Unary():
                return self._at(expr.at, f"{expr.operator} {self.code(expr.operand)}")
            case syntax.Operation():
                return self._at(expr.at, operation_code(expr, list(map(self.code, expr.operands))))
            case syntax.Conditional():
                then, condition = self.code(expr.then), self.code(expr.condition)
                return f"({then} if {condition} else {self.code(expr.otherwise)})"
            case syntax.Field():
                return self._field(expr)
            case syntax.Index():
                owner, key = self._owner(expr.owner), self.code(expr.index)
                return self._at(expr.at, f"{owner}[{key_code(expr.index, key)}]")
            case syntax.Slice():
                return self._at(expr.at, self._slice(expr))
            case syntax.Comprehension():
                return self._comprehension(expr)
        assert_never(expr)

    def _at(self, at: Location, code: str) -> str:
        return f"({self.scope.grammar.mark(at)}{code})"

    def _broken(self) -> str:
        self.is_broken = True
        return "None"

    def _listed(self, exprs: tuple[syntax.Expr, ...]) -> str:
        return "".join(f"{self.code(expr)}, " for expr in exprs)

    def _container(self, code: str, length: int) -> str:
        self.elements += length
        return code

    def _record(self, record: syntax.Record) -> str:
        fields: dict[str | int, str] = {}
        for entry in record.entries:
            if entry.key in fields:
                message = f"this record has the key `{entry.key}` twice"
                raise error("duplicate-name", message, entry.at, "remove one")
            fields[entry.key] = f"{entry.key!r}: {self.code(entry.value)}"
        return self._container(f"{{{', '.join(fields.values())}}}", len(fields))

    def _template(self, template: syntax.Template) -> str:
        if is_literal(template):
            return repr("".join(map(str, template.parts)))
        parts = (repr(p) if isinstance(p, str) else f"({self.hole(p)},)" for p in template.parts)
        return self._at(template.at, f"template({', '.join(parts)})")

    def _field(self, expr: syntax.Field) -> str:
        name = dotted_name(expr)
        if name and not isinstance(
            self.scope.peek(head := name.name.partition(".")[0]), ir.Variable
        ):
            if self.scope.peek(name.name):
                return self._name(name)
            is_alias = any(known.startswith(f"{head}.") for known in self.scope.module.names)
            if is_alias and isinstance(expr.owner, syntax.Name) and not self.scope.peek(head):
                return self._name(name)
        return self._at(expr.at, f"{self._owner(expr.owner)}[{expr.name!r}]")

    def _slice(self, expr: syntax.Slice) -> str:
        owner = self._owner(expr.owner)
        ends = (expr.start, expr.stop, expr.step)
        start, stop, step = (self.code(end) if end else "None" for end in ends)
        if short := _SHORT_SLICE.fullmatch(f"{start}:{stop}:{step}"):
            self.elements += int(short[1] or short[2])
            return f"{owner}[{start}:{stop}]"
        return f"sliced({owner}, {start}, {stop}, {step})"

    def _owner(self, expr: syntax.Expr) -> str:
        """A literal is hidden from Python, which would warn of a lookup that must fail."""
        code = self.code(expr)
        is_plain = isinstance(expr, syntax.Name | syntax.Field | syntax.Index | syntax.Call)
        return code if is_plain and code != "None" else f"({code} if type else None)"

    def _comprehension(self, expr: syntax.Comprehension) -> str:
        around, loops = self.scope, []
        for loop in expr.loops:
            iterable = self.code(loop.iterable)
            self.scope, before = self.scope.inner(), self.elements
            target = self.scope.bind_target(loop.target)
            tests = "".join(f" if {self.code(condition)}" for condition in loop.conditions)
            loops.append((target, iterable, tests, before))
        element = self.code(expr.element)
        self.scope = around
        clauses = [
            f" for {target} in each({iterable}, {1 + self.elements - before}){tests}"
            for target, iterable, tests, before in loops
        ]
        [(target, iterable, tests, before), *inner] = loops
        is_written = isinstance(expr.loops[0].iterable, syntax.ListOf)
        if is_written and not inner and self.elements == before:
            clauses = [f" for {target} in {iterable}{tests}"]  # The list has paid for the turns.
        code = f"[{element}{''.join(clauses)}]"
        # One loop has paid for its list, which is no longer than the one that it went through.
        return self._at(expr.at, f"made({code})" if inner else code)

    def _name(self, name: syntax.Name) -> str:
        found = self.scope.find(name)
        if isinstance(found, ir.Variable):
            if self.outer.peek(name.name) is found:
                self.reads[found] = None
            return found.code
        if found and found.kind in ("constant", "seed"):
            return self._use(found)
        if not found and name.name == "real":
            return self._at(name.at, "real()")
        if found or name.name in BUILTINS or name.name in _LINKED:
            message = f"`{name.name}` is a function, and no value has that name here"
            raise error("not-a-value", message, name.at, f"call it: `{name.name}(...)`")
        self.scope.report_unknown(name, "name", BUILTIN_NAMES)
        return self._broken()

    def _read(self, variable: ir.Variable) -> str:
        self.reads[variable] = None
        return variable.code

    def _use(self, symbol: ir.Symbol) -> str:
        self.uses[symbol] = None
        return symbol.code

    def _drawn(self, item: syntax.Name | syntax.Call) -> ir.Variable:
        name = item.callee if isinstance(item, syntax.Call) else item
        has_arguments = isinstance(item, syntax.Call) and item.arguments
        if self.draw and has_arguments and self.scope is not self.outer:
            self.scope.find(name)
            message = f"`{name.name}` is drawn once, before the comprehension around it runs"
            fix = f"draw it for each element with `for x in xs {item.at.text}`"
            raise error("rule-in-expression", message, item.at, fix)
        if self.draw:
            return self.draw(item)
        self.scope.find(name)
        message = f"`{name.name}` makes a random draw, which an expression cannot do"
        fix = f"draw it first, in a rule: `let x ~ {item.at.text}`; then use `x`"
        raise error("rule-in-expression", message, item.at, fix)

    def _call(self, call: syntax.Call) -> str:
        name, found = call.callee.name, self.scope.find(call.callee)
        if isinstance(found, ir.Symbol) and found.kind == "function":
            matched = match_arguments(call, self.scope.grammar.signatures[found])
            codes = (self._use(a) if isinstance(a, ir.Symbol) else self.code(a) for a in matched)
            return f"{self._use(found)}({', '.join(codes)})"
        if isinstance(found, ir.Symbol) and found.kind == "helper":
            return f"{self._use(found)}({self._arguments(call)})"
        if found:
            fix = "put a space before the `(`, or remove it"
            raise error("not-callable", f"`{name}` is a value, not a function", call.callee.at, fix)
        if name in _LINKED:
            [argument] = required_arguments(call, _LINKED[name])
            folder = "" if name == "values" else f", {str(self.scope.module.folder)!r}"
            return f"{name}(measured({self.code(argument)}){folder})"
        if name in BUILTINS:
            return self._builtin(call)
        return self._unknown_function(call)

    def _builtin(self, call: syntax.Call) -> str:
        name = call.callee.name
        if name in WORDED:
            [argument] = required_arguments(call, "x")
            return f"b_{name}({self._worded(argument)})"
        try:
            keywords = {argument.keyword: 0 for argument in call.arguments if argument.keyword}
            _signature(name).bind(*(0 for a in call.arguments if not a.keyword), **keywords)
        except TypeError as problem:
            names = (p.name for p in _signature(name).parameters.values())
            fix = f"call it as `{name}({', '.join(names)})`"
            raise error("wrong-arguments", f"`{name}`: {problem}", call.at, fix) from None
        return f"b_{name}({self._arguments(call)})"

    def _worded(self, expr: syntax.Expr) -> str:
        """The value of an argument, and its text and spans where it has its own."""
        if draw := as_draw(expr, self.scope):
            variable = self._drawn(draw)
            code = self._read(variable)
        else:
            code = self.code(expr)
            found = self.scope.peek(expr.name) if isinstance(expr, syntax.Name) else None
            if not (isinstance(found, ir.Variable) and found.has_text):
                return code
            variable = found
        variable.wording_used = True
        return f"{code}, {variable.wording}"

    def _arguments(self, call: syntax.Call) -> str:
        check_order(call)
        codes = []
        for argument in call.arguments:
            is_key = argument.keyword == "key" and call.callee.name in _TAKE_KEY
            code = self._function(argument.value) if is_key else self.code(argument.value)
            codes.append(f"**{{{argument.keyword!r}: {code}}}" if argument.keyword else code)
        return ", ".join(codes)

    def _function(self, expr: syntax.Expr) -> str:
        """The `key` of `sorted`, `min` or `max`: the one place where a function is a value."""
        if not (name := dotted_name(expr)):
            raise error("wrong-arguments", "`key` takes a function's name", expr.at, "use `def`")
        around, element = self.scope, syntax.Name(expr.at, "the element")
        self.scope = around.inner()
        parameter = self.scope.bind(element).code
        body = self.code(syntax.Call(expr.at, name, (syntax.Argument(expr.at, None, element),)))
        self.scope = around
        return f"(lambda {parameter}: measured({body}))"

    def _unknown_function(self, call: syntax.Call) -> str:
        owner, _, method = call.callee.name.rpartition(".")
        if owner and self.scope.peek(owner.partition(".")[0]):
            self.scope.find(syntax.Name(call.callee.at, owner))
            fix = f"write `{method}({owner}, ...)`" if method in BUILTINS else "use a function"
            raise error("no-methods", "values have no methods", call.callee.at, fix)
        self.scope.report_unknown(call.callee, "function", BUILTIN_NAMES)
        self._listed(tuple(argument.value for argument in call.arguments))
        return self._broken()


@cache
def _signature(name: str) -> inspect.Signature:
    return inspect.signature(with_meter(BUILTINS[name], Meter()))
