"""Which of a table's columns hold the text, the target and the spans."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from genc.dsl.diagnostics import GencError
from genc.runtime.data.spans import has_tags, looks_like_spans
from genc.runtime.data.table import TEXT_COLUMNS, UNLABELLED, Row, Table
from genc.runtime.tasks.labels import list_in

_TOKEN_COLUMNS = ("tokens", "words")
_SPAN_COLUMNS = "entities ents ner_tags ner tags labels label slots".split()
_DEPTH = 4


class Columns:
    """A column is named by a key, in any letter case, or by a dotted path into nested records.

    Where a task leaves a name at its default, and the file has no such column, another is found.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._firsts = _first_values(table.rows)

    def has(self, name: str) -> bool:
        return self._spelling(name) is not None

    def values(self, name: str | None) -> list[Any]:
        rows = self._table.rows
        if name is None:
            return [None] * len(rows)
        if "." not in name:
            return [row.get(name) for row in rows]
        steps = name.split(".")
        return [row[name] if name in row else _follow(row, steps) for row in rows]

    def texts(self, name: str) -> list[Any]:
        """The same, but tokens that a cell holds as JSON come as a list."""
        cells = self.values(name)
        if name != self.tokens:
            return cells
        return [list_in(cell) if isinstance(cell, str) else cell for cell in cells]

    def text(self, name: str) -> str:
        """A column of strings or, failing that, of lists of tokens."""
        strings = [column for column, first in self._firsts.items() if isinstance(first, str)]
        found = (
            self._named(name, "input", default="text")
            or self._only("input", _called(["text"], strings) or _called(TEXT_COLUMNS, strings))
            or self.tokens
        )
        if found is None:
            raise self.missing(name, "input")
        return found

    @cached_property
    def tokens(self) -> str | None:
        named = _called(_TOKEN_COLUMNS, list(self._firsts))
        return next((name for name in named if _is_words(self._firsts[name])), None)

    def target(self, name: str, usual: Sequence[str]) -> str | None:
        """The empty name says that there is none."""
        if not name:
            return None
        if found := self._named(name, "target", default="target"):
            return found
        if not _called(usual, list(self._firsts)):
            return None
        named = _called(usual, [n for n in self._firsts if not _is_within(n, self._marked)])
        named = [other for other in named if self._firsts[other] is not None] or named[:1]
        # Hugging Face data often has a label's number in `label`, beside its name.
        return self._only("target", _called(["label_text", "label_name"], named) or named)

    def spans(self, name: str, search: bool) -> str | None:
        """With `search`, a column of any name will do if it holds spans or tags."""
        found = self._named(name, "spans", default="spans")
        if not search or name != "spans" or (found and self._firsts[found] is not None):
            return found
        # Records under a usual name are read even if they are malformed, to say what is wrong.
        marked = self._marked or _called(_SPAN_COLUMNS, self._holding_records())
        return self._only("spans", _called(_SPAN_COLUMNS, marked) or marked) or found

    def listed(self) -> str:
        names = [name for name, first in self._firsts.items() if not isinstance(first, dict)]
        return ", ".join(f"`{name}`" for name in names[:12])

    def missing(self, name: str, key: str) -> GencError:
        message = f"there is no `{name}` column, only {self.listed()}"
        fix = f'name the right one: `{key} = "..."` in the task, or `--{key}` with `genc new`'
        return self._table.error(0, "missing-column", message, fix)

    def _named(self, name: str, key: str, default: str) -> str | None:
        if (found := self._spelling(name)) is None and name != default:
            raise self.missing(name, key)
        return found

    def _spelling(self, name: str) -> str | None:
        if name in self._firsts or ("." in name and any(self.values(name))):
            return name
        return next((n for n in self._firsts if n.strip().casefold() == name.casefold()), None)

    @cached_property
    def _marked(self) -> list[str]:
        """The columns that hold spans or tags, but not the parts of those."""
        found: list[str] = []
        for name, first in self._firsts.items():
            if not _is_within(name, found) and (looks_like_spans(first) or self._holds_tags(name)):
                found.append(name)
        return found

    def _holding_records(self) -> list[str]:
        lists = {name: first for name, first in self._firsts.items() if isinstance(first, list)}
        return [name for name, first in lists.items() if isinstance(first[0], dict | list)]

    def _holds_tags(self, name: str) -> bool:
        first = self._firsts[name]
        if isinstance(first, list) and self.tokens and _called(_SPAN_COLUMNS, [name]):
            pairs = zip(self.values(name), self.values(self.tokens), strict=True)
            if all(
                isinstance(tags, list) and len(tags) == len(words or ()) for tags, words in pairs
            ):
                return True
        # Without an `O` they could be labels, such as `E-mail`.
        return has_tags(first) and any(has_tags(each, outside=True) for each in self.values(name))

    def _only(self, key: str, names: Sequence[str]) -> str | None:
        if len(names) > 1:
            message = f"the {key} could be in " + " or ".join(f"`{name}`" for name in names)
            fix = f'name one: `{key} = "{names[0]}"` in the task, or `--{key}` with `genc new`'
            raise self._table.error(0, "ambiguous-column", message, fix)
        return names[0] if names else None


def _called(usual: Sequence[str], names: Sequence[str]) -> list[str]:
    """Those of the names that end in a usual one, and are the least deeply nested."""
    found = [name for name in names if name.rpartition(".")[2].strip().casefold() in usual]
    least = min((name.count(".") for name in found), default=0)
    return [name for name in found if name.count(".") == least]


def _is_within(name: str, outer: Sequence[str]) -> bool:
    return any(f"{name}.".startswith(f"{each}.") for each in outer)


def _is_words(value: Any) -> bool:
    listed = list_in(value) if isinstance(value, str) else value
    return isinstance(listed, list) and all(isinstance(word, str) for word in listed)


def _first_values(rows: Sequence[Row]) -> dict[str, Any]:
    """Each column's first value that is not empty, by its dotted path; `None` if it has none."""
    firsts: dict[str, Any] = {}
    settled = {UNLABELLED}
    for row in rows:
        if not settled.issuperset(row):
            for name, value in _fields(row, settled):
                if firsts.get(name) is None:
                    firsts[name] = None if value in ("", "[]", [], (), {}) else value
                if not isinstance(firsts[name], dict | None):
                    settled.add(name)
    return firsts


def _fields(record: Row, settled: set[str], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if (name := f"{prefix}{key}") not in settled:
            yield name, value
            if isinstance(value, dict) and name.count(".") < _DEPTH:
                yield from _fields(value, settled, f"{name}.")


def _follow(value: Any, steps: Sequence[str]) -> Any:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value
