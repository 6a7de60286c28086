"""Lowers a rule: resolves its names, checks its calls and names its sites."""

from typing import assert_never

from attrs import define, field

from genc.compiler import ir
from genc.compiler.resolve.expressions import ITEM_BUILTINS, as_draw, translate
from genc.compiler.resolve.scopes import Scope, match_arguments, required_arguments
from genc.compiler.resolve.site_names import SiteNames, Written
from genc.compiler.sites import SiteKind
from genc.compiler.support.builtins import BUILTINS
from genc.dsl import syntax
from genc.dsl.diagnostics import GencError, error

_NOTHING = ir.Sequence((), ir.Constant(None))


def lower_rule(symbol: ir.Symbol, rule: syntax.Rule, scope: Scope) -> ir.Rule:
    parameters = tuple(scope.bind(parameter.name, has_text=True) for parameter in rule.parameters)
    by = tuple(dict.fromkeys(filter(None, (_seed(name, scope) for name in rule.by))))
    lowering = _Lowering(SiteNames(scope.module.prefix + symbol.name, rule.body), rule.fixed, by)
    body = lowering.item(rule.body, scope)
    uses = (*by, *lowering.uses)
    return ir.Rule(symbol, parameters, body, tuple(lowering.callees), uses)


def _seed(name: syntax.Name, scope: Scope) -> ir.Symbol | None:
    found = scope.find(name)
    if isinstance(found, ir.Symbol) and found.kind == "seed":
        return found
    if found:
        message = f"`by` takes a seed, and `{name.name}` is not one"
        scope.grammar.report("not-a-seed", message, name.at, "define one: `seed style ~ normal(2)`")
    else:
        scope.report_unknown(name, "seed", ())
    return None


