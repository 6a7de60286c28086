"""All that a model is built from, apart from its weights."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.tasks.tag import trimmed_spans
from genc.runtime.text.words import split

# Tagging meets the most new words. A sequence often depends on every word of its input.
_WORD_DROPOUT = {"tag": 0.3, "classify": 0.15, "tuples": 0.15, "seq2seq": 0.02}

# The share of spans that may end inside a word before a tagger reads characters instead.
_TOLERATED_MISFITS = 0.02


@frozen
class Blueprint:
    task: TaskPlan
    plan: ModelPlan
    features: Sequence[str]
    """The encoder's vocabulary."""
    head: str
    facts: Mapping[str, Any]
    """What the head found in the data, as JSON values: its constructor's keyword arguments."""


def with_defaults(plan: ModelPlan, task: TaskPlan, examples: Sequence[Example]) -> ModelPlan:
    """The plan with a value for each entry that depends on the task or the data."""
    word_dropout = {"memory": 0.0, "pretrained": 0.15 * (task.kind != "seq2seq")}
    defaults: dict[str, Any] = {
        "numbers": task.metric == "value",
        "characters": task.kind == "tag" and _spans_split_words(examples),
        "word_dropout": word_dropout.get(plan.kind, _WORD_DROPOUT[task.kind]),
        "dropout": 0.0 if plan.kind == "memory" or task.kind == "seq2seq" else 0.2,
    }
    return evolve(plan, **{key: defaults[key] for key in defaults if getattr(plan, key) is None})


def _spans_split_words(examples: Iterable[Example]) -> bool:
    fits = [
        span.start in split(example.text).starts and span.end in split(example.text).ends
        for example in examples
        for span in trimmed_spans(example)
    ]
    return fits.count(False) > _TOLERATED_MISFITS * len(fits)
