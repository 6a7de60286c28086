"""Exports of tiny models with random weights, against the models that they came from."""

import json
import shutil
import subprocess
import sys
from unicodedata import normalize

import msgspec
import pytest
import torch
from fitting import built, fitted

import genc
from genc import Example, GencError, Span
from genc.cli.main import main
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.decoding.calibration import Calibration, Logistic
from genc.runtime.export.graphs import Parts
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.building import assemble_network, frozen_encoder, survey
from genc.runtime.models.kernel import Kernel
from genc.runtime.models.paired import Paired
from genc.runtime.models.storage import save_model
from genc.runtime.tasks.exposure import EXPOSURE, Exposure
from genc.runtime.text.forms import fingerprint

ROWS = [("Ann likes fish", "glad"), ("Bob hates rice", "sad"), ("the cat likes rice", "fed")]
TEXTS = [
    *(text for text, _ in ROWS),
    "",
    " \n",
    "dog",
    "the red dog likes 12 blue fish?",
    normalize("NFD", "Ann về Huế 明天"),
    "Bob hates the blue cat. Zyxwv " * 40,  # More than one call's worth of windows.
    "the cat " * 700,
]
# The task, whether texts have several labels, and the model's entries.
MODELS = {
    "kernel": ("classify", False, {"kind": "kernel"}),
    "kernel, several labels": ("classify", True, {"kind": "kernel"}),
    "relations": ("classify", False, {"kind": "pretrained"}),
    "spans": ("tag", None, {"kind": "pretrained", "characters": True}),
    "spans under a label": ("tag", False, {"kind": "pretrained"}),
    "spans and kernel": ("tag", True, {"kind": "pretrained", "kernel_labels": True}),
}


def marked(text, target=None):
    return Example(text, target, (Span(0, 3, "who"), Span(len(text) - 4, len(text), "what")))


def made(checkpoints, kind, several, entries):
    task = TaskPlan(kind=kind, multilabel=bool(several))
    plan = ModelPlan(name=str(checkpoints / "bert"), **entries)
    examples = [
        marked(text, [label, "fed"] if several else None if several is None else label)
        for text, label in ROWS
    ]
    if plan.kind == "kernel" or plan.kernel_labels:
        facts = {"labels": ["glad", "sad", "fed"], "size": len(examples)}
        labelling = TaskPlan(kind="classify", multilabel=several)
        blueprint = Blueprint(labelling, plan.as_kernel(), [], "classify", facts)
        kernel = Kernel(blueprint, frozen_encoder(plan))
        kernel.fit(examples, [1.0] * len(examples), len(examples))
        if plan.kind == "kernel":
            return kernel
    network = assemble_network(survey(task, plan, examples, []))
    for weights in filter(lambda each: each.requires_grad, network.parameters()):
        weights.data += 0.05 * torch.randn_like(weights)  # Marks, depths and moves start at 0.
    fitted(network, examples, steps=100, lr=0.005)
    network.calibration = Calibration(Logistic(0.7, 0.3), Logistic(1.2, -0.4))
    return Paired(network, kernel) if plan.kernel_labels else network


@pytest.fixture(scope="module")
def exports(checkpoints, tmp_path_factory):
    """For each model, its run folder and its export."""
    folders = {}
    for name, model in MODELS.items():
        run, export = folders[name] = tmp_path_factory.mktemp("run"), tmp_path_factory.mktemp("out")
        save_model(made(checkpoints, *model), run / "model")
        assert main(["export", str(run), "-o", str(export)]) == 0
    return folders


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", MODELS)
def test_an_export_predicts_as_its_run_does(exports, name):
    run, export = map(genc.Trained, exports[name])
    inputs = [marked(text) for text in TEXTS if len(text) > 7] if name == "relations" else TEXTS
    wanted = run.predict(inputs)
    assert len({each.confidence for each in wanted}) > 3
    assert any(each.span_confidences for each in wanted) == name.startswith("spans")
    for found in export.predict(inputs), [export.predict([each])[0] for each in inputs]:
        assert found == wanted
        for one, other in zip(found, wanted, strict=True):
            assert [one.confidence, *one.span_confidences] == pytest.approx(
                [other.confidence, *other.span_confidences], abs=2e-4
            )
    assert export.task == run.task and export.predict([]) == []


def test_a_relation_still_needs_its_spans(exports):
    with pytest.raises(GencError, match="spans labelled `what` or `who`"):
        genc.Trained(exports["relations"][1]).predict(["Ann likes fish"])


