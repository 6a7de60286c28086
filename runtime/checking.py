"""All that `genc check` finds: the compiler's diagnostics, then what a trial draw shows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from attrs import evolve

from genc.compiler.example import Example, Traced
from genc.compiler.loader import UnavailableError
from genc.compiler.pipeline import Compiled, analyse
from genc.compiler.program import Program
from genc.compiler.support.values import brief
from genc.dsl import limits
from genc.dsl.diagnostics import Diagnostic, GencError, Note, closest, did_you_mean, in_order
from genc.dsl.source import Location, Source
from genc.runtime.sampling.derivation import Decision, derivation
from genc.runtime.sampling.rejections import Rejections
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.sampling.stream import Stream
from genc.runtime.specs import DiskLoader, training_examples
from genc.runtime.tasks import Task, get_task

_EXAMPLES = 400
_TRACE_STEPS = 100_000
_NEARLY_ALWAYS = 0.95

_warning = partial(Diagnostic, severity="warning")


def check_source(source: Source, overrides: Sequence[str] = ()) -> list[Diagnostic]:
    """Never runs `use python`."""
    found: list[Diagnostic] = []
    with _collecting(found):
        _check(analyse(source, DiskLoader(runs_python=False), overrides), found)
    return in_order(found)


def _check(compiled: Compiled, found: list[Diagnostic]) -> None:
    real = cache(partial(training_examples, compiled))
    found += compiled.survey(None if compiled.grammar.has_errors else real)
    task, examples = None, list[Traced]()
    with _collecting(found):
        task = get_task(compiled.plan.task) if compiled.plan.task else None
    with _collecting(found):
        found += _missing_start(compiled)
    if any(d.severity == "error" or d.code == "no-start" for d in found):
        return
    with _collecting(found):
        if not compiled.grammar.modules.helpers:
            program = compiled.link(real)
            examples = _trial(Stream(compiled, Sampler(program, observed=True), seed=0))
            found += _wasted_draws(program, Rejections().add(examples))
            found += _ambiguities(program, examples, task)
            found += _misfits(program, examples, task) if task else ()
    if task:
        found += _unknown_labels(compiled, examples, task)


@contextmanager
def _collecting(found: list[Diagnostic]) -> Iterator[None]:
    try:
        yield
    except GencError as problem:
        found += problem.diagnostics
    except UnavailableError:
        pass


def _missing_start(compiled: Compiled) -> Iterator[Diagnostic]:
    """An error, unless the file looks like a lexicon for others to use."""
    main = compiled.grammar.main
    if main.broken & {"start", "*"}:
        return
    if main.blocks or main.broken or not main.names or closest("start", main.names):
        compiled.start()
        return
    message = "there is no `start`, so this file can only be used by others"
    at = Location(compiled.source, 0, 0)
    yield _warning("no-start", message, at, "add `start = ...` to sample it")


def _trial(stream: Stream) -> list[Traced]:
    """A few hundred examples, or fewer if they are very large."""
    first = stream.block(0, 4)
    steps = 1 + sum(len(e.trace) + len(e.text) // 100 for e in first) // len(first)
    count = min(_EXAMPLES, _TRACE_STEPS // steps)
    return stream.block(0, count) if count > len(first) else first


def _wasted_draws(program: Program, rejections: Rejections) -> Iterator[Diagnostic]:
    for at, rate in rejections.rates.items():
        if rate >= _NEARLY_ALWAYS:
            message = (
                f"this `where` nearly always fails ({rate:.1%} of {rejections.tested[at]:,} tries)"
            )
            fix = "draw values that meet it, as in `let a ~ between(1, 9), b ~ between(a, 9)`"
            yield _warning("rare-where", message, at, fix)
    if rejections.redrawn:
        message = f"{rejections.redraw_rate:.1%} of draws are deeper than {limits.DEPTH} rules"
        fix = "give more weight to the alternatives that do not recurse"
        yield _warning("often-too-deep", f"{message}, and are redrawn", program.start.at, fix)


def _misfits(program: Program, examples: Sequence[Traced], task: Task) -> Iterator[Diagnostic]:
    for example in examples:
        if reason := task.misfit(example):
            first = next(_alternatives(program, example), None)
            at = first.at if first and first.site.name == "start.choice" else program.start.at
            fix = "change the `->` or the `@` that makes it, or the kind of the task"
            message = f"an example does not fit the task: {reason}"
            yield Diagnostic(
                "misfit", message, at, fix, (Note(f"its text is {brief(example.text)}"),)
            )
            return


def _ambiguities(
    program: Program, examples: Sequence[Traced], task: Task | None
) -> Iterator[Diagnostic]:
    firsts: dict[str, Traced] = {}
    for example in examples:
        first = firsts.setdefault(example.text, example)
        if first.target == example.target and (first.spans == example.spans or not task):
            continue
        pairs = zip(_alternatives(program, first), _alternatives(program, example), strict=False)
        one, other = next(
            ((a.at, b.at) for a, b in pairs if a.at != b.at), (None, program.start.at)
        )
        answers = [_answer(e, with_spans=first.target == example.target) for e in (first, example)]
        message = f"{brief(example.text)} is made with two targets: {answers[0]} and {answers[1]}"
        notes = (Note("the first took this alternative", one),) if one else ()
        fix = "put the difference into the text, or give both the same target"
        yield _warning("ambiguous-text", message, other, fix, notes)
        return


def _answer(example: Example, with_spans: bool) -> str:
    return brief(
        [(example.text[s.start : s.end], s.label) for s in example.spans]
        if with_spans
        else example.target
    )


def _alternatives(program: Program, example: Traced) -> Iterator[Decision]:
    steps = derivation(program, example.trace)
    return (step for step in steps if isinstance(step, Decision) and step.site.kind == "choice")


def _unknown_labels(
    compiled: Compiled, examples: Sequence[Example], task: Task
) -> list[Diagnostic]:
    """Compared with all of train: a few shots can miss a label that is real."""
    assert compiled.plan.task
    whole = evolve(
        compiled, plan=evolve(compiled.plan, task=evolve(compiled.plan.task, shots=None))
    )
    found: list[Diagnostic] = []
    with _collecting(found):
        known = {label for example in training_examples(whole) for label in task.labels(example)}
        made = (label for e in examples if not task.misfit(e) for label in task.labels(e))
        for label in sorted(set(made) - known)[:20]:
            fix = did_you_mean(label, known) or f"the real labels are {brief(sorted(known), 200)}"
            message = f"the real data never has the label `{label}`"
            found.append(_warning("unknown-label", message, _mention(label, compiled), fix))
    if compiled.plan.task.data:  # A benchmark that is not fetched yet is no mistake in the spec.
        return [evolve(d, severity="warning") if d.code == "dataset-missing" else d for d in found]
    return found


def _mention(label: str, compiled: Compiled) -> Location:
    """Where a label is first written, if it is written out."""
    pattern = re.compile(rf'(?<=[@"]){re.escape(label)}(?![\w.])')
    for module in reversed(compiled.grammar.modules.all):
        if written := pattern.search(module.file.source.text):
            return Location(module.file.source, *written.span())
    return compiled.start().at
