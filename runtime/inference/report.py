"""All that `genc stats` says, as plain data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import asdict

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.task import TaskPlan
from genc.dsl.source import Location
from genc.runtime.inference.agreement import Agreement
from genc.runtime.inference.corpus import real_data
from genc.runtime.inference.coverage import Coverage, measure_coverage
from genc.runtime.inference.parameters import beside_written
from genc.runtime.inference.parser import Parser, reasons
from genc.runtime.inference.statistics import Labels, Lengths, Survey
from genc.runtime.inference.vocabulary import count_words, known_labels, known_words
from genc.runtime.specs import open_stream
from genc.runtime.tasks import get_task

Record = dict[str, Any]
MOST_EXPLAINED = 10


def measure(compiled: Compiled, count: int, seed: int = 0, rule: str = "start") -> Record:
    stream, task = open_stream(compiled, seed, rule, observed=True), compiled.plan.task
    train, unlabelled = real_data(compiled) if task else ([], [])
    labels = Labels(get_task(task) if task else None)
    survey = Survey(stream.sampler.program, labels, {example.text for example in train})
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
        "real": None,
        "unlabelled": None,
        **(_compared(survey, task, train, unlabelled) if task else {}),
    }


def _compared(
    survey: Survey, plan: TaskPlan, train: Sequence[Example], unlabelled: Sequence[str]
) -> Record:
    parser, task = Parser(survey.program), get_task(plan)
    words = known_words(parser, survey)

    def of_texts(real: Sequence[Example], agreement: Agreement | None) -> Record:
        coverage = measure_coverage(parser, survey, real, agreement)
        unmade = {*coverage.missed, *coverage.undecided}
        known = words.union(count_words(e.text for e in coverage.checked if e.text not in unmade))
        counts = count_words(example.text for example in real)
        return {
            "examples": len(real),
            "lengths": asdict(Lengths.of(example.text for example in real)),
            "missing_words": {word: n for word, n in counts.most_common() if word not in known},
            **_covered(parser, coverage),
        }

    labels, known = Labels(task).add(train), known_labels(survey)
    missing = {k: n for k, n in (labels.targets + labels.spans).most_common() if k not in known}
    real = of_texts(train, Agreement(task, plan.kind))
    return {
        "real": {**real, **_labels(labels), "missing_labels": missing},
        "unlabelled": of_texts(list(map(Example, unlabelled)), None) if unlabelled else None,
    }


def _covered(parser: Parser, coverage: Coverage) -> Record:
    seeds = {}
    if coverage.seeds:
        means, covariance = coverage.seeds
        seeds = beside_written(parser.program, means, np.sqrt(covariance.diagonal()))
    return {
        "checked": len(coverage.checked),
        "made": coverage.made,
        "mislabelled": [{**g.record(), "made": made.record()} for g, made in coverage.mislabelled],
        "missed": list(_explained(parser, coverage.missed)),
        "undecided": coverage.undecided,
        "unread": [{**_place(d.at), "message": d.message} for d in reasons(parser.opaque) if d.at],
        "parsed": coverage.parsed,
        "log_probability": coverage.log_probability,
        "seeds": seeds,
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
