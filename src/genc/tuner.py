"""Tuning a generator from inside your own training loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from genc.compiler.example import Traced
from genc.compiler.sites import BySite
from genc.compiler.tuned import write_tuned
from genc.dsl.diagnostics import error
from genc.runtime.outputs import Output, files_of
from genc.runtime.tuning.ascent import Rewards
from genc.runtime.tuning.blackbox import SimulatorTuner, make_tuner
from genc.runtime.tuning.shares import shares

if TYPE_CHECKING:
    from genc.spec import Spec

__all__ = ["SimulatorTuner", "Tuner"]


class Tuner:
    """Samples from a spec, and moves its weights and seeds towards the examples that you reward.

    The spec's `tune` block sets the optimiser, its rate, the baseline and the prior. The spec
    itself does not change.
    """

    def __init__(self, spec: "Spec", seed: int = 0) -> None:
        self._spec = spec
        self._tuner = make_tuner(spec.program, spec.compiled.plan.tune, seed)

    def sample(self, count: int) -> list[Traced]:
        """The next examples, drawn with the weights learnt so far."""
        return self._tuner.sample(count)

    def step(self, batch: Sequence[Traced], rewards: Rewards) -> None:
        """Learn from examples that `sample` made and a reward for each. Higher is better."""
        if not all(isinstance(example, Traced) for example in batch):
            message = "an example has no trace of the choices that made it"
            raise error("no-trace", message, fix="draw the batch with this tuner's `sample`")
        self._tuner.step(batch, rewards)

    @property
    def weights(self) -> dict[str, list[tuple[str, float]]]:
        """For each site, its options and their shares of its weight."""
        sites, weights = self._tuner.program.sites, self._tuner.weights
        return BySite({s: list(zip(s.options, shares(s, weights), strict=True)) for s in sites})

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the spec with the learnt weights and seeds in it.

        It never replaces the spec or its data. Only `force` replaces a file written by hand.
        """
        path, tuner = Path(path), self._tuner
        text = write_tuned(self._spec.compiled, tuner.program, tuner.weights, path.parent)
        Output(path, files_of(self._spec.compiled), force).write_text(text)
