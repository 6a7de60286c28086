"""Real texts that a grammar can make, but labels otherwise than the real data does."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, takewhile
from time import process_time
from typing import TypeVar

from genc.compiler.example import Event, Example, Traced
from genc.compiler.program import Program
from genc.compiler.support.values import brief
from genc.dsl.diagnostics import Diagnostic, GencError, Note
from genc.dsl.source import Location
from genc.runtime.checking.trial import answer, warning
from genc.runtime.inference.agreement import Agreement
from genc.runtime.inference.parser import Parser
from genc.runtime.inference.replaying import Readings, if_mostly_wrong, readings_of
from genc.runtime.sampling.derivation import Decision, derivation
from genc.runtime.sampling.sampler import Sampler

T = TypeVar("T")

_LONGEST_PARSED = 200
_MOST_SHOWN = 5


def wrong_targets(
    sampler: Sampler,
    agreement: Agreement,
    trial: Sequence[Traced],
    real: Sequence[Example],
    unknown: set[str],
    seconds: float,
) -> Iterator[Diagnostic]:
    """A warning for each line that is to blame. A text counts if it is mostly made wrong.

    The labels in `unknown` have a warning of their own.
    """
    copies = defaultdict(list)
    for example in sorted(real, key=lambda example: len(example.text)):
        copies[agreement.question(example)].append(example)
    readings = _readings(sampler, agreement, trial, copies, seconds)
    by_place = defaultdict(list)
    for question, ways in readings.items():
        golds = copies[question]
        if wrong := if_mostly_wrong(agreement, ways, golds):
            known = (made for made in wrong if unknown.isdisjoint(agreement.task.labels(made)))
            blamed = {_blame(sampler.program, agreement, made, golds[0]): made for made in known}
            for at, made in blamed.items():
                by_place[at].append((made, golds[0]))
    for at, pairs in sorted(by_place.items(), key=lambda item: -len(item[1]))[:_MOST_SHOWN]:
        with_spans = agreement.of_targets(*pairs[0])
        ours, theirs = (answer(example, with_spans) for example in pairs[0])
        gives = f"{brief(pairs[0][1].text)} the {'spans' if with_spans else 'target'} {ours}"
        message = f"this gives {gives}, but the real data says {theirs}"
        share = (
            f"{len(pairs):,} of the {len(readings):,} real texts that the grammar was seen to make"
        )
        fix = "correct the rule, or the real label if that is what is wrong"
        yield warning("wrong-target", message, at, fix, (Note(f"it errs on {share}"),))


def _readings(
    sampler: Sampler,
    agreement: Agreement,
    trial: Sequence[Traced],
    copies: dict[Hashable, list[Example]],
    seconds: float,
) -> dict[Hashable, Readings]:
    """By parsing as far as the grammar and the time allow, and otherwise by drawing."""
    parser, drawn = Parser(sampler.program), list(trial)
    if parser.opaque:
        for block in _within(seconds / 3, count()):
            drawn += sampler.draw(len(trial) // 4 + 1, f"check/{block}")
    found: dict[Hashable, Readings] = defaultdict(list)
    for example in drawn:
        if (question := agreement.question(example)) in copies:
            found[question].append((1, example))
    for question, (gold, *_) in _within(seconds, copies.items()):
        # Grammars are often written in lower case, and without a full stop.
        spellings = dict.fromkeys([gold.text, gold.text.lower().rstrip(" .?!")])
        for text in spellings if len(gold.text) <= _LONGEST_PARSED else ():
            ways = _parsed(parser, sampler, text)
            if ways := [way for way in ways if agreement.question(way[1]) == question]:
                found[question] = ways
                break
    return found


def _parsed(parser: Parser, sampler: Sampler, text: str) -> Readings:
    with suppress(GencError):  # The text takes too many steps.
        if root := parser.parse(text).root:
            return readings_of(sampler, root)
    return []


def _within(seconds: float, items: Iterable[T]) -> Iterator[T]:
    end = process_time() + seconds
    return takewhile(lambda _: process_time() < end, items)


def _blame(program: Program, agreement: Agreement, made: Traced, gold: Example) -> Location:
    """The innermost alternative that yields the wrong target, or else one that marks the span."""
    labels = {span.label for span in made.spans}
    stray = sorted(labels - {span.label for span in gold.spans} or labels)
    is_target_right = agreement.of_targets(made, gold)
    clues = [f"@{label}" for label in stray] if is_target_right else ["->"]
    open_rules: list[list[Location]] = [[]]
    for step in derivation(program, made.trace):
        if isinstance(step, Decision) and step.site.kind == "choice":
            open_rules[-1].append(step.at)
        elif isinstance(step, Event) and step.kind == "entered":
            open_rules.append([])
        elif isinstance(step, Event) and step.kind == "left":
            taken = [at for at in open_rules.pop() if any(clue in at.text for clue in clues)]
            if is_target_right and taken:
                return taken[-1]
            if not is_target_right and step.value == made.target != step.text:
                return taken[-1] if taken else step.at
    return program.start.at
