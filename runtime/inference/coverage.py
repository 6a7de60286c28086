"""Which real texts a grammar makes, whether with their targets, and how probable it finds them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
from attrs import define, field

from genc.compiler.example import Example, Traced
from genc.runtime.inference.agreement import Agreement
from genc.runtime.inference.chart import Node
from genc.runtime.inference.likelihood import Likelihood
from genc.runtime.inference.parameters import Floats, Parameters
from genc.runtime.inference.parser import Parser
from genc.runtime.inference.replaying import Readings, if_mostly_wrong, readings_of
from genc.runtime.inference.statistics import Survey
from genc.runtime.sampling.sampler import Sampler

MOST_PARSED = 2000
_FEWEST_PARSED = 200
_MOST_STEPS = 1_000_000
"""Once `_FEWEST_PARSED` texts are parsed, this many steps of the parser end the sample."""


@define
class Coverage:
    """Of all the real examples or, if they are many or slow to parse, of a random sample."""

    checked: list[Example] = field(factory=list)
    missed: list[str] = field(factory=list)
    """The texts that the grammar cannot make."""
    undecided: list[str] = field(factory=list)
    """Those that only what the parser cannot read may make."""
    mislabelled: list[tuple[Example, Traced]] = field(factory=list)
    """Examples whose text it mostly makes with another target or other spans, and one such."""
    parsed: int = 0
    log_probability: float | None = None
    """The mean over the texts that parse."""
    seeds: tuple[Floats, Floats] | None = None
    """The mean and covariance of the seeds behind those texts."""

    @property
    def made(self) -> int:
        return len(self.checked) - len(self.missed) - len(self.undecided) - len(self.mislabelled)


def measure_coverage(
    parser: Parser, survey: Survey, real: Sequence[Example], agreement: Agreement | None
) -> Coverage:
    """Without `agreement` the examples are unlabelled, and only their texts are compared."""
    reader, coverage = _Reader(parser, agreement), Coverage()
    likelihood = Likelihood(parser.program, reader.forests(real))
    parameters, counts = Parameters.of(parser.program), Counter(e.text for e in reader.checked)
    logs = likelihood.logs(parameters)
    copies = np.array([counts[text] for text in reader.parsed], float) * (logs > -np.inf)
    if copies.any():
        coverage.parsed = round(copies.sum())
        coverage.log_probability = float(np.nan_to_num(logs, neginf=0) @ copies / copies.sum())
        coverage.seeds = likelihood.expect(parameters, copies)[1].seeds(parameters)
    possible = {text for text, count in zip(reader.parsed, copies, strict=True) if count}
    golds = defaultdict(list)
    for example in real:
        if example.text in counts:
            golds[example.text].append(example)
    coverage.checked = reader.checked
    for example in reader.checked:
        text = example.text
        if text not in possible and text not in survey.texts:
            (coverage.undecided if text in reader.unread else coverage.missed).append(text)
        elif agreement:
            ways = reader.readings.get(text) or [(1, made) for made in survey.kept.get(text, ())]
            ways = [w for w in ways if agreement.question(w[1]) == agreement.question(example)]
            if wrong := if_mostly_wrong(agreement, ways, golds[text]):
                coverage.mislabelled.append((example, wrong[0]))
    return coverage


class _Reader:
    def __init__(self, parser: Parser, agreement: Agreement | None) -> None:
        self._parser = parser
        self._sampler = Sampler(parser.program, rewrites=False) if agreement else None
        self.checked: list[Example] = []
        self.parsed: list[str] = []
        self.unread: set[str] = set()
        self.readings: dict[str, Readings] = {}

    def forests(self, real: Sequence[Example]) -> Iterator[Node]:
        """One for each of `parsed`, which it fills in as it goes, with the other attributes."""
        order = Random(0).sample(range(len(real)), len(real))
        tried: set[str] = set()
        steps = taken = 0
        for text in (real[index].text for index in order):
            if text not in tried:
                is_slow = len(tried) >= _FEWEST_PARSED and steps > _MOST_STEPS
                if is_slow or len(tried) == MOST_PARSED:
                    break
                tried.add(text)
                chart = self._parser.try_parse(text)
                steps += chart.steps + len(chart.attempts) if chart else _MOST_STEPS
                if not chart or chart.opaque:
                    self.unread.add(text)
                if chart and chart.root:
                    self._note(text, chart.root)
                    yield chart.root
            taken += 1
        self.checked = [real[index] for index in sorted(order[:taken])]

    def _note(self, text: str, root: Node) -> None:
        self.parsed.append(text)
        if self._sampler:
            ways = readings_of(self._sampler, root)
            self.readings[text] = [way for way in ways if way[1].text == text]
