"""JSON and JSON Lines, and the chat format that is written in it."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from msgspec import DecodeError, json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.dsl.source import Location, Source
from genc.runtime.data.table import Row, Table, by_line

_ENCODER = json.Encoder()
_RECORD = 'write each row as an object, such as {"text": "hello", "target": "greet"}'


def read_json(source: Source) -> Table:
    """Reads a list of records or a record on each line: people save both under either suffix."""
    lines = {number: line for number, line in enumerate(source.lines, 1) if line.strip()}
    first = next(iter(lines.values()), "{}").strip()
    if first.startswith("{") and "}" in first and (len(lines) != 1 or source.name[-1] in "lL"):
        rows = {n: _decode(source, line, source.line_starts[n - 1]) for n, line in lines.items()}
        return _checked(by_line(source, rows))
    return _checked(Table(source.name, _records(_decode(source, source.text, 0))))


def write_jsonl(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    for block in blocks:
        out.write(_ENCODER.encode_lines(block))


def write_chat(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    for block in blocks:
        out.write(_ENCODER.encode_lines(map(_conversation, block)))


def as_text(target: object) -> str:
    """A target for a format that holds only text: a string itself, and other values as JSON."""
    if target is None:
        return ""
    return target if isinstance(target, str) else _ENCODER.encode(target).decode()


def _conversation(example: Example) -> Row:
    question = {"role": "user", "content": example.text}
    return {"messages": [question, {"role": "assistant", "content": as_text(example.target)}]}


def _decode(source: Source, text: str, start: int) -> Any:
    try:
        return json.decode(text)
    except RecursionError:
        at = Location(source, start, start + 1)
        raise error("bad-json", "this JSON is nested too deeply", at) from None
    except DecodeError as problem:
        cause, _, byte = str(problem).removeprefix("JSON is malformed: ").partition(" (byte ")
        before = text.encode()[: int(byte[:-1])].decode(errors="ignore") if byte else text.rstrip()
        at = Location(source, start + len(before), start + len(before) + 1)
        fix = "JSON has double quotes and `null`, but no comments, `NaN` or comma before a bracket"
        raise error("bad-json", f"this is not valid JSON: {cause.lower()}", at, fix) from None


def _records(document: Any) -> list[Any]:
    """The rows of a document: its items, those of the list that it wraps, or itself."""
    if isinstance(document, dict) and len(document) == 1:
        [inner] = document.values()
        if isinstance(inner, list):
            return inner
    return document if isinstance(document, list) else [document]


def _checked(table: Table) -> Table:
    for index, row in enumerate(table.rows):
        if not isinstance(row, dict):
            raise table.error(index, "bad-row", "this row is not a record", _RECORD)
    return table
