"""Resolves and lowers every definition of a spec."""

from attrs import evolve

from genc.compiler import ir
from genc.compiler.grammar import Named, SeedDefinition, Signature
from genc.compiler.loader import Loader
from genc.compiler.resolve.builder import GrammarBuilder
from genc.compiler.resolve.expressions import translate
from genc.compiler.resolve.lowering import lower_rule
from genc.compiler.resolve.modules import ModuleReader
from genc.compiler.resolve.scopes import Scope
from genc.dsl import syntax
from genc.dsl.diagnostics import one_of
from genc.dsl.parser import Parsed

_MOST_UNPAID_STEPS = 4
"""A function this small that calls no other counts as part of its caller's step."""

_NORMAL = ("size", "mean", "sd", "cov")


def resolve(parsed: Parsed, loader: Loader) -> GrammarBuilder:
    grammar = GrammarBuilder(ModuleReader(loader))
    grammar.modules.add(parsed)
    definitions = [
        (symbol, definition, Scope(grammar, module))
        for module in grammar.modules.all
        for symbol, definition in module.definitions.items()
    ]
    defaults: dict[ir.Symbol, tuple[syntax.Expr, Scope]] = {}
    for symbol, definition, scope in definitions:
        if isinstance(definition, syntax.Rule | syntax.Def):
            grammar.signatures[symbol] = _signature(definition, scope, defaults)
    for symbol, (default, scope) in defaults.items():
        grammar.values[symbol] = translate(default, scope)
    for symbol, definition, scope in definitions:
        _define(symbol, definition, scope)
    return grammar


def _signature(
    definition: syntax.Rule | syntax.Def,
    scope: Scope,
    defaults: dict[ir.Symbol, tuple[syntax.Expr, Scope]],
) -> Signature:
    """Each default becomes a constant with no name of its own."""
    signature: Signature = {}
    for parameter in definition.parameters:
        name = parameter.name
        signature[name.name] = None
        if parameter.default:
            symbol = ir.Symbol("constant", name.name, scope.grammar.modules.new_code(), name.at)
            signature[name.name], defaults[symbol] = symbol, (parameter.default, scope)
    return signature


def _define(symbol: ir.Symbol, definition: Named, scope: Scope) -> None:
    grammar = scope.grammar
    match definition:
        case syntax.Rule():
            grammar.rules[symbol] = lower_rule(symbol, definition, scope)
        case syntax.Const():
            grammar.values[symbol] = translate(definition.value, scope)
        case syntax.Def():
            parameters = ", ".join(scope.bind(p.name).code for p in definition.parameters)
            body = translate(definition.value, scope)
            calls = any(used.kind != "constant" for used in body.uses)
            pay = f"spend({1 + body.steps}) or " if calls or body.steps > _MOST_UNPAID_STEPS else ""
            code = f"({grammar.mark(symbol.at)}lambda {parameters}: {pay}{body.code})"
            is_broken = body.is_broken or len(scope.variables) < len(definition.parameters)
            grammar.values[symbol] = evolve(body, code=code, reads=(), is_broken=is_broken)
        case syntax.Seed(distribution=distribution):
            name, arguments = scope.module.prefix + symbol.name, _normal(distribution, scope)
            grammar.seeds[symbol] = SeedDefinition(
                name, definition.fixed, arguments, distribution.at
            )


def _normal(call: syntax.Expr, scope: Scope) -> dict[str, ir.Expression]:
    """The arguments of a seed's `normal(...)`, by keyword."""
    usage = "write `normal(2)` for a vector, or `normal(mean=10, sd=4)` for a number"
    if not (isinstance(call, syntax.Call) and call.callee.name == "normal"):
        scope.grammar.report("bad-seed", "a seed is drawn from `normal(...)`", call.at, usage)
        return {}
    arguments: dict[str, ir.Expression] = {}
    for argument in call.arguments:
        keyword = argument.keyword or "size"
        if keyword not in _NORMAL:
            message = f"`normal` has no parameter `{keyword}`"
            scope.grammar.report("wrong-arguments", message, argument.at, one_of(keyword, _NORMAL))
        elif keyword in arguments:
            message = f"this gives the seed's `{keyword}` a second time"
            scope.grammar.report("wrong-arguments", message, argument.at, usage)
        else:
            arguments[keyword] = translate(argument.value, scope)
    return arguments
