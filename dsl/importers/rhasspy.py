"""What Rhasspy adds to JSGF, after the "Training" page of its manual.

All of it is plain text in standard JSGF, so each reading gets a warning.
"""

import re

from genc.dsl.importers import model
from genc.dsl.importers.cursor import Cursor, unsupported
from genc.dsl.importers.draft import Draft
from genc.dsl.importers.model import Item, Text
from genc.dsl.source import Location

_SIGNS = r"\s;=|*+<>()\[\]{}"
_CONVERTER = r"!(?:int|float|bool|lower|upper)\b"
_MEANING = rf"(?::(?!//)(?:\([^()|]*\)|[^{_SIGNS}]*)|{_CONVERTER})(?:![\w/]+)*"
"""What follows the spoken words: `:low`, `:(very low)`, a bare `:`, or `!int`."""
_TIME = r"\d+:\d\d(?!\d)"
_MOST_NUMBERS = 1001


def take_word(cursor: Cursor, draft: Draft) -> Item | None:
    """A word with a substitution, or a range of numbers. Any other word is left where it is."""
    start = cursor.position
    if slot := cursor.peek(rf"\$[^\W\d][^{_SIGNS}]*"):
        message = f"`{slot[0]}` stays as text; if it is a Rhasspy slot list, its values are missing"
        fix = f'in the spec, write `pick(lines("slots/{slot[0][1:]}"))`'
        draft.warn("import-slot-list", message, Location(cursor.source, *slot.span()), fix)
    elif found := cursor.take(r"(-?\d{1,15})\.\.(-?\d{1,15})(?:,([1-9]\d{0,14}))?(?![\w.])"):
        numbers = range(int(found[1]), int(found[2]) + 1, int(found[3] or 1))
        if len(numbers) > _MOST_NUMBERS:
            fix = "write one number here, and `between(low, high)` for it in the spec"
            raise unsupported("so long a range", cursor.since(start), fix)
        _warn(draft, "import-range", "range of numbers", cursor.since(start))
        return model.any_of(Text(str(number)) for number in numbers)
    elif found := cursor.take(rf'(?!{_TIME})([^{_SIGNS}:"/]*?){_MEANING}'):
        _warn_of_substitution(draft, cursor.since(start))
        return Text(found[1])
    return None


def skip_meaning(cursor: Cursor, draft: Draft) -> None:
    """Passes the substitution of a group, as in `(living room):lounge`."""
    if found := cursor.take(_MEANING):
        _warn_of_substitution(draft, cursor.since(found.start()))


def tag_name(tag: str, at: Location, draft: Draft) -> str:
    """The `speed` of `{speed:low}` or `{speed!int}`. Other tags stay whole."""
    if found := re.fullmatch(r"([\w.-]+)(?::[\w.!/ -]*|(?:![\w/]+)+)", tag):
        _warn_of_substitution(draft, at)
        return found[1]
    return tag


def _warn_of_substitution(draft: Draft, at: Location) -> None:
    _warn(draft, "import-substitution", "substitution: only what is spoken is kept", at)


def _warn(draft: Draft, code: str, reading: str, at: Location) -> None:
    message = f"`{at.text}`, and any like it, is read as Rhasspy's {reading}"
    draft.warn_once(code, message, at, "to keep a word as it is written, put it in quotes")
