"""What every generated example passes before a model sees it."""

from collections.abc import Iterable, Sequence

from attrs import Factory, define, frozen

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.runtime.tasks import get_task
from genc.runtime.tasks.exposure import Exposure
from genc.runtime.text.forms import fingerprint, in_nfc


@define
class Tally:
    withheld: int = 0
    """Copies of dev or test texts, which were kept out of training."""
    leaked: int = 0
    """Copies of test texts that were trained on, which only a closed task allows."""
    exposure: Exposure = Factory(Exposure)


@frozen
class Gate:
    """The sets hold fingerprints."""

    plan: TaskPlan
    barred: frozenset[int]
    test: frozenset[int]
    tally: Tally

    def admit(self, generated: Sequence[Example]) -> dict[int, Example]:
        """The examples that may be trained on, in NFC, by their places."""
        require_fit(self.plan, generated)
        admitted, labels = {}, get_task(self.plan).labels
        for place, example in enumerate(generated):
            if (key := fingerprint(example.text)) in self.barred:
                self.tally.withheld += 1
            else:
                self.tally.leaked += key in self.test
                self.tally.exposure.texts.add(key)
                self.tally.exposure.labels.update(labels(example))
                admitted[place] = in_nfc(example)[0]
        return admitted

    def preview(self, generated: Sequence[Example]) -> list[Example]:
        """What `admit` would give, without counting it."""
        return [*Gate(self.plan, self.barred, self.test, Tally()).admit(generated).values()]


def fingerprints(examples: Iterable[Example]) -> frozenset[int]:
    return frozenset(fingerprint(example.text) for example in examples)


def require_fit(plan: TaskPlan, generated: Sequence[Example]) -> None:
    misfit = get_task(plan).misfit
    for example in generated:
        if reason := misfit(example):
            message = f"the generated {example.text!r:.80} does not fit the task: {reason}"
            fix = "change what `start` yields, or the kind of the task"
            raise error("misfit", message, plan.at(), fix)
