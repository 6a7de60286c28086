"""What the real training and dev data show: of a grammar, and of themselves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import evolve

from genc.compiler.example import Example, Traced
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.entries import DataFile
from genc.compiler.plans.task import TaskPlan
from genc.compiler.support.values import brief
from genc.dsl.diagnostics import Diagnostic, Note, did_you_mean
from genc.dsl.source import Location
from genc.runtime.checking.trial import answer, warning
from genc.runtime.checking.wrong_targets import wrong_targets
from genc.runtime.data.layouts import flattened
from genc.runtime.data.splits import load_splits, task_of
from genc.runtime.data.tables import data_files, read_table
from genc.runtime.inference.agreement import Agreement
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tasks import Task

_MOST_LABELS = 20
_MOST_CONFLICTS = 5


def problems(
    compiled: Compiled, task: Task, sampler: Sampler | None, trial: Sequence[Traced], seconds: float
) -> Iterator[Diagnostic]:
    plan = task_of(compiled)
    agreement = Agreement(task, plan.kind)
    # A few shots can miss a label that is real. But a grammar is judged on the shots alone.
    whole = _labelled(compiled, evolve(plan, shots=None))
    seen = _labelled(compiled, plan) if plan.shots else whole
    fitting = [example for example in trial if not task.misfit(example)]
    # Without its text, an example also gives the fields of its tuples that the text quotes.
    known = {label for e in whole for label in task.labels(Example("", e.target, e.spans))}
    unknown = {label for example in fitting for label in task.labels(example)} - known
    needless = [] if any(map(task.target_labels, whole)) else [*filter(task.target_labels, fitting)]
    if needless and task.predicts_spans:
        message = f"the real texts have no label, but this gives one: {brief(needless[0].target)}"
        fix = "end the rule with `-> none`, after brackets around its alternatives"
        yield warning("unknown-label", message, compiled.start().at, fix)
        unknown &= {span.label for example in fitting for span in example.spans}
    yield from _unknown_labels(compiled, unknown, known)
    if isinstance(plan.train, DataFile):
        yield from _conflicts(plan, agreement, whole)
    if sampler and fitting and len(fitting) == len(trial):
        yield from wrong_targets(sampler, agreement, trial, seen, unknown, seconds)


def _labelled(compiled: Compiled, task: TaskPlan) -> list[Example]:
    plan = evolve(compiled.plan, task=task, train=evolve(compiled.plan.train, evaluate=False))
    splits = load_splits(evolve(compiled, plan=plan))
    return [*splits.train, *splits.dev]


def _unknown_labels(compiled: Compiled, unknown: set[str], known: set[str]) -> Iterator[Diagnostic]:
    for label in sorted(unknown)[:_MOST_LABELS]:
        fix = did_you_mean(label, known) or f"the real labels are {brief(sorted(known), 200)}"
        message = f"the real data never has the label `{label}`"
        yield warning("unknown-label", message, _mention(label, compiled), fix)


def _mention(label: str, compiled: Compiled) -> Location:
    """Where a label is first written, if it is written out."""
    pattern = re.compile(rf'(?<=[@"]){re.escape(label)}(?![\w.])')
    for module in reversed(compiled.grammar.modules.all):
        if written := pattern.search(module.file.source.text):
            return Location(module.file.source, *written.span())
    return compiled.start().at


def _conflicts(
    plan: TaskPlan, agreement: Agreement, real: Sequence[Example]
) -> Iterator[Diagnostic]:
    copies = defaultdict(list)
    for example in real:
        copies[agreement.question(example)].append(example)
    pairs = [
        (first, other)
        for first, *rest in copies.values()
        if (other := next((e for e in rest if not agreement.holds(first, e)), None))
    ]
    shown = pairs[:_MOST_CONFLICTS]
    rows = _rows(plan, {example.text for pair in shown for example in pair}) if shown else []
    for pair in shown:
        answers = (answer(e, with_spans=agreement.of_targets(*pair)) for e in pair)
        message = f"the real data labels {brief(pair[0].text)} both {' and '.join(answers)}"
        notes = [note for text, note in rows if text in (pair[0].text, pair[1].text)]
        at = notes.pop(0).at if notes and notes[0].at else plan.at("train")
        del notes[_MOST_CONFLICTS:]
        if pair is shown[-1] and len(pairs) > len(shown):
            notes.append(Note(f"{len(pairs):,} texts have conflicting labels in all"))
        fix = "correct or remove the rows that are wrong"
        yield warning("conflicting-labels", message, at, fix, tuple(notes))


def _rows(plan: TaskPlan, texts: set[str]) -> list[tuple[str, Note]]:
    """Each row of train and dev that has one of the texts."""
    found = []
    named = (split.paths for split in (plan.train, plan.dev) if isinstance(split, DataFile))
    for path in dict.fromkeys(path for paths in named for path in data_files(paths)):
        table = flattened(read_table(path))
        for index, row in enumerate(table.rows):
            for text in texts.intersection(v for v in row.values() if isinstance(v, str)):
                at = table.source.whole_line(table.lines[index]) if table.source else None
                place = "here" if at else f"in {table.name}, row {table.line(index)}"
                found.append((text, Note(f"the same text is {place}", at)))
    return found
