"""What a grammar makes, measured on a sample."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain
from statistics import fmean

from attrs import define, field, frozen
from msgspec import structs

from genc.compiler.example import Example, Traced, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.spacing import WORD
from genc.runtime.sampling.rejections import Rejections
from genc.runtime.tasks import Task
from genc.runtime.tasks.tag import has_label
from genc.runtime.tasks.task import label_text

_MOST_KEPT = 20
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
        sizes = sorted(len(t.split() if t.isascii() else WORD.findall(t)) for t in texts)
        median, p95 = (sizes[int(share * len(sizes))] for share in (0.5, 0.95))
        return cls(sizes[0], median, fmean(sizes), p95, sizes[-1])


@define
class Labels:
    """How many examples have each label, and how many spans."""

    task: Task | None
    targets: Counter[str] = field(factory=Counter)
    spans: Counter[str] = field(factory=Counter)

    def add(self, examples: Sequence[Example]) -> "Labels":
        self.spans.update(span.label for example in examples for span in example.spans)
        self.targets.update(label for example in examples for label in self._of_target(example))
        return self

    @property
    def classes(self) -> Counter[str]:
        return self.targets if self.task or len(self.targets) <= _MOST_CLASSES else Counter()

    def _of_target(self, example: Example) -> Iterable[str]:
        if self.task:
            bare = Example(example.text, example.target)
            return () if self.task.misfit(bare) else self.task.target_labels(bare)
        return [label_text(example.target)] if has_label(example) else []


@define
class Survey:
    """A sample's figures. It is fed examples from an observed sampler, a block at a time."""

    program: Program
    labels: Labels
    wanted: Set[str] = frozenset()
    kept: dict[str, list[Traced]] = field(factory=dict)
    """The first few examples of each text that is `wanted`."""
    rejections: Rejections = field(factory=Rejections)
    texts: Counter[str] = field(factory=Counter)
    drawn: set[int] = field(factory=set)

    def add(self, examples: Sequence[Traced]) -> None:
        self.labels.add(examples)
        self.rejections.add(examples)
        self.texts.update(example.text for example in examples)
        steps = list(chain.from_iterable(example.trace for example in examples))
        self.drawn.update([step for step in steps if type(step) is int])
        self.drawn.update([step.option for step in steps if type(step) is Weighed])
        for example in (example for example in examples if example.text in self.wanted):
            if len(kept := self.kept.setdefault(example.text, [])) < _MOST_KEPT:
                kept.append(structs.replace(example, trace=()))

    @property
    def duplicate_rate(self) -> float:
        return 1 - len(self.texts) / self.texts.total()

    def unused(self) -> Iterator[tuple[Site, list[int]]]:
        """Each site's options that were never drawn, if it has any."""
        for site in self.program.sites:
            if options := [i for i in range(site.size) if site.offset + i not in self.drawn]:
                yield site, options
