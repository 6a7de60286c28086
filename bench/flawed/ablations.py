"""`auto` with one part taken out, and the cases on which that part should matter."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from unittest.mock import patch

from genc.runtime.tuning.auto import THRESHOLD
from genc.runtime.tuning.quotes import quotes


@dataclass(frozen=True)
class Ablation:
    name: str
    replacement: object
    cases: tuple[str, ...]
    """`damaged` stands for all the damaged specs."""

    def applied(self) -> AbstractContextManager[object]:
        return patch(f"genc.runtime.tuning.{self.name}", self.replacement)


ABLATIONS = {
    "Leaving quotes out": Ablation(
        "proxy.quotes", lambda real, generated: quotes(real, []), ("parroting", "careless_snips")
    ),
    "The threshold": Ablation("auto.THRESHOLD", 0.0, ("already_right", "careless_snips")),
    "A lower bar for what misleads": Ablation("auto.HARM_THRESHOLD", THRESHOLD, ("damaged",)),
    "The cost of idle weight": Ablation("objective.DOUBT", 0.0, ("easy_member", "shallow")),
    "Dropping what hurts": Ablation("auto._harmful", lambda found: [], ("noisy", "damaged")),
    "Redrawing the pool": Ablation("auto.REDRAWS", 0, ("far_seed", "shallow", "damaged")),
    "A free start for seeds and slopes": Ablation(
        "auto._off_the_saddle",
        lambda objective: objective.pool.parameters.zeros(),
        ("far_seed", "together"),
    ),
    "Learning the share of real examples": Ablation(
        "auto.learnt_share", lambda objective, point, written, threshold: written, ("stuck",)
    ),
}
