"""Predictions for labelled examples, each from a model that saw neither it nor its quotes."""

from collections.abc import Sequence
from math import ceil
from typing import Protocol

from attrs import evolve, frozen

from genc.compiler.example import Example, Traced
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.plan import Plan
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.runtime.data.splits import Splits, load_splits, task_of
from genc.runtime.models.building import frozen_encoder
from genc.runtime.models.frozen import FrozenEncoder
from genc.runtime.review.quoting import near_copies
from genc.runtime.review.regression import Regression
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.forms import fingerprint, in_nfc
from genc.runtime.training.defaults import settled
from genc.runtime.training.gate import require_fit
from genc.runtime.tuning.predictor import HeldOut, Predictor

_GENERATED, _GENERATED_CHARACTERS, _GENERATED_PER_LABELLED = 1_500, 100_000, 25

_PART_CHARACTERS = 200_000
"""More labelled text than this is cut into parts, each with its own fit."""


class Fit(Protocol):
    def held_out(self) -> list[HeldOut]: ...

    def predict(self, inputs: Sequence[str]) -> list[Prediction]: ...


@frozen
class Judged:
    """The lists have an entry for each labelled example, those of train first."""

    examples: list[Example]
    predictions: list[Prediction]
    """For `seq2seq` and `tuples`, they have no target."""
    losses: list[float]
    """Minus the log-probability of the example's answer."""
    model: str
    """What made the predictions, in words."""
    fit: Fit


def labelled_splits(compiled: Compiled) -> Splits:
    """The first repeat's data. The test set is not opened."""
    plan = evolve(compiled.plan, train=evolve(compiled.plan.train, evaluate=False))
    return load_splits(evolve(compiled, plan=plan))


def held_out(compiled: Compiled, splits: Splits, weights: Weights | None = None) -> Judged:
    """For train and dev alike. `weights` are for the spec as linked to `splits.train`.

    Two versions of a spec share their random numbers, so that their losses can be compared
    example by example.
    """
    program = compiled.link(lambda: splits.train)
    count = min(_GENERATED, _GENERATED_PER_LABELLED * (len(splits.train) + len(splits.dev)))
    generated = draw(program, count, _GENERATED_CHARACTERS, weights)
    require_fit(task_of(compiled), generated)
    return judge(settled(compiled.plan, splits), [*splits.train, *splits.dev], generated)


def draw(
    program: Program, count: int, characters: int, weights: Weights | None = None
) -> list[Traced]:
    """Each example has its own seed, so an edit changes only those that meet it."""
    sampler, drawn = Sampler(program, rewrites=False), list[Traced]()
    sampler.set_weights(weights or program.written)
    while len(drawn) < count and characters > 0:
        drawn += sampler.draw(1, f"review/{len(drawn)}")
        characters -= len(drawn[-1].text)
    return drawn


def judge(plan: Plan, labelled: Sequence[Example], generated: Sequence[Example]) -> Judged:
    """`plan` is settled."""
    real, made = ([in_nfc(each)[0] for each in side] for side in (labelled, generated))
    count = ceil(sum(len(example.text) for example in real) / _PART_CHARACTERS)
    parts: dict[int, list[int]] = {}
    for place, example in enumerate(real):
        parts.setdefault(fingerprint(example.text) % count, []).append(place)
    found: dict[int, HeldOut] = {}
    for places in parts.values():
        fit, model = _fitted(plan, [real[place] for place in places], made)
        found.update(zip(places, fit.held_out(), strict=True))
    ordered = [found[place] for place in range(len(real))]
    return Judged(real, [e.prediction for e in ordered], [e.loss for e in ordered], model, fit)


def encoder_for(plan: Plan) -> FrozenEncoder | None:
    """A spec whose model is not pretrained gets none, and so needs no download."""
    assert plan.task
    is_read = plan.model.name and not get_task(plan.task).writes_text
    return frozen_encoder(plan.model) if is_read else None


def _fitted(plan: Plan, real: Sequence[Example], generated: Sequence[Example]) -> tuple[Fit, str]:
    assert plan.task
    task, share = get_task(plan.task), plan.train.real if generated else 1
    generated = generated if share < 1 else ()
    encoder = encoder_for(plan)
    # Sentence vectors know nothing of the arguments that a relation's spans mark.
    has_arguments = plan.task.kind == "classify" and all(example.spans for example in real)
    if encoder and plan.task.kind in ("classify", "tag") and not has_arguments:
        states = "the frozen word states of " * task.predicts_spans
        model = f"kernel regression on {states}{plan.model.name}"
        return Regression(task, real, generated, share, encoder), model
    fit = Predictor(plan.task, real, generated, share=share, vectors=encoder)
    for source, place in near_copies(real, generated):  # The proxy has found the quotes.
        fit.proxy.left_out[source].add(place)
    return fit, "nearest neighbours by " + (f"{plan.model.name} and " if encoder else "") + "words"
