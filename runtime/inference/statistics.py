"""What a grammar makes, measured on a sample."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from attrs import define, field, frozen

from genc.compiler.example import Example, Traced, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.spacing import WORD
from genc.runtime.sampling.rejections import Rejections
from genc.runtime.tasks import Task
from genc.runtime.tasks.tag import has_label
from genc.runtime.tasks.task import label_text

_MOST_CLASSES = 200
"""Without a task to say so, targets with more values than this are not taken for labels."""


@frozen
class Lengths:
    """In words."""

    least: int
    median: int
    mean: float
    p95: int
    most: int

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Lengths":
        sizes = sorted(len(WORD.findall(text)) for text in texts)
        median, p95 = (sizes[int(share * len(sizes))] for share in (0.5, 0.95))
        return cls(sizes[0], median, fmean(sizes), p95, sizes[-1])


@define
class Labels:
    """How many examples have each label, and how many spans."""

    task: Task | None
    targets: Counter[str] = field(factory=Counter)
    spans: Counter[str] = field(factory=Counter)

    def add(self, examples: Iterable[Example]) -> "Labels":
        for example in examples:
            self.spans.update(span.label for span in example.spans)
            self.targets.update(self._of_target(Example(example.text, example.target)))
        return self

    @property
    def classes(self) -> Counter[str]:
        return self.targets if self.task or len(self.targets) <= _MOST_CLASSES else Counter()

    def _of_target(self, example: Example) -> Iterable[str]:
        if self.task:
            return () if self.task.misfit(example) else set(self.task.labels(example))
        return [label_text(example.target)] if has_label(example) else []


@define
class Survey:
    """A sample's figures. It is fed examples from an observed sampler, a block at a time."""

    program: Program
    labels: Labels
    rejections: Rejections = field(factory=Rejections)
    texts: Counter[str] = field(factory=Counter)
    drawn: set[int] = field(factory=set)

    def add(self, examples: Sequence[Traced]) -> None:
        self.labels.add(examples)
        self.rejections.add(examples)
        self.texts.update(example.text for example in examples)
        for example in examples:
            self.drawn.update(step for step in example.trace if type(step) is int)
            self.drawn.update(step.option for step in example.trace if type(step) is Weighed)

    @property
    def duplicate_rate(self) -> float:
        return 1 - len(self.texts) / self.texts.total()

    def unused(self) -> Iterator[tuple[Site, list[int]]]:
        """Each site's options that were never drawn, if it has any."""
        for site in self.program.sites:
            if options := [i for i in range(site.size) if site.offset + i not in self.drawn]:
                yield site, options
