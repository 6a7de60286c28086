"""Whether two examples have the same input, and whether they then have the same answer."""

from collections.abc import Hashable

from attrs import frozen

from genc.compiler.example import Example
from genc.runtime.tasks import Task
from genc.runtime.text.forms import comparison_key


@frozen
class Agreement:
    task: Task
    kind: str

    def key(self, text: str) -> str:
        """A label does not depend on case or punctuation, but a target that copies words may."""
        return comparison_key(text) if self.kind in ("classify", "tag") else text.strip()

    def question(self, example: Example) -> Hashable:
        """All that a model is given. Spans that it does not predict are part of that."""
        return self.key(example.text), None if self.task.predicts_spans else self._marked(example)

    def holds(self, one: Example, other: Example) -> bool:
        same_spans = not self.task.predicts_spans or self._marked(one) == self._marked(other)
        return same_spans and self.of_targets(one, other)

    def of_targets(self, one: Example, other: Example) -> bool:
        """In `tag`, an example without a label agrees with any label."""
        if one.target == other.target:
            return True
        bare = [Example(example.text, example.target) for example in (one, other)]
        scores = (self.task.scores([a], [b]) for a, b in (bare, bare[::-1]))
        return any(1 in (each["accuracy"], each.get("value")) for each in scores)

    def _marked(self, example: Example) -> tuple[tuple[str, str], ...]:
        return tuple((self.key(example.text[s.start : s.end]), s.label) for s in example.spans)
