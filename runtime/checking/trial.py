"""What a trial draw shows of a grammar."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

from genc.compiler.example import Example, Traced
from genc.compiler.program import Program
from genc.compiler.support.values import brief
from genc.dsl import limits
from genc.dsl.diagnostics import Diagnostic, Note
from genc.runtime.sampling.derivation import Decision, derivation
from genc.runtime.sampling.rejections import Rejections
from genc.runtime.sampling.stream import Stream
from genc.runtime.tasks import Task

_EXAMPLES = 400
_TRACE_STEPS = 100_000
_NEARLY_ALWAYS = 0.95

warning = partial(Diagnostic, severity="warning")


def draw(stream: Stream) -> list[Traced]:
    """A few hundred examples, or fewer if they are very large."""
    first = stream.block(0, 4)
    steps = 1 + sum(len(e.trace) + len(e.text) // 100 for e in first) // len(first)
    count = min(_EXAMPLES, _TRACE_STEPS // steps)
    return stream.block(0, count) if count > len(first) else first


def problems(
    program: Program, examples: Sequence[Traced], task: Task | None
) -> Iterator[Diagnostic]:
    yield from _wasted_draws(program, Rejections().add(examples))
    yield from _ambiguities(program, examples, task)
    yield from _misfits(program, examples, task) if task else ()
    yield from _overlaps(program, examples) if task and task.predicts_spans else ()


def _wasted_draws(program: Program, rejections: Rejections) -> Iterator[Diagnostic]:
    for at, rate in rejections.rates.items():
        if rate >= _NEARLY_ALWAYS:
            message = (
                f"this `where` nearly always fails ({rate:.1%} of {rejections.tested[at]:,} tries)"
            )
            fix = "draw values that meet it, as in `let a ~ between(1, 9), b ~ between(a, 9)`"
            yield warning("rare-where", message, at, fix)
    if rejections.redrawn:
        message = f"{rejections.redraw_rate:.1%} of draws are deeper than {limits.DEPTH} rules"
        fix = "give more weight to the alternatives that do not recurse"
        yield warning("often-too-deep", f"{message}, and are redrawn", program.start.at, fix)


def _misfits(program: Program, examples: Sequence[Traced], task: Task) -> Iterator[Diagnostic]:
    for example in examples:
        if reason := task.misfit(example):
            first = next(alternatives(program, example), None)
            at = first.at if first and first.site.name == "start.choice" else program.start.at
            fix = "change the `->` or the `@` that makes it, or the kind of the task"
            message = f"an example does not fit the task: {reason}"
            yield Diagnostic(
                "misfit", message, at, fix, (Note(f"its text is {brief(example.text)}"),)
            )
            return


def _overlaps(program: Program, examples: Sequence[Traced]) -> Iterator[Diagnostic]:
    pairs = ((example, *pair) for example in examples for pair in pairwise(example.spans))
    for example, outer, inner in islice(filter(lambda p: p[2].start < p[1].end, pairs), 1):
        message = (
            f"the spans `{outer.label}` and `{inner.label}` overlap in {brief(example.text)}, "
            "and a tagger learns only the first"
        )
        yield warning("overlapping-spans", message, program.start.at, "remove one `@`")


def _ambiguities(
    program: Program, examples: Sequence[Traced], task: Task | None
) -> Iterator[Diagnostic]:
    firsts: dict[str, Traced] = {}
    for example in examples:
        first = firsts.setdefault(example.text, example)
        if first.target == example.target and (first.spans == example.spans or not task):
            continue
        pairs = zip(alternatives(program, first), alternatives(program, example), strict=False)
        one, other = next(
            ((a.at, b.at) for a, b in pairs if a.at != b.at), (None, program.start.at)
        )
        answers = [answer(e, with_spans=first.target == example.target) for e in (first, example)]
        message = f"{brief(example.text)} is made with two targets: {answers[0]} and {answers[1]}"
        notes = (Note("the first took this alternative", one),) if one else ()
        fix = "put the difference into the text, or give both the same target"
        yield warning("ambiguous-text", message, other, fix, notes)
        return


def answer(example: Example, with_spans: bool) -> str:
    return brief(
        [(example.text[s.start : s.end], s.label) for s in example.spans]
        if with_spans
        else example.target
    )


def alternatives(program: Program, example: Traced) -> Iterator[Decision]:
    steps = derivation(program, example.trace)
    return (step for step in steps if isinstance(step, Decision) and step.site.kind == "choice")
