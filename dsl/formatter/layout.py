"""Lays out text that may break at marked places, within the line width."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import groupby
from unicodedata import east_asian_width

from attrs import define, frozen

WIDTH = 100
INDENT = 2
_MOST_PADDING = 32


@frozen
class Break:
    """A place where a line may end."""

    flat: str = " "
    """What stands here if the line goes on. If not, it ends in `end`; the next opens in `lead`."""
    end: str = ""
    lead: str = ""
    forced: bool = False
    comment: str = ""
    """For the line that ends here."""
    between: tuple[str, ...] = ()
    """Whole lines to put here: comments, and empty ones."""
    closing: bool = False
    """The next line is back at the indentation that the group started from."""
    tab: int | None = None
    """Unbroken, it lines up with the breaks of the same number on neighbouring lines."""


class Breaking(Enum):
    """Which of its own breaks a group takes, when it cannot stay on one line."""

    ALL = auto()
    NEEDED = auto()
    ALL_UNLESS_LAID_OUT = auto()
    """As NEEDED where the author has already broken it."""


@frozen
class Extent:
    """The width of a stretch of text, up to the first break of some kind, if there is one."""

    width: int = 0
    stopped: bool = False

    def then(self, other: Extent) -> Extent:
        return self if self.stopped else Extent(self.width + other.width, other.stopped)


@frozen
class Group:
    parts: tuple[Part, ...]
    breaking: Breaking
    indent: int | None
    """From the line that it starts on; with none, its lines go where the enclosing group's do."""
    reach: Extent
    """Up to the first forced break."""
    head: Extent
    """Up to the first break."""


Doc = str | Group
Part = Doc | Break


def group(*parts: Part, breaking: Breaking = Breaking.NEEDED, indent: int | None = INDENT) -> Doc:
    if all(isinstance(part, str) for part in parts):
        return "".join(map(str, parts))
    return Group(parts, breaking, indent, _total(map(reach, parts)), _total(map(_head, parts)))


def reach(doc: Part) -> Extent:
    match doc:
        case str():
            return Extent(_width(doc))
        case Break():
            return _head(doc) if doc.forced else Extent(len(doc.flat))
    return doc.reach


def _head(doc: Part) -> Extent:
    if isinstance(doc, Break):
        return Extent(len(doc.end), stopped=True)
    return doc.head if isinstance(doc, Group) else reach(doc)


def _total(extents: Iterable[Extent]) -> Extent:
    width = 0
    for extent in extents:
        width += extent.width
        if extent.stopped:
            return Extent(width, stopped=True)
    return Extent(width)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def render(doc: Doc) -> str:
    page = _Page([_Line("", 0, 0)])
    page.write(doc, Extent(), 0)
    for tab, lines in groupby(page.lines, lambda line: line.tab):
        if tab is not None:
            _align_tabs(list(lines))
    runs = groupby(page.lines, lambda line: bool(line.comment))
    text = "\n".join(text for _, lines in runs for text in _with_comments(list(lines)))
    return text.strip("\n") + "\n" if text.strip() else ""


@define
class _Line:
    text: str
    width: int
    margin: int
    """The column from which groups that start on this line indent."""
    comment: str = ""
    tab: int | None = None
    tab_offset: int = 0


@frozen
class _Page:
    lines: list[_Line]

    def write(self, doc: Doc, after: Extent, column: int) -> None:
        """`after` has to follow on the same line. The enclosing group breaks to `column`."""
        if isinstance(doc, str):
            self._add(doc)
            return
        first, breaks_all = self.lines[-1], self._breaks_all(doc, after)
        if doc.indent is not None:
            column = first.margin + doc.indent
        for part, head, chunk in _with_what_follows(doc.parts, after):
            if not isinstance(part, Break):
                self.write(part, head, column)
            elif breaks_all or part.forced or not self._fits(reach(part).then(chunk)):
                self._end_line(part, first.margin, column)
            else:
                if part.tab is not None and self.lines[-1] is first:
                    first.tab, first.tab_offset = part.tab, len(first.text)
                self._add(part.flat)

    def _add(self, text: str) -> None:
        self.lines[-1].text += text
        self.lines[-1].width += _width(text)

    def _breaks_all(self, group: Group, after: Extent) -> bool:
        if group.reach.stopped:
            return group.breaking is Breaking.ALL
        return group.breaking is not Breaking.NEEDED and not self._fits(group.reach.then(after))

    def _fits(self, extent: Extent) -> bool:
        return self.lines[-1].width + extent.width <= WIDTH

    def _end_line(self, at: Break, outer: int, inner: int) -> None:
        self._add(at.end)
        self.lines[-1].comment = at.comment
        self.lines.extend(_Line(text and " " * inner + text, 0, 0) for text in at.between)
        opening = " " * (outer if at.closing else inner) + at.lead
        self.lines.append(_Line(opening, len(opening), len(opening)))


def _with_what_follows(
    parts: tuple[Part, ...], after: Extent
) -> Iterator[tuple[Part, Extent, Extent]]:
    """Each part, the text up to any next break, and the text up to this group's next break."""
    rows, head, chunk = [], after, after
    for part in reversed(parts):
        rows.append((part, head, chunk))
        head = _head(part).then(head)
        chunk = head if isinstance(part, Break) else reach(part).then(chunk)
    return reversed(rows)


def _align_tabs(lines: list[_Line]) -> None:
    columns = [_width(line.text[: line.tab_offset]) for line in lines]
    furthest = max(columns)
    paddings = [(line, furthest - column) for line, column in zip(lines, columns, strict=True)]
    if all(padding <= min(_MOST_PADDING, WIDTH - line.width) for line, padding in paddings):
        for line, padding in paddings:
            line.text = line.text[: line.tab_offset] + " " * padding + line.text[line.tab_offset :]
            line.width += padding


def _with_comments(lines: list[_Line]) -> list[str]:
    """Neighbouring comments line up, if there is room."""
    column = max(line.width for line in lines)
    if column + 2 + max(_width(line.comment) for line in lines) > WIDTH:
        column = 0
    return [
        f"{line.text}{' ' * (column - line.width)}  {line.comment}" if line.comment else line.text
        for line in lines
    ]
