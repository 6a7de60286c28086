"""What a definition looks like, and what a rule makes."""

import json
import re

from genc.compiler.example import Example
from genc.compiler.ir import Symbol
from genc.compiler.loader import UnavailableError
from genc.dsl.diagnostics import GencError
from genc.dsl.source import Location
from genc.lsp.names import Names
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import link_program

_SAMPLES, _DRAWS = 5, 20
_LINES, _WIDTH = 12, 200


def describe(names: Names, definition: Location) -> str | None:
    """Markdown."""
    symbol = next((symbol for symbol in names.definitions if symbol.at == definition), None)
    if not symbol:
        return None
    written = _fenced(_with_comments(names.definitions[symbol].at), "gen")
    return written + _samples(names, symbol) if symbol.kind == "rule" else written


def _with_comments(at: Location) -> list[str]:
    first = at.line - 1
    while first and at.source.lines[first - 1].startswith("#"):
        first -= 1
    return [*at.source.lines[first : at.line - 1], *at.text.split("\n")]


def _samples(names: Names, symbol: Symbol) -> str:
    visible = (name for name, found in names.grammar.main.names.items() if found is symbol)
    if not (rule := next(visible, None)) or names.grammar.signatures[symbol]:
        return ""
    return _fenced(_drawn(names, rule), "text")


def _drawn(names: Names, rule: str) -> list[str]:
    if names.grammar.has_errors:
        return ["No samples until the spec's errors are fixed."]
    try:
        sampler = Sampler(link_program(names.compiled, rule), traced=False, rewrites=False)
        examples = sampler.draw(_DRAWS, seed=0)
    except UnavailableError:
        return ["No samples: this rule needs `use python`, which the editor never runs."]
    except GencError as problem:
        return [f"No samples: {problem.diagnostics[0].message}"]
    return list(dict.fromkeys(map(_line, examples)))[:_SAMPLES]


def _line(example: Example) -> str:
    line = json.dumps(example.text, ensure_ascii=False)
    if example.target != example.text:
        line += f" -> {json.dumps(example.target, ensure_ascii=False)}"
    spans = (f"{span.label}: {example.text[span.start : span.end]}" for span in example.spans)
    return f"{line}  ({', '.join(spans)})" if example.spans else line


def _fenced(lines: list[str], language: str) -> str:
    """A code block that nothing in the lines can close."""
    shown = [line[:_WIDTH] + "…" * (len(line) > _WIDTH) for line in lines[:_LINES]]
    text = "\n".join(shown + ["…"] * (len(lines) > _LINES))
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    return f"{fence}{language}\n{text}\n{fence}\n"
