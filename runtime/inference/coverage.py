"""What a grammar misses of the real training data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from genc.compiler import ir
from genc.compiler.example import Example
from genc.compiler.program import Program
from genc.dsl.diagnostics import GencError
from genc.dsl.graphs import reachable
from genc.dsl.spacing import WORD
from genc.runtime.inference.parser import Parser
from genc.runtime.inference.statistics import Labels, Survey

_BARE = re.compile(r"\w+(?:['’]\w+)*")


@frozen
class Coverage:
    real: Sequence[Example]
    labels: Labels
    """Those of the real examples."""
    missing_words: Counter[str]
    missing_labels: Counter[str]
    missed: Sequence[str]
    """The real texts that the grammar cannot make."""
    undecided: Sequence[str]
    """Those that only what the parser cannot read may make."""

    @property
    def made(self) -> int:
        return len(self.real) - len(self.missed) - len(self.undecided)


def measure_coverage(parser: Parser, survey: Survey, real: Sequence[Example]) -> Coverage:
    texts = [example.text for example in real]
    verdicts = {text: text in survey.texts or _makes(parser, text) for text in dict.fromkeys(texts)}
    written = list(_written(parser.program))
    made = [text for text in verdicts if verdicts[text]]
    words = set(_words([*survey.texts, *made, *written, *parser.strings()]))
    labels = Labels(survey.labels.task).add(real)
    known = {*survey.labels.targets, *survey.labels.spans, *_labels(parser.program)}
    return Coverage(
        real,
        labels,
        Counter(word for word in _words(texts) if word not in words),
        Counter({k: n for k, n in (labels.targets + labels.spans).items() if k not in known}),
        [text for text in texts if verdicts[text] is False],
        [text for text in texts if verdicts[text] is None],
    )


def _makes(parser: Parser, text: str) -> bool | None:
    try:
        chart = parser.parse(text)
    except GencError:  # It is too long to parse.
        return None
    return True if chart.root else None if chart.opaque else False


def _words(texts: Iterable[str]) -> list[str]:
    return _BARE.findall(" ".join(WORD.findall(" ".join(texts).lower())))


def _parts(program: Program) -> Iterator[ir.Part]:
    for symbol in reachable([program.start], program.grammar.callees):
        yield from ir.walk(program.grammar.rules[symbol].body)


def _written(program: Program) -> Iterator[str]:
    """Words that a sample may be too small to show, and that may stand where no parser reads."""
    for site in program.elements:
        yield from site.options
    parts = list(_parts(program))
    values = [part.value for part in parts if isinstance(part, ir.Sequence) and part.value]
    unspoken = {part for value in values for part in ir.walk(value)}
    yield from (part.text for part in parts if isinstance(part, ir.Text) and part not in unspoken)


def _labels(program: Program) -> Iterator[str]:
    """Labels that a sample may be too small to show."""
    for part in _parts(program):
        match part:
            case ir.Labelled(label=str(label)) | ir.Sequence(value=ir.Text(label)):
                yield label
