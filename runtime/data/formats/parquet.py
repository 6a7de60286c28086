"""Parquet, through the optional pyarrow."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import json, to_builtins

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.runtime.data.table import Table
from genc.runtime.extras import require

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
    rows = table.to_pylist()
    if _JSON_TARGETS.items() <= (table.schema.metadata or {}).items():
        rows = [row | {"target": json.decode(row.get("target") or "null")} for row in rows]
    return Table(str(path), rows)


def write_parquet(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    groups = iter(_row_groups(blocks))
    first = next(groups)
    as_json = not _all_strings(first)
    schema = _schema(arrow).with_metadata(_JSON_TARGETS if as_json else {})
    with parquet.ParquetWriter(out, schema) as writer:
        for group in chain([first], groups):
            writer.write_table(arrow.table(_columns(group, as_json), schema=schema))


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
