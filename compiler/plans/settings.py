"""The value of one entry, as the type that its plan asks for."""

import re
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec

from genc.compiler import ir
from genc.compiler.loader import UnavailableError
from genc.compiler.plans.blocks import translate_once
from genc.compiler.plans.entries import DataFile, Dataset, Helper, Sampled
from genc.compiler.resolve.builder import GrammarBuilder
from genc.compiler.resolve.scopes import Scope, required_arguments
from genc.compiler.support.environment import Environment
from genc.compiler.support.values import brief
from genc.dsl import limits, syntax
from genc.dsl.builder import dotted_name
from genc.dsl.diagnostics import GencError, error, one_of
from genc.dsl.source import Location

_SampleSize = Annotated[int, msgspec.Meta(ge=1, le=limits.ELEMENTS)]
_TYPE_WORDS = {
    "array": "a list",
    "bool": "`true` or `false`",
    "float": "a number",
    "int": "a whole number",
    "str": "a string",
}


class Settings:
    def __init__(self, grammar: GrammarBuilder) -> None:
        self._grammar = grammar
        self._environment = Environment(grammar.view(), _no_real_data)

    def read(self, key: str, expr: syntax.Expr, annotation: Any) -> Any:
        accepted = get_args(annotation)
        match expr:
            case syntax.Literal(value=None) if type(None) in accepted:
                return None
            case syntax.Call(callee=syntax.Name(name="sample")) if Sampled in accepted:
                return self._sampled(expr)
            case syntax.Call(callee=syntax.Name(name="dataset")) if DataFile in accepted:
                message = "a dataset brings its own train, dev and test"
                raise error("wrong-type", message, expr.at, f"write `data = {expr.at.text}`")
        if Helper in accepted:
            return self._helper(expr)
        if Dataset in accepted:
            return self._dataset(expr)
        return self.convert(key, self.value(expr), annotation, expr.at)

    def value(self, expr: syntax.Expr) -> Any:
        return self._environment.value(translate_once(expr, self._grammar))

    def convert(self, key: str, value: Any, annotation: Any, at: Location) -> Any:
        if value is None and type(None) in get_args(annotation):
            return None
        if DataFile in get_args(annotation):
            main = self._grammar.main
            names = value if isinstance(value, list) and value else [value]
            paths = tuple(main.folder / self.convert(key, name, str, at) for name in names)
            return DataFile(paths, main.file.source.base)
        try:
            return msgspec.convert(value, annotation)
        except msgspec.ValidationError as problem:
            raise _refusal(key, value, annotation, str(problem), at) from None

    def _symbol(self, expr: syntax.Expr, kind: str, fix: str) -> tuple[str, ir.Symbol]:
        scope, name = Scope(self._grammar, self._grammar.main), dotted_name(expr)
        found = scope.find(name) if name else None
        if name and not found:
            scope.report_unknown(name, kind, ())
            raise UnavailableError
        if not (name and isinstance(found, ir.Symbol) and found.kind == kind):
            raise error("bad-entry", f"expected the name of a {kind}", expr.at, fix)
        return name.name, found

    def _helper(self, expr: syntax.Expr) -> Helper:
        _, symbol = self._symbol(expr, "helper", "name a function of a `use python` module")
        modules = self._grammar.modules
        return Helper(modules.loader.identity(modules.helpers[symbol]), symbol.name)

    def _sampled(self, call: syntax.Call) -> Sampled:
        rule, count = required_arguments(call, "rule", "n")
        name, symbol = self._symbol(rule, "rule", "write `sample(rule, 100)`")
        self._grammar.sampled.append(symbol)
        if self._grammar.signatures[symbol]:
            message = f"`{name}` has parameters, so it cannot be sampled"
            raise error("wrong-arguments", message, rule.at, "call it from a rule that has none")
        return Sampled(name, self.read("n", count, _SampleSize))

    def _dataset(self, expr: syntax.Expr) -> Dataset:
        if isinstance(expr, syntax.Call) and expr.callee.name == "dataset" and expr.arguments:
            first, *rest = expr.arguments
            options = {option.keyword: option.value for option in rest if option.keyword}
            if len(options) == len(rest):
                name = self.read("dataset", first.value, str)
                return Dataset(name, {key: self.value(value) for key, value in options.items()})
        fix = 'write `data = dataset("snips")`, or give files as `train = "train.jsonl"`'
        raise error("bad-entry", "`data` names a public benchmark", expr.at, fix)


def _refusal(key: str, value: Any, annotation: Any, problem: str, at: Location) -> GencError:
    if words := _allowed_words(annotation):
        fix = one_of(str(value), words)
    else:
        wanted = re.split(", got| - at ", problem.removeprefix("Expected "))[0]
        fix = "make it " + re.sub(r"`(\w+)[^`]*`", lambda m: _TYPE_WORDS.get(m[1], m[0]), wanted)
    return error("bad-entry", f"`{key}` cannot be {brief(value)}", at, fix)


def _allowed_words(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(word for inner in get_args(annotation) for word in _allowed_words(inner))


def _no_real_data() -> list[Any]:
    message = "the experiment says which data is real, so it cannot use `real` or `values`"
    raise error("real-in-plan", message, fix="use them in rules only")
