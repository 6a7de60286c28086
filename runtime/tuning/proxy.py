"""A cheap stand-in for the model, in which a real example can be held out without refitting."""

from collections import defaultdict
from collections.abc import Sequence

from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.tuning.decisions import Decisions, Question
from genc.runtime.tuning.neighbours import Neighbours
from genc.runtime.tuning.quotes import quotes
from genc.runtime.tuning.traces import indices, reals
from genc.runtime.tuning.views import Stated, Vectors


class Proxy:
    """Nearest neighbours among the real examples and the generated ones, numbered in that order."""

    def __init__(
        self,
        decisions: Decisions,
        real: Sequence[Example],
        generated: Sequence[Example],
        vectors: Vectors | None = None,
    ) -> None:
        examples = [*real, *generated]
        self.left_out = quotes(real, generated)
        made = [decisions(example) for example in examples]
        self.sizes = reals([len(each) for each in made])
        """How many decisions each example has."""
        known: dict[Question, list[Stated]] = defaultdict(list)
        owners: dict[Question, list[int]] = defaultdict(list)
        for owner, example in enumerate(examples):
            for decision in made[owner]:
                known[decision.question].append((example.text, decision))
                owners[decision.question].append(owner)
        self.questions = {
            name: Neighbours(known[name], indices(each), self.left_out, len(examples), vectors)
            for name, each in owners.items()
            if each[0] < len(real)
        }

    def fit(self, weights: Tensor) -> None:
        """`weights` says how much each example counts."""
        for neighbours in self.questions.values():
            neighbours.fit(weights)
