"""From data files to examples that fit the task."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.compiler.support.values import show
from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.runtime.data.columns import Columns
from genc.runtime.data.folders import Paths
from genc.runtime.data.layouts import flattened
from genc.runtime.data.spans import read_spans
from genc.runtime.data.table import UNLABELLED, BadRow, Table
from genc.runtime.data.tables import data_files, read_table
from genc.runtime.tasks import Task, get_task
from genc.runtime.tasks.labels import LABEL_COLUMNS


def read_examples(
    paths: Paths, plan: TaskPlan | None, at: Location | None = None, may_lack_spans: bool = False
) -> list[Example]:
    """The examples of files and folders. With a plan, each must fit its task.

    A `tag` task needs some span, except in a part as small as dev can be: `may_lack_spans`.
    """
    return _read(paths, plan, at, may_lack_spans)[0]


def read_with_lines(paths: Paths, plan: TaskPlan) -> Iterator[tuple[Example, str, int]]:
    """Each example, with its file and its line or row there."""
    examples, parts = _read(paths, plan, None, may_lack_spans=True)
    tables = (part.table for part in parts)
    places = ((table.name, table.line(row)) for table in tables for row in range(len(table.rows)))
    return ((example, *place) for example, place in zip(examples, places, strict=True))


def _read(
    paths: Paths, plan: TaskPlan | None, at: Location | None, may_lack_spans: bool
) -> "tuple[list[Example], list[_Part]]":
    files = data_files(paths, at)
    task = get_task(plan) if plan else None
    tables = (table for file in files if (table := _labelled(file, at)).rows)
    parts = [_Part(table, plan or TaskPlan(kind="tag"), task) for table in tables]
    if not any(part.targets for part in parts):
        message = f"there are no labelled examples in {_named(files)}"
        raise error("no-examples", message, at, "add some, or name another file")
    # Whether texts have several labels is decided once for all the files.
    cells = [cell for part in parts for cell in part.targets]
    targets = iter(task.read_targets(cells) if task else (None if c == "" else c for c in cells))
    examples = [example for part in parts for example in part.examples(targets)]
    if task and task.predicts_spans and not any(example.spans for example in examples):
        first = parts[0]
        if not (may_lack_spans and first.spans):
            message = f"there is no span in {_named(files)}, under {first.columns.listed()}"
            fix = 'name their column with `spans = "..."`, or use `classify` for labels alone'
            raise error("no-spans", message, at, fix)
    return examples, parts


def text_in(cell: Any) -> str:
    """A text may be given as a list of tokens."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list) and all(isinstance(token, str) for token in cell):
        return " ".join(cell)
    if isinstance(cell, int | float | None):
        return show(cell)
    raise BadRow("bad-row", f"the text is {cell!r:.60}, not a string", "write it in quotes")


class _Part:
    """One file's share of the examples."""

    def __init__(self, table: Table, plan: TaskPlan, task: Task | None) -> None:
        self.table, self._task = table, task
        self.columns = columns = Columns(table)
        self._text = columns.text(plan.input)
        self.spans = columns.spans(plan.spans, search=task is None or task.predicts_spans)
        target = columns.target(plan.target, task.target_columns if task else LABEL_COLUMNS)
        if target is None and task and not task.predicts_spans:
            raise columns.missing(plan.target, "target")
        if target in table.class_columns:
            self.table = table.where(lambda row: row[target] is not None)
            self.columns = Columns(self.table)
        self.targets = self.columns.values(None if target == self.spans else target)

    def examples(self, targets: Iterator[Any]) -> list[Example]:
        """Takes as many targets as it has rows."""
        examples: list[Example] = []
        texts, marks = self.columns.texts(self._text), self.columns.values(self.spans)
        words = self.columns.values(self.columns.tokens)
        try:
            for cell, spans, tokens, target in zip(texts, marks, words, targets, strict=False):
                if not (text := text_in(cell)).strip():
                    raise BadRow("bad-row", "the text is empty", "give every row its text")
                tokens = cell if isinstance(cell, list) else tokens
                example = Example(text, target, read_spans(spans, text, tokens) if spans else ())
                if self._task and (reason := self._task.misfit(example)):
                    raise BadRow("misfit", reason, "correct this example, or the kind of the task")
                examples.append(example)
        except BadRow as bad:
            raise self.table.error(len(examples), *bad.args) from None
        return examples


def _labelled(file: Path, at: Location | None) -> Table:
    return flattened(read_table(file, at)).where(lambda row: row and UNLABELLED not in row)


def _named(files: list[Path]) -> str:
    return f"{files[0]} or the other {len(files) - 1}" if files[1:] else str(files[0])
