"""Labelling a task's unlabelled text with a model, and adding what is sure to the spec."""

from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter

import torch
from attrs import evolve, frozen

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.plan import Plan
from genc.runtime.data.splits import Splits, task_of
from genc.runtime.decoding.calibration import Floats
from genc.runtime.harvesting.neighbours import in_domain, voted, with_scores, word_vectors
from genc.runtime.harvesting.reparsing import reparsed
from genc.runtime.harvesting.rules import HARVEST, has_harvest, why_not_extensible, with_harvest
from genc.runtime.harvesting.selection import surest, to_read
from genc.runtime.models.building import frozen_encoder
from genc.runtime.models.kernel import Kernel
from genc.runtime.specs import compile_text
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.training.arm import fit_model
from genc.runtime.training.checkpoints import load_checkpoint, save_checkpoint
from genc.runtime.training.defaults import settled
from genc.runtime.training.monitor import Monitor
from genc.runtime.training.stages import Stage, plan_stages

MOST_TAGGED, MOST_CLASSIFIED = 4_000, 6_000

SPANS_KEPT, _LABELS_KEPT, _LABEL_LISTS_KEPT = 0.6, 0.9, 0.5
"""Shares of the predictions."""

_BLEND = 0.4
"""Fixed, so that dev does not choose it."""

_NOTHING = "Nothing was harvested from the unlabelled text: {}."

_MOST_COMPARED = 4_000
_GENERATED, _GENERATED_CHARACTERS = 5_000, 500_000


@frozen
class Harvest:
    compiled: Compiled
    """With the harvest, if there is one."""
    note: str
    """What came of the unlabelled text."""
    seconds: float = 0.0


def harvest(
    compiled: Compiled,
    splits: Splits,
    repeat: int = 0,
    say: Callable[[str], None] = lambda _: None,
    checkpoint: Path | None = None,
) -> Harvest:
    """The result depends on the first three arguments alone, and on no label of the test set.

    With no test set the dev score is the verdict, so no label of dev has a part in it either.
    """
    if reason := why_no_harvest(compiled, splits):
        return Harvest(compiled, _NOTHING.format(reason))
    if not (made := checkpoint and load_checkpoint(checkpoint)):
        started = perf_counter()
        text, note = _harvested(compiled, splits, repeat, say)
        made = {"text": text, "note": note, "seconds": perf_counter() - started}
        if checkpoint:
            save_checkpoint(made, checkpoint)
    grown = compile_text(evolve(compiled.source, text=made["text"]), compiled.overrides)
    return Harvest(grown, made["note"], made["seconds"])


def harvest_if_helpful(
    compiled: Compiled, splits: Splits, repeat: int, say: Callable[[str], None], checkpoint: Path
) -> Harvest:
    """For a run, in which nobody prunes the harvest before a model trains on it."""
    task = get_task(task_of(compiled), [*splits.train, *splits.dev])
    if task.multilabel and not task.predicts_spans:
        reason = "a model misses too many of a text's labels. `genc grow` writes a harvest to mend"
        return Harvest(compiled, _NOTHING.format(reason))
    return harvest(compiled, splits, repeat, say, checkpoint)


def _harvested(
    compiled: Compiled, splits: Splits, repeat: int, say: Callable[[str], None]
) -> tuple[str, str]:
    """The spec's new text, and a note on it."""
    plan = settled(compiled.plan, splits)
    assert plan.task
    task, seed, kept = get_task(plan.task), f"{plan.train.seed}/{repeat}/harvest", []
    say("choosing unlabelled texts")
    read, texts, vectors = _in_domain(plan, splits, seed)
    if texts:
        say(f"training a model to label {len(texts):,} texts")
        predictions = _labelled(evolve(compiled, plan=plan), splits, texts, vectors, seed)
        share = _LABEL_LISTS_KEPT if task.multilabel else _LABELS_KEPT
        kept = surest(predictions, task, SPANS_KEPT if task.predicts_spans else share)
    note = (
        f"Of {len(splits.unlabelled):,} unlabelled texts, {read:,} were read, {len(texts):,} were "
        f"like the labelled ones, and {len(kept):,} became model-labelled rules."
    )
    return with_harvest(compiled, kept, bool(splits.test)) if kept else compiled.source.text, note


def _labelled(
    compiled: Compiled, splits: Splits, texts: Sequence[str], vectors: Floats, seed: str
) -> list[Prediction]:
    """What a model of the tuned spec says of each text, corrected by what it says of the others."""
    plan = compiled.plan
    blend = _BLEND if plan.model.is_fine_tuned else 0
    train = evolve(plan.train, refit=plan.train.refit if splits.test else 0, blend=blend)
    compiled = evolve(compiled, plan=evolve(plan, train=train))
    with torch.random.fork_rng():
        stages = plan_stages(compiled, splits, "auto", seed)
        model, *_ = fit_model(compiled, stages, "fixed", seed, Monitor(None, None))
    # Raw, as calibration is fitted to dev.
    examples = [Example(text) for text in texts]
    predictions = model.predict_raw(examples)
    if isinstance(model, Kernel):
        vectors = with_scores(vectors, model.logits(examples)[:, 1:].numpy())
    return _corrected(predictions, plan, stages.late, vectors)


def _corrected(
    predictions: list[Prediction], plan: Plan, stage: Stage, vectors: Floats
) -> list[Prediction]:
    assert plan.task
    task = get_task(plan.task)
    if not task.multilabel and all(map(task.target_labels, predictions)):
        predictions = voted(predictions, vectors)
    if not task.predicts_spans:
        return predictions
    drawn = stage.generated.gate.preview(stage.generated.pool(_GENERATED, _GENERATED_CHARACTERS))
    return reparsed(predictions, stage.real, drawn)


def why_no_harvest(compiled: Compiled, splits: Splits) -> str | None:
    kind = task_of(compiled).kind
    if has_harvest(compiled.grammar):
        return f"the spec has a harvest already, in the rule `{HARVEST}`"
    if kind not in ("classify", "tag"):
        return f"genc harvests for `classify` and `tag`, and this task is `{kind}`"
    if kind == "classify" and all(example.spans for example in splits.train):
        return "the labels are about marked spans, which that text has not"
    if not splits.unlabelled:
        return "it has no text that is not in dev or test"
    return why_not_extensible(compiled)


def _in_domain(plan: Plan, splits: Splits, seed: str) -> tuple[int, list[str], Floats]:
    """How many texts were read, those that are like the labelled ones, and their vectors."""
    assert plan.task
    most = MOST_TAGGED if get_task(plan.task).predicts_spans else MOST_CLASSIFIED
    read = to_read(splits.unlabelled, splits.train, most, seed)
    labelled = [*splits.train, *splits.dev]
    texts = [*read, *(example.text for example in labelled[:: 1 + len(labelled) // _MOST_COMPARED])]
    encoder = frozen_encoder(plan.model) if plan.model.name else None
    vectors = encoder.sentences(texts).numpy() if encoder else word_vectors(texts)
    rows = in_domain(vectors[: len(read)], vectors[len(read) :]) if read else []
    return len(read), [read[row] for row in rows], vectors[rows]
