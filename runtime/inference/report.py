"""All that `genc stats` says, as plain data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import asdict

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.dsl.source import Location
from genc.runtime.data.splits import load_train
from genc.runtime.inference.coverage import measure_coverage
from genc.runtime.inference.parser import Parser, reasons
from genc.runtime.inference.statistics import Labels, Lengths, Survey
from genc.runtime.sampling.stream import open_stream
from genc.runtime.tasks import get_task

Record = dict[str, Any]
MOST_EXPLAINED = 10


def measure(compiled: Compiled, count: int, seed: int = 0, rule: str = "start") -> Record:
    stream, task = open_stream(compiled, seed, rule, observed=True), compiled.plan.task
    survey = Survey(stream.sampler.program, Labels(get_task(task) if task else None))
    for block in stream.blocks(count):
        survey.add(block)
    rates = sorted(survey.rejections.rates.items(), key=lambda pair: -pair[1])
    return {
        "examples": count,
        "lengths": asdict(Lengths.of(survey.texts.elements())),
        **_labels(survey.labels),
        "distinct": len(survey.texts),
        "duplicate_rate": survey.duplicate_rate,
        "most_repeated": {text: n for text, n in survey.texts.most_common(3) if n > 1},
        "unused": list(_unused(survey)),
        "where": [{**_place(at), "source": at.text, "rejection_rate": rate} for at, rate in rates],
        "redraw_rate": survey.rejections.redraw_rate,
        "real": _real(survey, load_train(compiled)) if task else None,
    }


def _real(survey: Survey, real: Sequence[Example]) -> Record:
    parser = Parser(survey.program)
    coverage = measure_coverage(parser, survey, real)
    return {
        "examples": len(real),
        "lengths": asdict(Lengths.of(example.text for example in real)),
        **_labels(coverage.labels),
        "missing_words": _by_count(coverage.missing_words),
        "missing_labels": _by_count(coverage.missing_labels),
        "made": coverage.made,
        "missed": list(_explained(parser, coverage.missed)),
        "undecided": list(coverage.undecided),
        "unread": [{**_place(d.at), "message": d.message} for d in reasons(parser.opaque) if d.at],
    }


def _explained(parser: Parser, texts: Sequence[str]) -> Iterator[Record]:
    for text in texts[:MOST_EXPLAINED]:
        stuck = parser.stuck(text)
        yield {"text": text, "position": stuck.position, "expected": str(stuck)}
    yield from ({"text": text} for text in texts[MOST_EXPLAINED:])


def _unused(survey: Survey) -> Iterator[Record]:
    for site, options in survey.unused():
        about = {"site": site.name, "kind": site.kind, "of": site.size}
        if site.places:
            for i in options:
                yield {**_place(site.places[i]), **about, "options": [site.options[i]]}
        else:
            yield {**_place(site.at), **about, "options": [site.options[i] for i in options]}


def _labels(labels: Labels) -> Record:
    return {"labels": _by_count(labels.classes), "spans": _by_count(labels.spans)}


def _by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(counts.most_common())


def _place(at: Location) -> Record:
    return {"file": at.source.name, "line": at.line}
