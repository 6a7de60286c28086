"""The files of a new spec: a starter, or a draft with the data that it was drafted from."""

import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from random import Random

from msgspec import json

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.dsl.formatter import format_source
from genc.dsl.printing import quote
from genc.dsl.source import Source
from genc.runtime.data.reading import read_examples
from genc.runtime.data.splits import hold_out
from genc.runtime.drafting.kinds import DRAFTERS
from genc.runtime.drafting.sheet import Sheet
from genc.runtime.files import replacing

Files = Mapping[Path, bytes]

_USUAL_COLUMNS = {"input": "text", "target": "target"}


def starter(spec: Path, kind: str) -> Files:
    return {spec: (files(__package__) / "starters" / f"{kind}.gen").read_bytes()}


def drafted(
    spec: Path, task: TaskPlan, data: Path, dev: Path | None = None, test: Path | None = None
) -> Files:
    """The rules quote the training examples, so the split is made once, here, and written down.

    Left to each run, it would score the model on examples that the rules had taught it.
    """
    paths, made = {"train": data, "dev": dev, "test": test}, {}
    train = read_examples(data, task)
    if dev is None:
        splits = hold_out(train, task, Random("draft"))
        for split, examples in zip(("train", "dev"), splits, strict=True):
            paths[split] = path = spec.with_suffix(f".{split}.jsonl")
            made[path] = _as_jsonl(examples, task)
        train = splits[0]
    else:
        train = _without(train, read_examples(dev, task, may_lack_spans=True))
    if test and not test.exists():
        raise error("file-not-found", f"there is no file `{test}`")
    entries = {split: _relative(path, spec) for split, path in paths.items() if path}
    names = {"input": task.input, "target": task.target}
    entries |= {key: name for key, name in names.items() if name != _USUAL_COLUMNS[key]}
    return {**made, spec: draft(task.kind, train, entries).encode()}


def draft(kind: str, train: Sequence[Example], entries: Mapping[str, str]) -> str:
    """A formatted spec. `entries` are those of its task."""
    sheet = Sheet()
    DRAFTERS[kind](sheet, train)
    listed = ", ".join(f"{key} = {quote(value)}" for key, value in entries.items())
    parts = [
        f"# Drafted from {len(train):,} examples. The rules quote them: score on other data.",
        "\n".join(sheet.uses),
        sheet.source,
        f"task {kind} {{ {listed} }}\n",
    ]
    return format_source(Source("draft", "\n\n".join(parts)))


def create(made: Files) -> None:
    """Writes all the files, or if one exists, none."""
    for path in made:
        if os.path.lexists(path):
            raise error("would-overwrite", f"`{path}` exists", fix="choose another name")
    for path, content in made.items():
        with replacing(path) as temporary:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(content)


def _without(train: Sequence[Example], dev: Sequence[Example]) -> list[Example]:
    held = {example.text for example in dev}
    if kept := [example for example in train if example.text not in held]:
        return kept
    raise error("no-data", "every training example is in dev too", fix="leave out `--dev`")


def _as_jsonl(examples: Sequence[Example], task: TaskPlan) -> bytes:
    """With the data's own column names, which a test file shares."""
    rows = ({task.input: e.text, task.target: e.target, task.spans: e.spans} for e in examples)
    return json.Encoder().encode_lines(rows)


def _relative(path: Path, spec: Path) -> str:
    return Path(os.path.relpath(path.resolve(), spec.resolve().parent)).as_posix()
