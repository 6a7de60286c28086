"""Reads strings and comments, which nest in ways that a regular expression cannot follow."""

import re
import sys
import unicodedata
from collections.abc import Callable

from attrs import define, field, frozen

from genc.dsl import limits
from genc.dsl.diagnostics import GencError, error
from genc.dsl.source import Location, Source
from genc.dsl.syntax import Expr, Hole, Template

_IN_CODE = re.compile(r'"|#[^\n]*')
_IN_HOLE = re.compile(r"""["'()\[\]{}:\n]""")
_IN_TEXT = re.compile(r"""["'\n]|\{\{?|\}\}?|\\""")
_ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([0-7]{1,3})|N\{([^}\n]+)\})"
)
_SHORT_ESCAPES = dict(zip("\\\"'abfnrtv", "\\\"'\a\b\f\n\r\t\v", strict=True))


@frozen
class Code:
    """A stretch of source with its comments blanked and each string made `"___"`."""

    at: Location
    text: str
    templates: dict[int, Template]
    """By the offset of their opening quote in the source."""

    def place(self, start: int, end: int) -> Location:
        """Where a part of `text` stands in the source."""
        return Location(self.at.source, self.at.start + start, self.at.start + end)


@define
class Scanner:
    source: Source
    parse_hole: Callable[[Code], Expr]
    comments: list[Location] = field(factory=list)

    def code(self, start: int, end: int) -> Code:
        templates: list[Template] = []
        comments: list[Location] = []
        position = start
        while found := _IN_CODE.search(self.source.text, position, end):
            if found[0] == '"':
                templates.append(self._string(found.start(), 0))
                position = templates[-1].at.end
            else:
                comments.append(self._at(*found.span()))
                position = found.end()
        self.comments += comments
        return _blank(self._at(start, end), templates, comments)

    def _string(self, start: int, depth: int) -> Template:
        if depth > limits.NESTING:
            raise too_nested(self._at(start, start + 1))
        parts, end = self._parts(start, self.source.text[start], depth)
        return Template(self._at(start, end + 1), parts)

    def _parts(self, opening: int, closer: str, depth: int) -> tuple[tuple[str | Hole, ...], int]:
        """The text and holes after `opening`, and the offset of the `closer` that ends them."""
        parts: list[str | Hole] = []
        words: list[str] = []
        position = opening + 1
        while True:
            found = _IN_TEXT.search(self.source.text, position)
            if not found or found[0] == "\n":
                raise self._unclosed(opening)
            words.append(self.source.text[position : found.start()])
            mark, position = found[0], found.end()
            if mark[0] == closer:
                return tuple(part for part in [*parts, "".join(words)] if part), found.start()
            if mark == "{":
                hole = self._hole(found.start(), depth)
                parts += ["".join(words), hole]
                words, position = [], hole.at.end
            elif mark == "\\":
                character, position = self._escape(found.start())
                words.append(character)
            elif mark == "}":
                fix = "write `}}` for a literal brace"
                raise error("stray-brace", "this `}` closes no hole", self._at(*found.span()), fix)
            else:
                words.append(mark[0])

    def _hole(self, opening: int, depth: int) -> Hole:
        code = self._hole_code(opening, depth)
        if not code.text.strip():
            fix = "put a name in it, or write `{{}}` for literal braces"
            raise error("empty-hole", "this hole is empty", self._at(opening, code.at.end + 1), fix)
        value, end, spec = self.parse_hole(code), code.at.end, None
        if self.source.text[end] == ":":
            if depth > limits.NESTING:
                raise too_nested(code.at)
            parts, end = self._parts(end, "}", depth + 1)
            spec = Template(self._at(code.at.end + 1, end), parts)
        return Hole(self._at(opening, end + 1), value, spec)

    def _hole_code(self, opening: int, depth: int) -> Code:
        """What stands between a hole's `{` and its `:` or `}`."""
        templates: list[Template] = []
        position, brackets = opening + 1, 0
        while (found := _IN_HOLE.search(self.source.text, position)) and found[0] != "\n":
            position = found.end()
            if found[0] in "\"'":
                try:
                    templates.append(self._string(found.start(), depth + 1))
                except GencError as problem:
                    if problem.diagnostics[0].code != "unclosed-string":
                        raise
                    break  # The quote was meant to close the string around this hole.
                position = templates[-1].at.end
            elif (found[0] == "}" and brackets <= 0) or (found[0] == ":" and brackets == 0):
                return _blank(self._at(opening + 1, found.start()), templates, [])
            else:
                brackets += (found[0] in "([{") - (found[0] in ")]}")
        raise self._unclosed(opening)

    def _escape(self, start: int) -> tuple[str, int]:
        """The character that the backslash at `start` stands for, and where the escape ends."""
        letter = self.source.text[start + 1 : start + 2]
        if letter in _SHORT_ESCAPES:
            return _SHORT_ESCAPES[letter], start + 2
        found = _ESCAPE.match(self.source.text, start)
        if not found and letter not in ("x", "u", "U", "N"):
            return "\\", start + 1  # As in Python, an unknown escape keeps its backslash.
        if found and (character := _decode(found)):
            return character, found.end()
        at = self._at(start, found.end() if found else start + 2)
        raise error("bad-escape", "this escape names no character", at, r"write `\\` for a `\`")

    def _unclosed(self, opening: int) -> GencError:
        at = self._at(opening, opening + 1)
        if at.text in "{:":
            fix = "close it with `}`, or write `{{` for a literal brace"
            return error("unclosed-hole", "this hole is never closed", at, fix)
        fix = f"add a closing `{at.text}` on this line; write `\\n` for a line break"
        if "”" in self.source.lines[at.line - 1][at.column :]:
            fix = 'close it with a straight `"`, not a curly `”`'
        return error("unclosed-string", "this string is never closed", at, fix)

    def _at(self, start: int, end: int) -> Location:
        return Location(self.source, start, end)


def too_nested(at: Location) -> GencError:
    message = f"this is nested more than {limits.NESTING} deep"
    return error("too-nested", message, at, "move the inner part to a definition of its own")


def _decode(escape: re.Match[str]) -> str | None:
    *hexadecimal, octal, name = escape.groups()
    if name:
        try:
            return unicodedata.lookup(name)
        except KeyError:
            return None
    point = int(octal, 8) if octal else int("".join(filter(None, hexadecimal)), 16)
    return chr(point) if point <= sys.maxunicode and not 0xD800 <= point <= 0xDFFF else None


def _blank(at: Location, templates: list[Template], comments: list[Location]) -> Code:
    characters = list(at.text)
    for template in templates:
        start, end = template.at.start - at.start, template.at.end - at.start
        characters[start:end] = f'"{"_" * (end - start - 2)}"'
    for comment in comments:
        characters[comment.start - at.start : comment.end - at.start] = " " * len(comment.text)
    return Code(at, "".join(characters), {template.at.start: template for template in templates})
