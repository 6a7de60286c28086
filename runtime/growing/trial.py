"""Finds the faults of a candidate by compiling it into the spec and drawing from it."""

from collections.abc import Iterator, Sequence
from functools import cache

from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.dsl import syntax
from genc.dsl.diagnostics import Diagnostic, GencError, did_you_mean
from genc.dsl.graphs import reachable
from genc.runtime.growing.answers import Candidate
from genc.runtime.growing.editing import NewAlternative, write_grown
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text
from genc.runtime.tasks import Task

_DRAWS = 400


class Trial:
    """Its messages go to the model, so they never come from `genc check`, which reads all data."""

    def __init__(self, compiled: Compiled, task: Task, labelled: Sequence[Example]) -> None:
        self.compiled, self.task = compiled, task
        self.real = lambda: labelled
        drawn = Sampler(compiled.link(self.real), rewrites=False).draw(_DRAWS, 0)
        fitting = [example for example in (*labelled, *drawn) if not task.misfit(example)]
        self.labels = {label for example in fitting for label in task.labels(example)}
        definitions = [d for m in compiled.grammar.modules.all for d in m.definitions.values()]
        self.written = {syntax.plain_text(node) for d in definitions for node in _answers(d)}
        """Labels that the spec draws too rarely to be among `labels`."""
        self.faults = cache(self._faults)

    def _faults(self, candidate: Candidate) -> list[Diagnostic]:
        text = write_grown(self.compiled, candidate.additions)
        try:
            grown = compile_text(evolve(self.compiled.source, text=text), self.compiled.overrides)
            program = grown.link(self.real)
            drawn_from = reachable([program.start], grown.grammar.uses)
            if grown.grammar.main.names[candidate.rule] not in drawn_from:
                message = f"`start` never draws `{candidate.rule}`"
                return [Diagnostic("unreachable", message, fix="extend a rule that it draws")]
            sampler = Sampler(program, rewrites=False)
            sampler.set_weights(_favouring(candidate, program))
            examples = sampler.draw(_DRAWS, 0)
        except GencError as problem:
            return [_placed(diagnostic, candidate) for diagnostic in problem.diagnostics]
        return next(([fault] for example in examples for fault in self._misfits(example)), [])

    def _misfits(self, example: Example) -> Iterator[Diagnostic]:
        if reason := self.task.misfit(example):
            message = f"an example does not fit the task: {reason}"
            yield Diagnostic("misfit", message, fix="change the `->` or the `@` that makes it")
            return
        for label in sorted(set(self.task.labels(example)) - self.labels):
            if label not in self.written:
                fix = did_you_mean(label, self.labels) or "give the target with `->`"
                yield Diagnostic("unknown-label", f"there is no label `{label}`", fix=fix)


def _answers(definition: syntax.Node) -> Iterator[syntax.Expr]:
    """Its span labels and values."""
    for node in syntax.walk(definition):
        if isinstance(node, syntax.Labelled):
            yield node.label
        elif isinstance(node, syntax.Alternative) and node.value:
            yield node.value


def _favouring(candidate: Candidate, program: Program) -> Weights:
    """Weights under which the new alternatives are drawn often enough to show their faults."""
    count = sum(isinstance(addition, NewAlternative) for addition in candidate.additions)
    odds = list(program.written.odds)
    for site in program.sites:
        if site.name == f"{candidate.rule}.choice":
            end = site.slice.stop
            odds[end - count : end] = [sum(odds[site.slice]) / count] * count
    weights = evolve(program.written, odds=odds)
    return weights if program.is_finite(weights) else program.written


def _placed(diagnostic: Diagnostic, candidate: Candidate) -> Diagnostic:
    """A place outside the candidate may be in a file that the model has not been shown."""
    at = diagnostic.at
    is_new = at and any(at.text in addition.text for addition in candidate.additions)
    return diagnostic if is_new else evolve(diagnostic, at=None)
