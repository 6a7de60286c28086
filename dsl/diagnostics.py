"""A user's mistakes, as data. Any other exception that escapes genc is a bug in genc."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Literal

from attrs import frozen

from genc.dsl.source import Location


@frozen
class Note:
    """A second place that explains a diagnostic, such as the first of two definitions."""

    message: str
    at: Location | None = None


@frozen
class Diagnostic:
    """One problem. `code` is stable, in kebab case; `message` gives the cause."""

    code: str
    message: str
    at: Location | None = None
    fix: str | None = None
    notes: tuple[Note, ...] = ()
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = f"{self.at}: " if self.at else ""
        fix = f"\n  fix: {self.fix}" if self.fix else ""
        return f"{place}{self.severity}[{self.code}]: {self.message}{fix}"


class GencError(Exception):
    """A mistake in a spec or in data. Its arguments are diagnostics."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return self.args

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def error(code: str, message: str, at: Location | None = None, fix: str | None = None) -> GencError:
    """An exception with one diagnostic, to raise."""
    return GencError(Diagnostic(code, message, at, fix))


@contextmanager
def collecting(found: list[Diagnostic]) -> Iterator[None]:
    """An error in the block is added to `found`, and the work goes on after the block."""
    try:
        yield
    except GencError as problem:
        found += problem.diagnostics


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each once, by file and position."""
    unique = dict.fromkeys(diagnostics)
    return sorted(unique, key=lambda d: (d.at.source.name, d.at.start) if d.at else ("", 0))


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for, if any is close."""
    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    close = closest(word, known)
    return close and f"did you mean `{close}`?"


def one_of(word: str, known: Iterable[str]) -> str:
    """A fix for a word outside a small closed set: the closest member, or all of them."""
    names = list(known)
    return did_you_mean(word, names) or "use one of " + ", ".join(f"`{name}`" for name in names)
