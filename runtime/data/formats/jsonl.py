"""JSON and JSON Lines, and the chat format that is written in it."""

from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from typing import Any, BinaryIO

from attrs import evolve
from msgspec import DecodeError, json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.dsl.source import Location, Source
from genc.runtime.data.table import Row, Table
from genc.runtime.tasks.prediction import Prediction

_ENCODER = json.Encoder()
_RECORD = 'write each row as an object, such as {"text": "hello", "target": "greet"}'


def read_json(source: Source) -> Table:
    """Reads a list of records or a record on each line: people save both under either suffix."""
    numbers = [number for number, line in enumerate(source.lines, 1) if line and not line.isspace()]
    first = source.lines[numbers[0] - 1].strip() if numbers else "{}"
    closed = (first[0] == "{" and "}" in first) or (len(numbers) > 1 and first[-1] in ']"')
    if closed and (len(numbers) != 1 or source.name[-1] in "lL"):
        rows = [_decode(source, source.lines[number - 1], number) for number in numbers]
        return _as_records(Table(source.name, rows, source, numbers))
    return _as_records(Table(source.name, _records(_decode(source, source.text, 1))))


def write_jsonl(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    for block in blocks:
        predicted = block and isinstance(block[0], Prediction)
        out.write(_ENCODER.encode_lines([each.record() for each in block] if predicted else block))


def write_chat(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    for block in blocks:
        out.write(_ENCODER.encode_lines(map(_conversation, block)))


def as_record(value: Any) -> Any:
    """A string is a text, and spaCy pairs a text with a record of its annotations."""
    match value:
        case str():
            return {"text": value}
        case [str(text), dict(annotations)]:
            return {"text": text} | annotations
    return value


def as_text(target: object) -> str:
    """A target for a format that holds only text: a string itself, and other values as JSON."""
    if target is None:
        return ""
    if isinstance(target, str | date | time | Decimal):
        return str(target)
    return _ENCODER.encode(target).decode()


def _conversation(example: Example) -> Row:
    question = {"role": "user", "content": example.text}
    answer = {"role": "assistant", "content": as_text(example.target)}
    extras = example.extras() if isinstance(example, Prediction) else {}
    if "messages" in extras:
        extras["input_messages"] = extras.pop("messages")
    return extras | {"messages": [question, answer]}


def _decode(source: Source, text: str, line: int) -> Any:
    try:
        return json.decode(text)
    except RecursionError:
        start = source.line_starts[line - 1]
        at = Location(source, start, start + 1)
        raise error("bad-json", "this JSON is nested too deeply", at) from None
    except DecodeError as problem:
        cause, _, byte = str(problem).removeprefix("JSON is malformed: ").partition(" (byte ")
        before = text.encode()[: int(byte[:-1])].decode(errors="ignore") if byte else text.rstrip()
        start = source.line_starts[line - 1] + len(before)
        at = Location(source, start, start + 1)
        fix = "JSON has double quotes and `null`, but no comments, `NaN` or comma before a bracket"
        raise error("bad-json", f"this is not valid JSON: {cause.lower()}", at, fix) from None


def _records(document: Any) -> list[Any]:
    """The rows of a document: its items, those of the list that it wraps, or itself."""
    if isinstance(document, dict) and len(document) == 1:
        [inner] = document.values()
        if isinstance(inner, list):
            return inner
    return document if isinstance(document, list) else [document]


def _as_records(table: Table) -> Table:
    rows = [row if isinstance(row, dict) else as_record(row) for row in table.rows]
    for index, row in enumerate(rows):
        if not isinstance(row, dict):
            raise table.error(index, "bad-row", "this row is not a record", _RECORD)
    return evolve(table, rows=rows)