def test_two_networks_share_their_word_embeddings(exports):
    run, export = exports["spans and kernel"]
    table = genc.Trained(run).model.tagger.encoder.network.get_input_embeddings().weight
    assert (export / "model.onnx.data").read_bytes().count(table.cpu().numpy().tobytes()) == 1


def test_it_runs_without_torch(exports, tmp_path):
    run, export = exports["kernel"]
    data = tmp_path / "data.csv"
    data.write_text("text,target\n" + "".join(f"{text},{label}\n" for text, label in ROWS))
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "safetensors", "scipy", "onnx"]))
from genc.cli.main import main
assert main(["predict", {str(export)!r}, {str(data)!r}]) == 0
assert main(["eval", {str(export)!r}, {str(data)!r}]) == 0
assert main(["predict", {str(run)!r}, {str(data)!r}]) == 1"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *predictions, scores = map(json.loads, done.stdout.splitlines())
    assert [(each["text"], each["target"]) for each in predictions] == ROWS
    assert scores["accuracy"] == 1 and "genc export RUN" in done.stderr


def test_eval_still_knows_the_training_texts(exports, tmp_path):
    run = shutil.copytree(exports["kernel"][0], tmp_path / "run")
    exposure = Exposure({fingerprint(ROWS[0][0])}, {label for _, label in ROWS})
    (run / "model" / EXPOSURE).write_bytes(msgspec.json.encode(exposure))
    genc.Trained(run).export(tmp_path / "out")
    with pytest.warns(match="trained on 1 of these 3 texts"):
        genc.Trained(tmp_path / "out").evaluate([Example(*row) for row in ROWS])

    # An export replaces an earlier one whole, with what an interrupted one left.
    (tmp_path / "out" / ".genc-unfinished-1").mkdir()
    genc.Trained(exports["kernel"][0]).export(tmp_path / "out")
    assert contents(tmp_path / "out").keys() == contents(exports["kernel"][1]).keys()


@pytest.mark.parametrize("name", ["notes.txt", "model.onnx", "export.json"])
def test_a_folder_that_holds_something_else_is_left_alone(exports, tmp_path, name, capsys):
    (tmp_path / name).write_text('{"mine": true}')
    for out, complaint in (tmp_path, f"holds `{name}`"), (tmp_path / name, "is not a folder"):
        assert main(["export", str(exports["kernel"][0]), "-o", str(out)]) == 1
        assert complaint in capsys.readouterr().err
    assert contents(tmp_path) == {name: b'{"mine": true}'}


def test_an_export_that_disagrees_leaves_nothing(exports, tmp_path, monkeypatch):
    run, export = exports["kernel"]
    earlier = shutil.copytree(export, tmp_path / "earlier")
    score = Parts.score
    monkeypatch.setattr(Parts, "score", lambda *given: {"logits": 1.1 * score(*given)["logits"]})
    for out in tmp_path / "new" / "deep", earlier:
        with pytest.raises(GencError, match="another prediction"):
            genc.Trained(run).export(out)
    assert [*tmp_path.iterdir()] == [earlier] and contents(earlier) == contents(export)


@pytest.mark.parametrize(
    ("kind", "entries", "cause"),
    [("classify", {"model": "gru"}, "a `model gru`"), ("seq2seq", {}, "its task is `seq2seq`")],
)
def test_other_models_are_refused(tmp_path, kind, entries, cause):
    save_model(built(kind, [Example(*row) for row in ROWS], **entries), tmp_path / "model")
    with pytest.raises(GencError, match=cause):
        genc.Trained(tmp_path).export(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_export_is_not_exported_again(exports, tmp_path):
    with pytest.raises(GencError, match="an export already"):
        genc.Trained(exports["kernel"][1]).export(tmp_path)


def test_damage_to_any_file_is_named(exports, tmp_path):
    folder = shutil.copytree(exports["kernel"][1], tmp_path / "copy")
    for name, data in contents(folder).items():
        for damaged in data[: len(data) // 2], data[:-1] + bytes([data[-1] ^ 1]), None:
            (folder / name).write_bytes(damaged) if damaged else (folder / name).unlink()
            with pytest.raises(GencError, match=f"is damaged: .*`{name}`"):
                genc.Trained(folder)
        (folder / name).write_bytes(data)
    (folder / "export.json").write_text('{"format": 2}')
    with pytest.raises(GencError, match="has format 2"):
        genc.Trained(folder)
