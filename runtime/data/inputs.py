"""Texts that need no labels: for a model to label, or to learn from as they are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from attrs import evolve
from msgspec import json

from genc.compiler.plans.task import TaskPlan
from genc.compiler.support.values import show
from genc.dsl.source import Location
from genc.runtime.data.columns import Columns
from genc.runtime.data.folders import Paths
from genc.runtime.data.formats.conll import is_conll, read_conll
from genc.runtime.data.layouts import flattened
from genc.runtime.data.reading import text_in
from genc.runtime.data.spans import read_spans
from genc.runtime.data.table import UNLABELLED, BadRow, Row, Table, by_line
from genc.runtime.data.tables import data_files, read_table
from genc.runtime.files import read_source
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction

_RECORD = re.compile(r'\{\s*"')
_PREDICTED = {"text", "target", "spans", "confidence"}


def read_unlabelled(plan: TaskPlan) -> list[str]:
    """The texts of a task's `unlabelled` entry, without empty ones."""
    if plan.unlabelled is None:
        return []
    texts = read_texts(plan.unlabelled.paths, plan, plan.at("unlabelled"))
    return [text for text in texts if text.strip()]


def read_texts(paths: Paths, plan: TaskPlan | None, at: Location | None = None) -> list[str]:
    """The texts of files and folders. An empty cell counts, as a grammar may make an empty text."""
    texts = []
    for file in data_files(paths, at):
        if (table := _table(file, at).where(bool)).rows:
            columns = Columns(table)
            for cell in columns.texts(_text_column(columns, plan)):
                texts.append(" ".join(map(show, cell)) if isinstance(cell, list) else show(cell))
    return texts


def read_inputs(paths: Paths, plan: TaskPlan) -> list[Prediction]:
    """A prediction yet to be made for each row, blank ones too. All have the same columns."""
    inputs = [each for file in data_files(paths) for each in _inputs(_table(file, None), plan)]
    blank = {name: None for each in inputs for name in each.columns or ()}
    for each in inputs:
        if len(each.columns or ()) < len(blank):
            each.columns = {**blank, **(each.columns or {})}
    return inputs


def piped_inputs(stream: BinaryIO, plan: TaskPlan) -> Iterator[Prediction]:
    """The same for lines as they arrive, each a text or a record in JSON."""
    for number, raw in enumerate(stream, 1):
        table = Table("standard input", [], lines=[number], unit="line")
        try:
            line = raw.decode("utf-8-sig").strip()
            record = json.decode(line) if _RECORD.match(line) else None
        except (ValueError, RecursionError) as cause:
            fix = 'send UTF-8 lines, each a text or JSON like {"text": "..."}'
            raise table.error(0, "bad-row", str(cause), fix) from None
        if record is None:
            yield Prediction(line)
        else:
            yield from _inputs(flattened(evolve(table, rows=[record])), plan)


def _inputs(table: Table, plan: TaskPlan) -> Iterator[Prediction]:
    if not any(table.rows):
        yield from (Prediction("") for _ in table.rows)
        return
    columns = Columns(table)
    texts = _text_column(columns, plan)
    reads_spans = not get_task(plan).predicts_spans and columns.has(plan.spans)
    marks = columns.spans(plan.spans, search=False) if reads_spans else None
    cells = zip(table.rows, columns.texts(texts), columns.values(marks), strict=True)
    for index, (row, cell, spans) in enumerate(cells):
        try:
            text, others = text_in(cell), _others(row, (texts, marks, UNLABELLED))
            yield Prediction(text, None, read_spans(spans, text), columns=others)
        except BadRow as bad:
            raise table.error(index, *bad.args) from None


def _others(row: Row, used: tuple[str | None, ...]) -> Row:
    """A column that the prediction would replace is kept under another name."""
    others = {}
    for name, value in row.items():
        if name not in used:
            while name in _PREDICTED or name in others:
                name = f"input_{name}"
            others[name] = value
    return others


def _text_column(columns: Columns, plan: TaskPlan | None) -> str:
    """A file of texts alone need not use the name that the labelled data has."""
    name = plan.input if plan else "text"
    return columns.text("text" if columns.has("text") and not columns.has(name) else name)


def _table(file: Path, at: Location | None) -> Table:
    if file.suffix.lower() not in ("", ".txt"):
        return flattened(read_table(file, at))
    source = read_source(file, at)
    if is_conll(source):
        return read_conll(source)
    lines = source.lines if source.lines[-1] else source.lines[:-1]
    rows = {n: {"text": text} if (text := line.strip()) else {} for n, line in enumerate(lines, 1)}
    return by_line(source, rows)
