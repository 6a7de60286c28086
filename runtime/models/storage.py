"""A model as a folder of JSON and safetensors. Nothing in the folder is ever run."""

from pathlib import Path
from shutil import copymode
from typing import Any

import msgspec
import safetensors.torch
from attrs import Factory, asdict, filters, frozen

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime.decoding.calibration import Calibration
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.building import assemble
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.model import Model
from genc.runtime.models.paired import Paired
from genc.runtime.models.tensors import Tensors
from genc.runtime.tasks import TASKS
from genc.runtime.tasks.saved import SavedTask

FORMAT = 1

_DESCRIPTION, _WEIGHTS, _PRETRAINED = "model.json", "model.safetensors", "pretrained"
_LABELS = "labels"
_DAMAGE = (
    ValueError,
    TypeError,
    KeyError,
    RuntimeError,
    msgspec.DecodeError,
    safetensors.SafetensorError,
)
_WHOLE_FOLDER = "give the folder that `genc run` wrote, with all of its `model` folder"


@frozen
class _Format:
    format: int


@frozen
class _Description:
    task: SavedTask
    plan: ModelPlan
    features: list[str]
    head: str
    facts: dict[str, Any]
    calibration: Calibration = Factory(Calibration)
    reads_nfc: bool = False


def save_model(model: Model, folder: Path) -> None:
    if isinstance(model, Paired):
        save_model(model.classifier, folder / _LABELS)
        model = model.tagger
    data = "train", "dev", "test", "unlabelled", "data", "shots", "closed"
    description = {
        "format": FORMAT,
        **asdict(model.blueprint, filter=filters.exclude("places", "folder", *data)),
        "calibration": model.calibration,
        "reads_nfc": model.reads_nfc,
    }
    folder.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(_distinct_weights(model), folder / _WEIGHTS)
    for part in model.modules():
        if isinstance(hub_model := getattr(part, "hub_model", None), HubModel):
            hub_model.describe(folder / _PRETRAINED)
    encoded = msgspec.json.encode(description, enc_hook=lambda path: str(path.resolve()))
    (folder / _DESCRIPTION).write_bytes(encoded)
    copymode(folder / _DESCRIPTION, folder / _WEIGHTS)  # safetensors lets only the owner read.


def _distinct_weights(model: Model) -> Tensors:
    """Tied weights once, and each in memory of its own: on a GPU, cuDNN makes an LSTM's weights
    views of one buffer, which safetensors refuses."""
    weights, seen = {}, set()
    for name, tensor in sorted(model.state_dict().items()):
        identity = tensor.data_ptr(), tensor.shape, tensor.stride()
        if identity not in seen or not tensor.numel():
            weights[name] = tensor.to("cpu", copy=True).contiguous()
        seen.add(identity)
    return weights


def load_model(folder: Path, python: bool = False) -> Model:
    """`python` allows a `model python` to run the file that defines it."""
    try:
        saved = _read_description(folder / _DESCRIPTION)
        task = saved.task.plan()
        blueprint = Blueprint(task, saved.plan, saved.features, saved.head, saved.facts)
        if blueprint.plan.build and not python:
            message = f"loading this model runs the Python file {blueprint.plan.build.path}"
            fix = "if you trust that file, pass `--python` (in Python, `python=True`)"
            raise error("python-model", message, fix=fix)
        model = assemble(blueprint, folder / _PRETRAINED)
        safetensors.torch.load_model(model, folder / _WEIGHTS)
    except OSError as cause:
        raise error("no-model", f"no model in {folder}: {cause}", fix=_WHOLE_FOLDER) from None
    except _DAMAGE as cause:
        message = f"the model in {folder} is damaged: {str(cause).splitlines()[0]}"
        raise error("damaged-model", message, fix=_WHOLE_FOLDER) from None
    model.calibration, model.reads_nfc = saved.calibration, saved.reads_nfc
    return (
        Paired(model, load_model(folder / _LABELS)) if saved.plan.kernel_labels else model
    ).eval()


def _read_description(path: Path) -> _Description:
    text = path.read_bytes()
    if (found := msgspec.json.decode(text, type=_Format).format) != FORMAT:
        message = f"{path} has format {found}, and this genc reads format {FORMAT}"
        raise error("model-format", message, fix="use the genc that wrote it, or train it again")
    saved = msgspec.json.decode(text, type=_Description, dec_hook=lambda kind, value: kind(value))
    if saved.task.kind not in TASKS:
        raise ValueError(f"there is no task `{saved.task.kind}`")
    return saved
