"""Tells an exception from emitted code as a chain of rules, on the spec's own lines."""

import linecache
import re
import traceback
from collections.abc import Iterator, Mapping
from types import FrameType

from attrs import evolve

from genc.compiler.grammar import Grammar
from genc.compiler.support.listing import Listing
from genc.compiler.support.lookups import failed_lookup
from genc.compiler.support.values import brief
from genc.dsl.diagnostics import Diagnostic, GencError, Note
from genc.dsl.source import Location, Source

Listings = Mapping[str, Listing]
"""By the file name of their code."""

_VARIABLE = re.compile(r"v\d+_(\d+)")
_PYTHON_TYPES = {
    "'NoneType'": "none",
    "'bool'": "boolean",
    "'dict'": "record",
    "'float'": "number",
    "'int'": "number",
    "'list'": "list",
    "'str'": "string",
    "'tuple'": "tuple",
}
_FRAMES_AT_EACH_END = 5


def explain_failure(
    exception: Exception, at: Location, grammar: Grammar, listings: Listings
) -> Diagnostic:
    """The cause at the innermost place, with a note for each frame, innermost first."""
    frames = [*traceback.walk_tb(exception.__traceback__)][::-1]
    helpers = {str(grammar.modules.loader.identity(p)) for p in grammar.modules.helpers.values()}
    notes = list(_notes(frames, helpers, grammar, listings))
    in_helper = any(frame.f_code.co_filename in helpers for frame, _ in frames)
    listing = listings.get(frames[0][0].f_code.co_filename)
    if listing and isinstance(exception, LookupError | TypeError):
        exception = failed_lookup(listing.source, *frames[0]) or exception
    cause = _cause(exception, in_helper)
    innermost = notes[0].at if notes else at
    return evolve(cause, at=cause.at or innermost, notes=(*cause.notes, *notes))


def python_place(frame: FrameType, line: int) -> Location | None:
    filename = frame.f_code.co_filename
    source = Source(filename, "".join(linecache.getlines(filename)))
    if not 0 < line <= len(source.lines):
        return None
    at = source.whole_line(line)
    return Location(source, at.end - len(at.text.lstrip()), at.end)


def _cause(exception: Exception, in_helper: bool) -> Diagnostic:
    if isinstance(exception, GencError):
        return exception.diagnostics[0]
    if in_helper:
        return Diagnostic(
            "python-error",
            f"{type(exception).__name__}: {exception}",
            fix="mend the helper, or what it is given",
        )
    if isinstance(exception, RecursionError):
        return Diagnostic("too-deep", "this recurses too deeply", fix="check the case that ends it")
    if isinstance(exception, ZeroDivisionError):
        return Diagnostic("division-by-zero", "this divides by zero", fix="guard it with `if`")
    if isinstance(exception, OverflowError):
        return Diagnostic("too-large", "a number here is too large", fix="use smaller values")
    message = re.sub(r"'\w+'", lambda name: _PYTHON_TYPES.get(name[0], name[0]), str(exception))
    if isinstance(exception, TypeError):
        fix = "convert a value with `int(...)` or `str(...)`, or join text in a template"
        return Diagnostic("wrong-type", message[:300], fix=fix)
    return Diagnostic(
        "bad-value", message[:300] or type(exception).__name__, fix="check the values"
    )


def _notes(
    frames: list[tuple[FrameType, int]], helpers: set[str], grammar: Grammar, listings: Listings
) -> Iterator[Note]:
    ours = [
        (frame, line)
        for frame, line in frames
        if frame.f_code.co_filename.startswith("<genc") or frame.f_code.co_filename in helpers
    ]
    if len(ours) > 1 and ours[-1][0].f_code.co_name == "draw":
        ours.pop()  # The loop over examples is no rule.
    for position, (frame, line) in enumerate(ours):
        skipped = len(ours) - 2 * _FRAMES_AT_EACH_END
        if skipped > 1 and 0 <= position - _FRAMES_AT_EACH_END < skipped:
            if position == _FRAMES_AT_EACH_END:
                yield Note(f"... {skipped} more frames ...")
        elif frame.f_code.co_filename in helpers:
            bound = {name: value for name, value in frame.f_locals.items() if name[0] != "_"}
            yield _note(frame.f_code.co_name, bound, python_place(frame, line))
        elif (listing := listings.get(frame.f_code.co_filename)) and (at := listing.place(line)):
            yield _note(_definition_name(at, grammar), _bound(frame, grammar), at)


def _note(name: str | None, bound: dict[str, object], at: Location | None) -> Note:
    shown = ", ".join(f"{key} = {brief(value, 40)}" for key, value in list(bound.items())[:12])
    return Note(", with ".join(filter(None, (f"in `{name}`" if name else "here", shown))), at)


def _bound(frame: FrameType, grammar: Grammar) -> dict[str, object]:
    spellings = list(grammar.spellings)
    variables = ((_VARIABLE.fullmatch(code), value) for code, value in frame.f_locals.items())
    return {spellings[int(found[1])]: value for found, value in variables if found}


def _definition_name(at: Location, grammar: Grammar) -> str | None:
    for module in grammar.modules.all:
        for symbol, definition in module.definitions.items():
            if (
                definition.at.source is at.source
                and definition.at.start <= at.start < definition.at.end
            ):
                return symbol.name
    return None
