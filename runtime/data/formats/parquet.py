"""Parquet, through the optional pyarrow."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import DecodeError, json, to_builtins

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.runtime.data.formats.jsonl import as_text
from genc.runtime.data.table import Table
from genc.runtime.extras import require
from genc.runtime.tasks.prediction import Prediction

# A column has one type, so targets that are not strings are stored as JSON, under this mark.
_JSON_TARGETS = {b"genc.target": b"json"}
_ROW_GROUP = 50_000


def read_parquet(path: Path, at: Location | None) -> Table:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with path.open("rb") as file:
            table = parquet.ParquetFile(file).read()
    except (OSError, arrow.ArrowException) as problem:
        message = f"cannot read {path} as Parquet: {problem}"
        raise error("unreadable-file", message, at, "check the path, or export it again") from None
    metadata = table.schema.metadata or {}
    features = _features(metadata)
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = _values(column, arrow)
        columns[name] = [_named(v, features[name]) for v in values] if name in features else values
    if _JSON_TARGETS.items() <= metadata.items() and "target" in columns:
        columns["target"] = [json.decode(target or "null") for target in columns["target"]]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Table(str(path), rows, class_columns=frozenset(features))


def write_parquet(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    groups = iter(_row_groups(blocks))
    first = next(groups)
    if first and isinstance(first[0], Prediction):
        # Any row may be the first to show a column's type.
        parquet.write_table(_predictions([*first, *chain.from_iterable(groups)], arrow), out)
        return
    as_json = not _all_strings(first)
    schema = _schema(arrow).with_metadata(_JSON_TARGETS if as_json else {})
    with parquet.ParquetWriter(out, schema) as writer:
        for group in chain([first], groups):
            writer.write_table(arrow.table(_columns(group, as_json), schema=schema))


def _values(column: Any, arrow: Any) -> list[Any]:
    """What Python cannot hold, such as a time in nanoseconds, comes as text or not at all."""
    failures = ValueError, OverflowError, arrow.ArrowException
    with suppress(*failures):
        return list(column.to_pylist())
    with suppress(*failures):
        return list(column.cast(arrow.string()).to_pylist())
    return [None] * len(column)


def _features(metadata: Mapping[bytes, bytes]) -> dict[str, Any]:
    """Hugging Face's descriptions of the columns that hold a ClassLabel."""
    with suppress(DecodeError, KeyError, TypeError, AttributeError):
        features = json.decode(metadata[b"huggingface"])["info"]["features"]
        return {name: f for name, f in features.items() if b'"ClassLabel"' in json.encode(f)}
    return {}


def _named(value: Any, feature: Any) -> Any:
    """A value with the name of each class in place of its number. -1 is no class."""
    match value, feature:
        case int(), {"_type": "ClassLabel", "names": list(names)}:
            return None if value < 0 else names[value] if value < len(names) else value
        case list(), {"feature": inner} | [inner]:
            return [_named(item, inner) for item in value]
        case dict(), dict():
            return {key: _named(item, feature.get(key)) for key, item in value.items()}
    return value


def _predictions(predictions: Sequence[Example], arrow: Any) -> Any:
    records = [each.record() for each in predictions]
    as_json = not _all_strings(predictions)
    names = {name: None for record in records for name in record}
    columns = {name: [record.get(name) for record in records] for name in names}
    if as_json:
        columns["target"] = [json.encode(target).decode() for target in columns["target"]]
    arrays = {name: _array(values, arrow) for name, values in columns.items()}
    return arrow.table(arrays, metadata=_JSON_TARGETS if as_json else {})


def _array(values: Sequence[Any], arrow: Any) -> Any:
    """As text if Parquet has no type for the column: mixed values, or an empty record."""
    with suppress(OverflowError, arrow.ArrowException):
        if "struct<>" not in str((array := arrow.array(values)).type):
            return array
    return arrow.array([None if value is None else as_text(value) for value in values])


def _row_groups(blocks: Iterable[Sequence[Example]]) -> Iterable[list[Example]]:
    group: list[Example] = []
    for block in blocks:
        if len(group) >= _ROW_GROUP:
            yield group
            group = []
        group += block
    yield group


def _schema(arrow: Any) -> Any:
    text, offset = arrow.string(), arrow.int32()
    span = arrow.struct({"start": offset, "end": offset, "label": text})
    return arrow.schema({"text": text, "target": text, "spans": arrow.list_(span)})


def _all_strings(group: Sequence[Example]) -> bool:
    return all(isinstance(example.target, str | None) for example in group)


def _columns(group: Sequence[Example], as_json: bool) -> dict[str, list[Any]]:
    if not as_json and not _all_strings(group):
        message = "Parquet needs one type of target, but strings were followed by another kind"
        raise error("unwritable", message, fix="make each a string with `json(x)`, or use jsonl")
    return {
        "text": [example.text for example in group],
        "target": [json.encode(e.target).decode() if as_json else e.target for e in group],
        "spans": to_builtins([example.spans for example in group]),
    }
