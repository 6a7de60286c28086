"""Reads a Tracery file into the steps that each expansion takes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from attrs import frozen

from genc.dsl.diagnostics import error
from genc.dsl.importers.cursor import NESTING, too_nested, unsupported
from genc.dsl.importers.draft import Draft
from genc.dsl.importers.model import Text
from genc.dsl.source import Location, Source


@frozen
class Tag:
    """`#symbol.modifier#`. What its own actions push is popped when it ends."""

    symbol: str
    modifiers: tuple[str, ...]
    actions: Steps
    at: Location


@frozen
class Push:
    """`[symbol:one,two]`"""

    symbol: str
    expansions: tuple[Steps, ...]


@frozen
class Pop:
    """`[symbol:POP]`"""

    symbol: str
    at: Location


@frozen
class Silently:
    """`[#tag#]`, which is expanded for its actions alone."""

    steps: Steps


@frozen
class Symbol:
    expansions: tuple[Steps, ...]
    at: Location


Step = Text | Tag | Push | Pop | Silently
Steps = tuple[Step, ...]

_JSON_STRING = re.compile(r'("(?:\\.|[^"\\])*")(\s*:)?')


def read_symbols(draft: Draft) -> dict[str, Symbol]:
    document = _load(draft.source)
    if not isinstance(document, dict) or not document:
        fix = 'write an object such as `{"origin": ["hello"]}`'
        raise error("import-empty", "this JSON has no symbols", draft.top, fix)
    places = _places(draft.source)
    symbols = {}
    for name, written in document.items():
        at, texts = places[name, True], written if isinstance(written, list) else [written]
        if not all(isinstance(text, str) for text in texts):
            raise unsupported("an expansion that is not a string", at, "list strings only")
        readers = [(_Reader(draft, places.get((text, False), at)), text) for text in texts or [""]]
        symbols[name] = Symbol(tuple(reader.steps(text) for reader, text in readers), at)
    return symbols


def walk(steps: Steps) -> Iterator[Step]:
    for step in steps:
        yield step
        match step:
            case Tag(actions=inner) | Silently(steps=inner):
                yield from walk(inner)
            case Push():
                yield from (each for inner in step.expansions for each in walk(inner))


def _load(source: Source) -> object:
    try:
        return json.loads(source.text, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as problem:
        at = Location(source, problem.pos, problem.pos + 1)
        fix = "look for a comma too many or too few, or a quote that is not closed"
        raise error("import-syntax", f"this is not JSON: {problem.msg}", at, fix) from None
    except RecursionError:
        raise too_nested(source.whole_line(1)) from None


def _places(source: Source) -> dict[tuple[str, bool], Location]:
    """Where each string first stands, by its value and whether it is a key."""
    places: dict[tuple[str, bool], Location] = {}
    for found in _JSON_STRING.finditer(source.text):
        at = Location(source, found.start(1) + 1, found.end(1) - 1)
        value = json.loads(found[1], strict=False)
        if re.search("[\ud800-\udfff]", value):
            raise error("import-syntax", "this string has half of a `\\u` surrogate pair", at)
        places.setdefault((value, bool(found[2])), at)
    return places


@frozen
class _Reader:
    """Reads one expansion."""

    draft: Draft
    at: Location

    def steps(self, text: str, depth: int = 0) -> Steps:
        if depth > NESTING:
            raise too_nested(self.at)
        return tuple(self._step(kind, inside, depth + 1) for kind, inside in self._sections(text))

    def _step(self, kind: str, inside: str, depth: int) -> Step:
        if kind == "#":
            return self._tag(inside, depth)
        if kind == "[":
            return self._action(inside, depth)
        return Text(re.sub(r"\\(.?)", r"\1", inside, flags=re.S))

    def _tag(self, inside: str, depth: int) -> Step:
        sections = list(self._sections(inside))
        actions = tuple(self._action(text, depth) for kind, text in sections if kind)
        name = "".join(text for kind, text in sections if not kind)
        if not name:
            return Silently(actions)
        symbol, *modifiers = re.split(r"\.(?![^()]*\))", name)
        return Tag(symbol, tuple(modifiers), actions, self._place(name))

    def _action(self, inside: str, depth: int) -> Step:
        if not (found := re.fullmatch(r"([^#\[:]*):(.*)", inside, re.S)):
            return Silently(self.steps(inside, depth))
        if found[2] == "POP":
            return Pop(found[1], self._place(inside))
        return Push(found[1], tuple(self.steps(text, depth) for text in _split_at_commas(found[2])))

    def _sections(self, text: str) -> Iterator[tuple[str, str]]:
        """The outermost tags and actions, each with its opening sign, and the text between."""
        kind, start, depth = "", 0, 0
        for found in re.finditer(r"\\.|[#\[\]]", text, re.S):
            sign = found[0]
            depth += (sign == "[") - (sign == "]")
            opens = not kind and (sign, depth) in (("#", 0), ("[", 1))
            closes = (kind, sign, depth) in (("#", "#", 0), ("[", "]", 0))
            if opens or closes:
                yield from [(kind, text[start : found.start()])] * (start < found.start())
                kind, start = sign if opens else "", found.end()
        if kind:
            message = f"a `{kind}` here is never closed, so Tracery drops it"
            self.draft.warn("import-unclosed", message, self.at, rf"write `\\{kind}` to say it")
        yield from [("", text[start:])] * (start < len(text))

    def _place(self, part: str) -> Location:
        start = self.at.source.text.find(part, self.at.start, self.at.end)
        return Location(self.at.source, start, start + len(part)) if start >= 0 else self.at


def _split_at_commas(text: str) -> Iterator[str]:
    start, depth = 0, 0
    for found in re.finditer(r"\\.|[\[\](),]", text, re.S):
        depth += (found[0] in "[(") - (found[0] in "])")
        if found[0] == "," and depth <= 0:
            yield text[start : found.start()]
            start = found.end()
    yield text[start:]
