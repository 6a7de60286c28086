"""`task seq2seq`: a string for a text."""

from collections.abc import Mapping, Sequence
from math import isclose
from typing import ClassVar

from genc.compiler.example import Example
from genc.runtime.tasks.equations import solve
from genc.runtime.tasks.task import Metric, Task, label_text, share, wrong_target


def same_text(predicted: Example, gold: Example) -> bool:
    return label_text(predicted.target).strip() == label_text(gold.target).strip()


def same_value(predicted: Example, gold: Example) -> bool:
    found, wanted = solve(predicted.target), solve(gold.target)
    return found is not None and wanted is not None and isclose(found, wanted, abs_tol=1e-6)


class Seq2Seq(Task):
    general: ClassVar[Mapping[str, Metric]] = {"accuracy": share(same_text)}
    writes_text: ClassVar[bool] = True
    special: ClassVar[Mapping[str, Metric]] = {"value": share(same_value)}
    target_columns: ClassVar[Sequence[str]] = (
        "output answer completion response summary translation label".split()
    )

    def misfit(self, example: Example) -> str | None:
        if not isinstance(example.target, str):
            return wrong_target(example, "a string")
        if self.metric == "value" and solve(example.target) is None:
            return wrong_target(example, "arithmetic with a value, like `X = (3 + 4) * 2`")
        return None
