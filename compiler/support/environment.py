"""The namespace that emitted code runs in, and the constants computed there."""

import re
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from genc.compiler import ir
from genc.compiler.example import Example
from genc.compiler.grammar import Grammar
from genc.compiler.loader import UnavailableError
from genc.compiler.support import spans, values
from genc.compiler.support.builtins import BUILTINS
from genc.compiler.support.tracebacks import explain_failure
from genc.dsl import limits, spacing
from genc.dsl.diagnostics import GencError, error
from genc.dsl.graphs import components
from genc.dsl.source import Location

Real = Callable[[], Sequence[Example]]

_FROM_VALUES = """add each exhausted field formatted index label measured meter modulo multiply
    options outcomes power reserve_text searched show sliced spend template times weight""".split()
_SUPPORT: dict[str, Any] = {
    "__builtins__": {},
    **{name: getattr(values, name) for name in _FROM_VALUES},
    **{name: getattr(spacing, name) for name in ("gap", "join")},
    **{name: getattr(spans, name) for name in ("fill", "join_spanned", "shift")},
    **{f"b_{name}": function for name, function in BUILTINS.items()},
}
_MARK = re.compile(r"#(\d+)$")


class Environment:
    def __init__(self, grammar: Grammar, real: Real) -> None:
        self.grammar = grammar
        self.names = _SUPPORT | _linked_builtins(grammar, cache(real))
        self._functions: dict[str, CodeType] = {}
        self._sources: dict[str, str] = {}
        self._failures: dict[ir.Symbol, Exception] = {}

    def fork(self) -> "Environment":
        """The same constants in a namespace of its own, where seeds can take other values."""
        forked = copy(self)
        forked.names = dict(self.names)
        for name, code in self._functions.items():
            forked.names[name] = eval(code, forked.names)
        return forked

    def value(self, expression: ir.Expression, check: Callable[[Any], Any] | None = None) -> Any:
        """A constant expression's value, passed through `check`, whose errors get its place."""
        if expression.is_broken:
            raise UnavailableError
        self.define(expression.uses)
        if expression.code.isdigit():
            value = int(expression.code)
        else:
            value = self._evaluate(self.compile(expression.code, "eval", expression.at), expression)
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

    def compile(self, source: str, mode: str, at: Location) -> CodeType:
        filename = f"<genc {len(self._sources)}>"
        self._sources[filename] = source
        try:
            code: CodeType = compile(source, filename, mode)
        except (SyntaxError, RecursionError, MemoryError) as refusal:
            place = self.place(filename, getattr(refusal, "lineno", None) or 0) or at
            fix = "move the inner part to a definition of its own"
            raise error("too-nested", "this is nested too deeply to compile", place, fix) from None
        return code

    def place(self, filename: str, line: int) -> Location | None:
        """Where in the spec a line of emitted code comes from."""
        earlier = self._sources.get(filename, "").split("\n")[: max(line - 1, 0)]
        mark = next(filter(None, map(_MARK.search, reversed(earlier))), None)
        return self.grammar.places[int(mark[1])] if mark else None

    def failure(self, exception: Exception, at: Location) -> GencError:
        """An exception from emitted code, told in the spec's terms."""
        return GencError(explain_failure(exception, at, self.grammar, self.place))

    def _definition(self, symbol: ir.Symbol) -> Any:
        modules = self.grammar.modules
        if symbol.kind == "helper":
            return modules.loader.helper(modules.helpers[symbol], symbol.name)
        expression = self.grammar.values[symbol]
        if expression.is_broken:
            raise UnavailableError
        code = self.compile(expression.code, "eval", expression.at)
        if symbol.kind == "function":
            self._functions[symbol.code] = code
        return self._evaluate(code, expression)

    def _evaluate(self, code: CodeType, expression: ir.Expression) -> Any:
        values.meter.left = limits.STEPS
        try:
            return eval(code, self.names)
        except UnavailableError:
            raise
        except Exception as exception:
            if isinstance(exception, NameError) and self.grammar.has_errors:
                raise UnavailableError from None  # A circular constant, reported as one.
            raise self.failure(exception, expression.at) from None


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
