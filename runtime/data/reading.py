"""From a table's rows to examples that fit the task."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import DecodeError, json

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.compiler.support.values import show
from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.runtime.data.formats.jsonl import from_chat
from genc.runtime.data.table import Row, Table
from genc.runtime.data.tables import read_table
from genc.runtime.tasks import get_task

_SPANS = 'write spans as [{"start": 11, "end": 16, "label": "city"}]'
_SPANS_DECODER = json.Decoder(list[Span | tuple[int, int, str]], strict=False)
_OFFSETS = "count characters from 0, and leave the end out"


class _BadRow(Exception):
    """Its arguments are a code, a message and a fix."""


def read_inputs(path: Path, task: TaskPlan) -> list[Example]:
    """A file's texts and spans, for a model to label. It needs no targets."""
    table = read_table(path)
    plan = TaskPlan(kind="tag", input=task.input)
    return _examples(table, plan, lambda example: None) if table.rows else []


def read_texts(path: Path, task: TaskPlan | None) -> list[str]:
    """A file's texts alone, empty ones too, which a grammar may make."""
    table = read_table(path)
    rows = [from_chat(row) for row in table.rows]
    plan = TaskPlan(kind="tag", input=task.input if task else "text")
    column = _columns(table, rows, plan)[0] if rows else ""
    return [show(row.get(column)) for row in rows]


def read_examples(path: Path, task: TaskPlan | None, at: Location | None = None) -> list[Example]:
    """A file's examples. With a task, its column names are used and every example must fit it."""
    table = read_table(path, at)
    if not table.rows:
        raise error("no-examples", f"{path} holds no examples", at, "add some, below the header")
    return _examples(table, task, get_task(task).misfit if task else lambda example: None)


def _examples(
    table: Table, task: TaskPlan | None, misfit: Callable[[Example], str | None]
) -> list[Example]:
    rows = [from_chat(row) for row in table.rows]
    text, target, spans = _columns(table, rows, task)
    kind = task.kind if task else None
    examples = []
    try:
        for row in rows:
            example = _example(row.get(text), row.get(target), row.get(spans), kind)
            if reason := misfit(example):
                raise _BadRow("misfit", reason, "correct this example, or the kind of the task")
            examples.append(example)
    except _BadRow as bad:
        raise table.error(len(examples), *bad.args) from None
    return examples


def _columns(table: Table, rows: Sequence[Row], task: TaskPlan | None) -> list[str]:
    """The file's own spelling of the names of the text, target and spans columns."""
    names = list({name: None for row in rows for name in row})
    plan = task or TaskPlan(kind="tag")
    # Only `tag` can do without a target, and only if it does not name one.
    targeted = plan.kind != "tag" or plan.target != "target"
    text, target, spans = (_spelling(name, names) for name in (plan.input, plan.target, "spans"))
    for key, name, needed in ("input", text, True), ("target", target, targeted):
        if needed and name not in names:
            found = ", ".join(f"`{name}`" for name in names[:12])
            fix = f'rename a column, or name the right one in the task: `{key} = "..."`'
            raise table.error(
                0, "missing-column", f"there is no `{name}` column, only {found}", fix
            )
    return [text, target, spans]


def _spelling(name: str, names: Sequence[str]) -> str:
    alike = (other for other in names if other.strip().casefold() == name.casefold())
    return name if name in names else next(alike, name)


def _example(text: Any, target: Any, spans: Any, kind: str | None) -> Example:
    if not isinstance(text, str) or not text.strip():
        found = "empty" if isinstance(text, str | None) else f"{text!r:.60}, not a string"
        raise _BadRow("bad-row", f"the text is {found}", "give every row its text, as a string")
    return Example(text, _target(target, kind), _spans(spans, text) if spans else ())


def _target(value: Any, kind: str | None) -> Any:
    match kind, value:
        case "tuples", str():
            return _target(_tuples(value), kind)
        case "tuples", list():
            return [tuple(item) if isinstance(item, list) else item for item in value]
        case "classify" | "tag", str():
            return value.strip() or None
        case None, "":
            return None
    return value


def _tuples(cell: str) -> list[Any]:
    try:
        return json.decode(cell.strip() or "[]", type=list)
    except (DecodeError, RecursionError):
        fix = 'write the tuples as [["food", "good"]], or [] for none'
        raise _BadRow("bad-row", "the target is not a JSON list", fix) from None


def _spans(value: Any, text: str) -> tuple[Span, ...]:
    # A prepared decoder is several times faster than `convert`, even with encoding first.
    written = (value.strip() or "[]") if isinstance(value, str) else json.encode(value)
    try:
        spans = _SPANS_DECODER.decode(written)
    except (DecodeError, RecursionError) as problem:
        raise _BadRow("bad-span", f"the spans are malformed: {problem}", _SPANS) from None
    return _in_order([s if isinstance(s, Span) else Span(*s) for s in spans], text)


def _in_order(spans: Iterable[Span], text: str) -> tuple[Span, ...]:
    ordered = tuple(sorted(spans, key=lambda span: (span.start, -span.end)))
    for span in ordered:
        if not 0 <= span.start < span.end <= len(text):
            place = f"the span `{span.label}` runs from {span.start} to {span.end}"
            raise _BadRow("bad-span", f"{place}, in a text of {len(text)} characters", _OFFSETS)
    return ordered