@define
class _Lowering:
    names: SiteNames
    fixed: bool
    by: tuple[ir.Symbol, ...]
    callees: dict[ir.Symbol, None] = field(factory=dict)
    uses: dict[ir.Symbol, None] = field(factory=dict)

    def item(self, item: syntax.Item, scope: Scope) -> ir.Node:
        match item:
            case syntax.Template():
                return self._template(item, scope)
            case syntax.Name():
                return self._named(syntax.Call(item.at, item, ()), scope, is_bare=True)
            case syntax.Call():
                return self._named(item, scope, is_bare=False)
            case syntax.Bind():
                return self._bind(item.name, self.item(item.item, scope), scope)
            case syntax.Choice():
                return self._choice(item, scope)
            case syntax.Maybe():
                origin = self._origin("optional", item)
                present = ir.Sequence((self.item(item.item, scope),))
                return ir.Choice(
                    origin, tuple(ir.Alternative(b, item.at) for b in (_NOTHING, present))
                )
            case syntax.Repeat():
                count, repeated = self._count(item, scope), self.item(item.item, scope)
                return ir.Repeat(count, repeated, self._separator(item, scope), item.at)
            case syntax.Each():
                return self._each(item, scope)
            case syntax.Labelled():
                return ir.Labelled(self.item(item.item, scope), self._label(item.label, scope))
            case syntax.Glue():
                return ir.Glue(tuple(self.item(part, scope) for part in item.items))
            case syntax.Shuffle():
                inner = scope.inner()
                return ir.Shuffle(tuple(self.item(part, inner) for part in item.items))
        assert_never(item)

    def _origin(self, kind: SiteKind, site: Written) -> ir.Origin:
        name, position = self.names.name(kind, site), self.names.position(kind)
        return ir.Origin(name, position, kind, site.at, self.fixed, self.by)

    def _expression(self, expr: syntax.Expr, scope: Scope) -> ir.Expression:
        return self._noted(translate(expr, scope))

    def _noted(self, expression: ir.Expression) -> ir.Expression:
        self.uses |= dict.fromkeys(expression.uses)
        return expression

    def _bind(
        self, name: syntax.Name, item: ir.Node, scope: Scope, has_text: bool = True
    ) -> ir.Bind:
        variable = scope.bind(name, has_text)
        scope.grammar.variables.append(variable)
        return ir.Bind(variable, item)

    def _choice(self, choice: syntax.Choice, scope: Scope) -> ir.Node:
        first, *others = choice.alternatives
        if not (others or first.weight or first.guard):
            return self._sequence(first, scope.inner())
        origin = self._origin("choice", choice)
        return ir.Choice(origin, tuple(self._alternative(a, scope) for a in choice.alternatives))

    def _alternative(self, written: syntax.Alternative, scope: Scope) -> ir.Alternative:
        weight = self._expression(written.weight, scope) if written.weight else None
        guard = self._expression(written.guard, scope) if written.guard else None
        body = self._sequence(written, scope.inner())
        return ir.Alternative(body, written.at, weight, guard, written.is_else)

    def _sequence(self, alternative: syntax.Alternative, scope: Scope) -> ir.Sequence:
        steps: list[ir.Part] = []
        for step in alternative.steps:
            if isinstance(step, syntax.Let):
                steps += [self._let(binding, scope) for binding in step.bindings]
            elif isinstance(step, syntax.Where):
                steps.append(ir.Where(self._expression(step.condition, scope)))
            else:
                steps.append(self.item(step, scope))
        value = self._value(alternative.value, scope) if alternative.value else None
        return ir.Sequence(tuple(steps), value)

    def _let(self, binding: syntax.Draw | syntax.Assign, scope: Scope) -> ir.Let:
        if isinstance(binding, syntax.Draw):
            return ir.Let(self._bind(binding.name, self.item(binding.item, scope), scope))
        value = self._value(binding.value, scope)
        return ir.Let(self._bind(binding.name, value, scope, has_text=False))

    def _value(self, expr: syntax.Expr, scope: Scope) -> ir.Node:
        """An expression as a node. The simplest get nodes that the emitter can see through."""
        match expr:
            case syntax.Literal():
                return ir.Constant(expr.value)
            case syntax.Name() if variable := _variable(expr, scope):
                return ir.Echo(variable, value_only=True)
            case syntax.Template():
                parts = (self._value_part(part, scope) for part in expr.parts)
                return _template(tuple(parts))
        return ir.Compute(self._expression(expr, scope))

    def _value_part(self, part: str | syntax.Hole, scope: Scope) -> ir.Node:
        if isinstance(part, str):
            return ir.Text(part)
        if part.format or isinstance(part.value, syntax.Template):
            return ir.Compute(self._noted(translate(part, scope)))
        return self._value(part.value, scope)

    def _template(self, template: syntax.Template, scope: Scope) -> ir.Node:
        parts = (ir.Text(p) if isinstance(p, str) else self._hole(p, scope) for p in template.parts)
        return _template(tuple(parts))

    def _hole(self, hole: syntax.Hole, scope: Scope) -> ir.Node:
        if not hole.format and (whole := self._carrier(hole.value, scope)):
            return whole
        draws: list[ir.Let] = []
        inner = scope.inner()

        def draw(item: syntax.Name | syntax.Call) -> ir.Variable:
            name = syntax.Name(item.at, f"draw {len(draws) + 1}")
            draws.append(ir.Let(ir.Bind(inner.bind(name, has_text=True), self.item(item, scope))))
            return draws[-1].binding.variable

        computed = ir.Compute(self._noted(translate(hole, inner, draw)))
        return ir.Sequence((*draws, computed)) if draws else computed

    def _carrier(self, expr: syntax.Expr, scope: Scope) -> ir.Node | None:
        """A hole or an argument that is only a name or a rule call, so keeps text and spans."""
        if item := as_draw(expr, scope):
            return self.item(item, scope)
        variable = _variable(expr, scope) if isinstance(expr, syntax.Name) else None
        return ir.Echo(variable) if variable else None

    def _named(self, call: syntax.Call, scope: Scope, is_bare: bool) -> ir.Node:
        found = scope.find(call.callee)
        with scope.grammar.reporting():
            if isinstance(found, ir.Variable) and is_bare:
                return ir.Echo(found)
            if isinstance(found, ir.Symbol) and found.kind == "rule":
                return self._call(found, call, scope)
            if not found and call.callee.name in ITEM_BUILTINS:
                return self._builtin(call, scope)
            if found or scope.peek(call.callee.name.partition(".")[0]):
                raise _not_a_rule(call, found)
            if call.callee.name in BUILTINS and not is_bare:
                raise _not_a_rule(call, found)
            scope.report_unknown(call.callee, "rule", ITEM_BUILTINS)
        return ir.Compute(ir.Expression("None", call.at, is_broken=True))

    def _call(self, rule: ir.Symbol, call: syntax.Call, scope: Scope) -> ir.Call:
        self.callees[rule] = None
        arguments: list[ir.Node] = []
        for given in match_arguments(call, scope.grammar.signatures[rule]):
            if isinstance(given, ir.Symbol):
                arguments.append(
                    ir.Compute(self._noted(ir.Expression(given.code, given.at, (given,))))
                )
            else:
                arguments.append(self._carrier(given, scope) or self._value(given, scope))
        return ir.Call(rule, tuple(arguments), call.at)

    def _builtin(self, call: syntax.Call, scope: Scope) -> ir.Between | ir.Pick:
        if call.callee.name == "pick":
            [options] = required_arguments(call, "list")
            return ir.Pick(self._origin("pick", call), self._expression(options, scope))
        low, high = (self._expression(end, scope) for end in required_arguments(call, "lo", "hi"))
        return ir.Between(self._origin("between", call), low, high)

    def _count(self, repeat: syntax.Repeat, scope: Scope) -> ir.Between | ir.Constant | ir.Compute:
        if not repeat.high and isinstance(repeat.low, syntax.Literal):
            return ir.Constant(repeat.low.value)
        low = self._expression(repeat.low, scope)
        if not repeat.high:
            return ir.Compute(low)
        high = self._expression(repeat.high, scope)
        return ir.Between(self._origin("repeat", repeat), low, high)

    def _each(self, each: syntax.Each, scope: Scope) -> ir.Each:
        elements, inner = self._expression(each.iterable, scope), scope.inner()
        target = inner.bind_target(each.target)
        variables = tuple(inner.variables.values())
        item = self.item(each.item, inner)
        return ir.Each(target, variables, elements, item, self._separator(each, inner))

    def _separator(self, loop: syntax.Repeat | syntax.Each, scope: Scope) -> ir.Node | None:
        return self.item(loop.separator, scope) if loop.separator else None

    def _label(self, label: syntax.Expr, scope: Scope) -> str | ir.Expression:
        match label:
            case syntax.Template(parts=(str(text),)):
                return text
        return self._expression(label, scope)


def _variable(name: syntax.Name, scope: Scope) -> ir.Variable | None:
    if not isinstance(found := scope.peek(name.name), ir.Variable):
        return None
    scope.find(name)
    return found


def _template(parts: tuple[ir.Node, ...]) -> ir.Node:
    if all(isinstance(part, ir.Text) for part in parts):
        return parts[0] if parts else ir.Text("")
    return ir.Template(parts)


def _not_a_rule(call: syntax.Call, found: ir.Variable | ir.Symbol | None) -> GencError:
    name, fix = call.callee.name, f'put it in a hole to emit it: `"{{{call.at.text}}}"`'
    if isinstance(found, ir.Variable):
        fix = "put a space before the `(` to start a group"
        return error(
            "not-a-rule", f"`{name}` is a bound name, so it takes no arguments", call.at, fix
        )
    if found and found.kind == "constant":
        fix += f", or draw from it: `pick({name})`"
    kind = found.kind if found else "field" if "." in name else "function"
    return error("not-a-rule", f"`{name}` is a {kind}, not a rule", call.at, fix)
