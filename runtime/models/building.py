"""From a spec's plans and some examples to a model that is ready to train."""

from collections.abc import Callable, Sequence
from pathlib import Path

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.models.blueprint import Blueprint, with_defaults
from genc.runtime.models.encoders.custom import Custom
from genc.runtime.models.encoders.encoder import Encoder, Reader
from genc.runtime.models.encoders.memory import Memory
from genc.runtime.models.encoders.pretrained import Pretrained
from genc.runtime.models.encoders.recurrent import Recurrent
from genc.runtime.models.encoders.scratch import FromScratch, survey_features
from genc.runtime.models.encoders.transformer import Transformer
from genc.runtime.models.encoders.word_vectors import WordVectors
from genc.runtime.models.heads.head import Head
from genc.runtime.models.heads.label import LabelHead
from genc.runtime.models.heads.sequence import SequenceHead
from genc.runtime.models.heads.tags import TagHead
from genc.runtime.models.heads.tuples import TupleSequenceHead, TupleSetHead, tuples_recur
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.model import Composed, Model
from genc.runtime.models.text_to_text import TextToText

READERS: dict[str, Callable[[int, ModelPlan], Reader]] = {
    "lstm": Recurrent,
    "gru": Recurrent,
    "transformer": Transformer,
    "memory": Memory,
    "python": Custom,
}

HEADS: dict[str, type[Head]] = {
    "seq2seq": SequenceHead,
    "classify": LabelHead,
    "tag": TagHead,
    "tuples": TupleSetHead,
    "open tuples": TupleSequenceHead,
}


def build_model(
    task: TaskPlan, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
) -> Model:
    """The examples only make vocabularies and label sets."""
    plan = with_defaults(plan, task, real or generated)
    is_open = task.kind == "tuples" and not tuples_recur(real, generated)
    head = "open tuples" if is_open else task.kind
    features = [] if plan.kind == "pretrained" else survey_features([*real, *generated], plan)
    return assemble(
        Blueprint(task, plan, features, head, HEADS[head].survey(plan, real, generated))
    )


def assemble(blueprint: Blueprint, saved: Path | None = None) -> Model:
    """`saved` is a folder that describes the pretrained part, whose weights will follow."""
    plan = blueprint.plan
    hub_model = HubModel(plan, saved) if plan.name or plan.embeddings else None
    encoder: Encoder
    if hub_model and plan.name:
        if blueprint.head == "seq2seq" and hub_model.has_decoder and not plan.frozen:
            return TextToText(blueprint, hub_model)
        encoder = Pretrained(hub_model, plan)
    else:
        reader = READERS[plan.kind](plan.hidden, plan)
        word_vectors = WordVectors(hub_model, plan) if hub_model else None
        encoder = FromScratch(blueprint.features, plan, reader, word_vectors)
    head = HEADS[blueprint.head](encoder.width, plan, **blueprint.facts)
    return Composed(blueprint, encoder, head)
