"""From a spec's plans and some examples to a model that is ready to train."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.devices import best_device
from genc.runtime.hub import model_folder
from genc.runtime.models.blueprint import Blueprint, with_defaults
from genc.runtime.models.composed import Composed
from genc.runtime.models.encoders.custom import Custom
from genc.runtime.models.encoders.encoder import Encoder, Reader
from genc.runtime.models.encoders.memory import Memory
from genc.runtime.models.encoders.pretrained import Pretrained
from genc.runtime.models.encoders.recurrent import Recurrent
from genc.runtime.models.encoders.scratch import FromScratch, survey_features
from genc.runtime.models.encoders.transformer import Transformer
from genc.runtime.models.encoders.word_vectors import WordVectors
from genc.runtime.models.frozen import FrozenEncoder
from genc.runtime.models.heads.head import Head
from genc.runtime.models.heads.label import LabelHead
from genc.runtime.models.heads.sequence import SequenceHead
from genc.runtime.models.heads.tags import TagHead
from genc.runtime.models.heads.tuples import TupleSequenceHead, TupleSetHead, tuples_recur
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.kernel import Kernel
from genc.runtime.models.model import Model, Network
from genc.runtime.models.tensors import distinct
from genc.runtime.models.text_to_text import TextToText
from genc.runtime.tasks import get_task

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


def survey(
    task: TaskPlan, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
) -> Blueprint:
    """For a network. The examples only make vocabularies and label sets."""
    plan = with_defaults(plan, task, real or generated)
    is_open = task.kind == "tuples" and not tuples_recur(real, generated)
    head = "open tuples" if is_open else task.kind
    facts = HEADS[head].survey(get_task(task), plan, real, generated)
    return Blueprint(task, plan, _features(plan, [*real, *generated]), head, facts)


def extended(blueprint: Blueprint, real: Sequence[Example]) -> Blueprint:
    """With the words and labels of more examples, after those that it has."""
    head, plan = HEADS[blueprint.head], blueprint.plan
    facts = head.extended(blueprint.facts, head.survey(get_task(blueprint.task), plan, real, []))
    features = distinct([*blueprint.features, *_features(plan, real)])
    return evolve(blueprint, features=features, facts=facts)


def _features(plan: ModelPlan, examples: Sequence[Example]) -> list[str]:
    return [] if plan.name else survey_features(examples, plan)


def assemble(blueprint: Blueprint, saved: Path) -> Model:
    """`saved` is a folder that describes the pretrained part, whose weights will follow."""
    if blueprint.plan.kind == "kernel":
        return Kernel(blueprint, FrozenEncoder(HubModel(blueprint.plan, saved)))
    return assemble_network(blueprint, saved)


def frozen_encoder(plan: ModelPlan) -> FrozenEncoder:
    """One for a process, so that its arms share the texts that it has encoded."""
    named = plan.as_kernel()
    return _frozen_encoder(named, model_folder(named))


@lru_cache(maxsize=1)
def _frozen_encoder(plan: ModelPlan, _folder: Path) -> FrozenEncoder:
    return FrozenEncoder(HubModel(plan)).to(best_device())


def assemble_network(blueprint: Blueprint, saved: Path | None = None) -> Network:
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
