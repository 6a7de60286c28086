"""The namespace that emitted code runs in, and the constants computed there."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cache
from pathlib import Path
from types import CodeType, NoneType
from typing import Any

from genc.compiler import ir
from genc.compiler.example import Example
from genc.compiler.grammar import Grammar
from genc.compiler.loader import UnavailableError
from genc.compiler.support import spans, values
from genc.compiler.support.builtins import BUILTINS
from genc.compiler.support.listing import Listing, compile_listing
from genc.compiler.support.meter import Meter, exhausted, with_meter
from genc.compiler.support.tracebacks import explain_failure
from genc.dsl import limits, spacing
from genc.dsl.diagnostics import GencError
from genc.dsl.graphs import components
from genc.dsl.source import Location

Real = Callable[[], Sequence[Example]]

_FROM_VALUES = """add contains each formatted label modulo multiply options outcomes
    power sliced template times weight""".split()
_SUPPORT: dict[str, Callable[..., Any]] = {
    **{name: getattr(values, name) for name in _FROM_VALUES},
    **{name: getattr(spacing, name) for name in ("gap", "join")},
    **{name: getattr(spans, name) for name in ("fill", "join_spanned", "shift")},
    **{f"b_{name}": function for name, function in BUILTINS.items()},
    "show": values.text_of,
}


class Environment:
    def __init__(self, grammar: Grammar, real: Real) -> None:
        self.grammar, self.real = grammar, real
        self.meter = Meter()
        self.names = _support(self.meter) | _linked_builtins(grammar, cache(real))
        self._functions: dict[str, CodeType] = {}
        self._listings: dict[str, Listing] = {}
        self._failures: dict[ir.Symbol, Exception] = {}

    def fork(self) -> "Environment":
        """The same constants in a namespace of its own, with its own meter and values of seeds."""
        forked = copy(self)
        forked.meter = Meter()
        forked.names = self.names | _support(forked.meter)
        forked._listings = dict(self._listings)
        forked._functions = dict(self._functions)
        for name, code in self._functions.items():
            forked.names[name] = eval(code, forked.names)
        return forked

    def run(self, module: Listing, names: Mapping[str, Any]) -> None:
        """Adds `names`, and all that a module of emitted code defines."""
        self._listings[module.code.co_filename] = module
        self.names |= names
        exec(module.code, self.names)

    def value(self, expression: ir.Expression, check: Callable[[Any], Any] | None = None) -> Any:
        """A constant expression's value, passed through `check`, whose errors get its place."""
        if expression.is_broken:
            raise UnavailableError
        self.define(expression.uses)
        if expression.code.isdigit():
            value = int(expression.code)
        else:
            value = self._evaluate(self._compile(expression), expression)
        with values.blaming(expression.at):
            return check(value) if check else value

    def define(self, symbols: Iterable[ir.Symbol]) -> None:
        """Compute these constants, functions and helpers, after all that they use."""

        def undefined(among: Iterable[ir.Symbol]) -> list[ir.Symbol]:
            return [s for s in among if s.code not in self.names and s.kind not in ("rule", "seed")]

        for group in components(undefined(symbols), lambda s: undefined(self.grammar.uses(s))):
            for symbol in group:
                if symbol in self._failures:
                    raise self._failures[symbol]
                try:
                    self.names[symbol.code] = self._definition(symbol)
                except (GencError, UnavailableError) as failure:
                    self._failures[symbol] = failure
                    raise

    def failure(self, exception: Exception, at: Location) -> GencError:
        """An exception from emitted code, told in the spec's terms."""
        return GencError(explain_failure(exception, at, self.grammar, self._listings))

    def _compile(self, expression: ir.Expression) -> CodeType:
        name, places = str(len(self._listings)), self.grammar.places
        listing = compile_listing(expression.code, "eval", name, places, expression.at)
        self._listings[listing.code.co_filename] = listing
        return listing.code

    def _definition(self, symbol: ir.Symbol) -> Any:
        modules = self.grammar.modules
        if symbol.kind == "helper":
            return modules.loader.helper(modules.helpers[symbol], symbol.name)
        expression = self.grammar.values[symbol]
        if expression.is_broken:
            raise UnavailableError
        code = self._compile(expression)
        if symbol.kind == "function":
            self._functions[symbol.code] = code
        return self._evaluate(code, expression)

    def _evaluate(self, code: CodeType, expression: ir.Expression) -> Any:
        self.meter.left = limits.STEPS
        try:
            return eval(code, self.names)
        except UnavailableError:
            raise
        except Exception as exception:
            if isinstance(exception, NameError) and self.grammar.has_errors:
                raise UnavailableError from None  # A circular constant, reported as one.
            raise self.failure(exception, expression.at) from None


def _support(meter: Meter) -> dict[str, Any]:
    return {
        "__builtins__": {},
        **{function.__name__: function for function in (exhausted, int, len, list, str, type)},
        "meter": meter,
        "scalars": frozenset({str, int, float, bool, NoneType}),
        **{name: getattr(meter, name) for name in ("made", "measured", "reserve_text", "spend")},
        **{name: with_meter(function, meter) for name, function in _SUPPORT.items()},
    }


def _linked_builtins(grammar: Grammar, examples: Real) -> dict[str, Callable[..., Any]]:
    """The built-ins that read files and real data. Each reads once."""
    loader = grammar.modules.loader

    @cache
    def lines(path: str, folder: str) -> list[str]:
        text = loader.source(_path(path, folder), None).text
        return [entry for line in text.split("\n") if (entry := line.strip())]

    @cache
    def rows(path: str, folder: str) -> list[dict[str, Any]]:
        return loader.rows(_path(path, folder))

    @cache
    def real() -> list[dict[str, Any]]:
        return [example.record() for example in examples()]

    @cache
    def texts_by_label() -> dict[str, list[str]]:
        texts: dict[str, list[str]] = {}
        for example in examples():
            for span in example.spans:
                texts.setdefault(span.label, []).append(example.text[span.start : span.end])
        return texts

    def span_texts(label: str) -> list[str]:
        return texts_by_label().get(label, [])

    return {"lines": lines, "rows": rows, "real": real, "values": span_texts}


def _path(path: object, folder: str) -> Path:
    if not isinstance(path, str):
        raise values.wrong_type("a path", path)
    return Path(folder, path)
