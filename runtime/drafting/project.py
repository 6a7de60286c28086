"""The files of a new spec: a starter, or a draft with the data that it was drafted from."""

import os
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from random import Random

from attrs import evolve, frozen
from msgspec import json

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.dsl.formatter import format_source
from genc.dsl.printing import literal
from genc.dsl.source import Source
from genc.runtime.data.inputs import read_texts
from genc.runtime.data.reading import read_examples
from genc.runtime.data.splits import hold_out
from genc.runtime.drafting.examples import has_several_labels
from genc.runtime.drafting.kinds import DRAFTERS
from genc.runtime.drafting.sheet import Sheet
from genc.runtime.files import replacing
from genc.runtime.tasks import get_task
from genc.runtime.text.forms import comparison_key

Files = Mapping[Path, bytes]
Origins = Mapping[str, Sequence[Path]]
"""The files and folders of `train`, and of any of `dev`, `test` and `unlabelled`."""


@frozen
class Project:
    files: Files
    unquoted: int = 0
    """How many training texts the rules leave out because dev has them too."""


def starter(spec: Path, kind: str) -> Project:
    return Project({spec: (files(__package__) / "starters" / f"{kind}.gen").read_bytes()})


def drafted(spec: Path, task: TaskPlan, origins: Origins) -> Project:
    """The rules quote the training examples, so the split is made once, here, and written down.

    Left to each run, it would score the model on examples that the rules had taught it.
    """
    for path in (path for paths in origins.values() for path in paths):
        if not path.exists():
            raise error("file-not-found", f"there is no file or folder `{path}`")
    train, dev = _read(task, origins)
    if get_task(task).general_multilabel and has_several_labels([*train, *dev]):
        # One part alone may not show it.
        task = evolve(task, multilabel=True)
        train, dev = _read(task, origins)
    read_texts(origins.get("unlabelled", ()), task)  # A mistake shows now, not in the first run.
    origins, made = dict(origins), {}
    if not dev:
        train, dev = _split(train, task)
        for split, examples in ("train", train), ("dev", dev):
            origins[split] = [path := spec.with_suffix(f".{split}.jsonl")]
            made[path] = _as_jsonl(examples, task)
    quoted = _without(train, dev)
    made[spec] = draft(task.kind, quoted, _entries(spec, task, origins)).encode()
    return Project(made, len(train) - len(quoted))


def draft(kind: str, train: Sequence[Example], entries: Mapping[str, object]) -> str:
    """A formatted spec. `entries` are those of its task."""
    sheet = Sheet()
    DRAFTERS[kind](sheet, train)
    listed = ", ".join(f"{key} = {literal(value)}" for key, value in entries.items())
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


def _read(task: TaskPlan, origins: Origins) -> tuple[list[Example], list[Example]]:
    train, dev = read_examples(origins["train"], task), origins.get("dev")
    return train, read_examples(dev, task, may_lack_spans=True) if dev else []


def _split(examples: list[Example], task: TaskPlan) -> tuple[list[Example], list[Example]]:
    """By label, unless no label has an example to spare."""
    stratum = get_task(task).stratum
    strata = {example.text: stratum(example) for example in examples}
    if len(set(strata.values())) == len(strata):
        task = TaskPlan(kind="seq2seq")
    return hold_out(examples, task, Random("draft"))


def _entries(spec: Path, task: TaskPlan, origins: Origins) -> dict[str, object]:
    entries: dict[str, object] = {}
    for key in ("train", "dev", "test", "unlabelled"):
        if paths := [_relative(path, spec) for path in origins.get(key, ())]:
            entries[key] = paths if paths[1:] else paths[0]
    usual = TaskPlan(kind=task.kind)
    for key in ("input", "target", "spans", "multilabel"):
        if getattr(task, key) != getattr(usual, key):
            entries[key] = getattr(task, key)
    return entries


def _without(train: Sequence[Example], dev: Sequence[Example]) -> list[Example]:
    held = {comparison_key(example.text) for example in dev}
    if kept := [example for example in train if comparison_key(example.text) not in held]:
        return kept
    raise error("no-data", "every training example is in dev too", fix="add other examples")


def _as_jsonl(examples: Sequence[Example], task: TaskPlan) -> bytes:
    """With the data's own column names, which a test file shares."""
    rows = ({task.input: e.text, task.target: e.target, task.spans: e.spans} for e in examples)
    return json.Encoder().encode_lines(rows)


def _relative(path: Path, spec: Path) -> str:
    return Path(os.path.relpath(path.resolve(), spec.resolve().parent)).as_posix()
