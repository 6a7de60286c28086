"""What the author put between the nodes of the tree: comments, line breaks and brackets."""

import re
from collections import deque

from attrs import evolve

from genc.dsl.formatter.layout import Break
from genc.dsl.source import Location
from genc.dsl.syntax import File

_EMPTY_LINE = re.compile(r"\n[^\S\n]*\n")
_CLOSING = re.compile(r"\s*\)")


class Gaps:
    """Hands out each comment once, to the first break asked for that stands after it.

    So breaks must be asked for in the order of the source.
    """

    def __init__(self, file: File) -> None:
        self._text = file.source.text
        self._comments = deque(file.comments)
        self.code = _without(file.comments, self._text)
        """The source with its comments blanked."""

    def between(self, start: int, end: int, plain: Break, indented: bool = False) -> Break:
        """`plain`, with the comments and line breaks that stand between two offsets.

        With `indented`, a comment on a line of its own stays in its column.
        """
        comments = self._take_comments(end)
        if not comments and self._text.find("\n", start, end) < 0:
            return plain
        trailing, lines = "", []
        for comment in comments:
            before = comment.source.lines[comment.line - 1][: comment.column - 1]
            if before.strip() and comment is comments[0]:
                trailing = comment.text.rstrip()
            else:
                margin = " " * len(before) if indented and before.isspace() else ""
                lines += [*self._empty_line(start, comment.start), margin + comment.text.rstrip()]
            start = max(start, comment.end)
        lines += self._empty_line(start, end)
        return evolve(plain, forced=True, comment=trailing, between=tuple(lines))

    def opening(self, start: int, end: int, plain: Break) -> Break:
        """As `between`, after an opening bracket or `=`, where an empty line means nothing."""
        found = self.between(start, end, plain)
        return evolve(found, between=found.between[1:]) if found.between[:1] == ("",) else found

    def closing(self, start: int, end: int, plain: Break) -> Break:
        """The break before a closing bracket, which only a comment forces."""
        found = self.between(start, end, plain)
        lines = found.between[:-1] if found.between[-1:] == ("",) else found.between
        return evolve(found, forced=bool(lines or found.comment), between=lines, closing=True)

    def is_bracketed(self, at: Location) -> bool:
        before = at.start - 1
        while before > 0 and self.code[before].isspace():
            before -= 1
        return self.code[before] == "(" and bool(_CLOSING.match(self.code, at.end))

    def _take_comments(self, end: int) -> list[Location]:
        taken = []
        while self._comments and self._comments[0].start < end:
            taken.append(self._comments.popleft())
        return taken

    def _empty_line(self, start: int, end: int) -> list[str]:
        return [""] if _EMPTY_LINE.search(self._text, start, end) else []


def _without(comments: tuple[Location, ...], text: str) -> str:
    pieces, position = [], 0
    for comment in comments:
        pieces += [text[position : comment.start], " " * (comment.end - comment.start)]
        position = comment.end
    return "".join(pieces) + text[position:]
