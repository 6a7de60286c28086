"""A model's own torch modules, arranged as the two graphs of an export and traced into ONNX."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from attrs import frozen
from torch import Tensor, nn

from genc.dsl.diagnostics import error
from genc.runtime.export.exported import Arrays
from genc.runtime.models.composed import Composed
from genc.runtime.models.encoders.pretrained import Pretrained
from genc.runtime.models.heads.label import LabelHead, LabelSet
from genc.runtime.models.heads.tags import TagHead
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.kernel import Kernel
from genc.runtime.models.model import Model
from genc.runtime.models.paired import Paired
from genc.runtime.models.tensors import Tensors

_OPSET = 20
"""The first with GELU as one operator."""

_ENCODER_AXES = {
    **dict.fromkeys(["pieces", "marks", "mask", "states"], ("windows", "pieces")),
    "sums": ("windows",),
}
_HEAD_AXES = {
    **dict.fromkeys(["places", "depths", "mask", "tag_scores"], ("texts", "words")),
    **dict.fromkeys(["sums", "logits"], ("texts",)),
    "states": ("pieces",),
    "arguments": ("texts", "arguments", "words"),
}


class Parts(nn.Module):
    """A fine-tuned encoder under its head, a kernel on a frozen encoder, or both."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.tuned: Pretrained | None = None
        self.head: LabelHead | TagHead | None = None
        self.kernel: Kernel | None = None
        for part in (model.tagger, model.classifier) if isinstance(model, Paired) else (model,):
            match part:
                case Kernel():
                    self.kernel = part
                case Composed(
                    encoder=Pretrained(reader=None) as tuned, head=LabelHead() | TagHead() as head
                ):
                    self.tuned, self.head = tuned, head
                case _:
                    raise _unsupported(part)
        if self.tuned and self.kernel:
            _share_embeddings(self.tuned.network, self.kernel.encoder.network)
        self.eval()

    @property
    def hub_model(self) -> HubModel:
        encoder = self.kernel.encoder if self.kernel else self.tuned
        assert encoder
        return encoder.hub_model

    @property
    def labels(self) -> LabelSet | None:
        source = self.kernel or (self.head.labeller if self.head else None)
        return source.labels if source else None

    def encode(self, inputs: Tensors) -> Tensors:
        found, pieces, mask = {}, inputs["pieces"], inputs["mask"]
        if self.tuned:
            vectors = self.tuned.piece_vectors(pieces, inputs["marks"])
            output = self.tuned.network(inputs_embeds=vectors, attention_mask=mask.long())
            found["states"] = output.last_hidden_state
        if self.kernel:
            found["sums"] = self.kernel.encoder(pieces, mask)
        return found

    def score(self, inputs: Tensors) -> Tensors:
        found = {"logits": self.kernel(inputs["sums"])} if self.kernel else {}
        if self.tuned and self.head:
            encoded = self.tuned.at_words(inputs["states"], inputs)
            tags = self.head if isinstance(self.head, TagHead) else None
            if self.head.labeller and not self.kernel:
                found["logits"] = self.head.labeller(encoded, None if tags else inputs["arguments"])
            if tags:
                found["tag_scores"] = tags.tag_scores(encoded)
        return found


@frozen
class Tracer:
    """Stands in for a graph: it answers with torch, and writes what torch did to a file."""

    parts: Parts
    path: Path
    weights: str | None = None
    """The encoder's are in a file of their own, which loads faster and may pass 2 GB."""

    @torch.no_grad()
    def __call__(self, arrays: Arrays) -> Arrays:
        stage = _Stage(self.parts, [*arrays], encodes=bool(self.weights))
        inputs = tuple(map(torch.from_numpy, arrays.values()))
        outputs = stage(*inputs)
        axes = _ENCODER_AXES if stage.encodes else _HEAD_AXES
        with TemporaryDirectory(dir=self.path.parent) as scratch, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of what tracing might miss; the export is checked.
            # The exporter that is built on `torch.export` takes seven times as long.
            torch.onnx.export(
                stage,
                inputs,
                traced := str(Path(scratch, self.path.name)),
                dynamo=False,
                opset_version=_OPSET,
                input_names=[*arrays],
                output_names=[*outputs],
                dynamic_axes={name: dict(enumerate(each)) for name, each in axes.items()},
            )
            graph = onnx.load(traced)
        if self.weights:
            _move_weights_out(graph, self.weights)
        onnx.save(graph, self.path)
        return {name: tensor.numpy() for name, tensor in outputs.items()}


class _Stage(nn.Module):
    def __init__(self, parts: Parts, names: list[str], encodes: bool) -> None:
        super().__init__()
        self.parts, self.names, self.encodes = parts, names, encodes
        self.eval()

    def forward(self, *tensors: Tensor) -> Tensors:
        inputs = dict(zip(self.names, tensors, strict=True))
        return self.parts.encode(inputs) if self.encodes else self.parts.score(inputs)


def _move_weights_out(graph: onnx.ModelProto, name: str) -> None:
    """onnx's own `convert_model_to_external_data` refuses if the working folder has that name."""
    for tensor in graph.graph.initializer:
        if len(tensor.raw_data) > 1024:
            onnx.external_data_helper.set_external_data(tensor, name)


def _share_embeddings(tuned: nn.Module, frozen: nn.Module) -> None:
    """Training leaves the word embeddings alone, and they are the largest table."""
    first, second = (network.get_input_embeddings() for network in (tuned, frozen))  # type: ignore[operator]
    if torch.equal(first.weight, second.weight):
        second.weight = first.weight


def _unsupported(model: Model) -> Exception:
    plan, task = model.blueprint.plan, model.blueprint.task.kind
    fix = "use the run folder itself: `genc predict RUN` works with every model"
    if task not in ("classify", "tag"):
        cause = f"only models for `classify` and `tag` can, and its task is `{task}`"
    else:
        kind = "`frozen` under an LSTM" if plan.frozen else f"a `model {plan.kind}`"
        cause = f"only kernel regression and fine-tuned encoders can, and it is {kind}"
        fix = f"train it with `model auto`, or {fix}"
    return error("cannot-export", f"this model cannot be exported: {cause}", fix=fix)
