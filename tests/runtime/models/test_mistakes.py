import json
from pathlib import Path

import pytest
from fitting import built

from genc.compiler.example import Example
from genc.compiler.plans.entries import Helper
from genc.dsl.diagnostics import GencError
from genc.runtime.models.storage import load_model, save_model

EXAMPLES = [Example("the cat", "a {b}")]
OWN = Path(__file__).with_name("own.py")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"model": "pretrained"}, "needs `name`"),
        ({"model": "python"}, "needs `build`"),
        ({"name": "bert"}, "means nothing to `model lstm`"),
        ({"model": "pretrained", "name": "a", "embeddings": "b"}, "its own `embeddings`"),
        ({"model": "transformer", "hidden": 30}, "hidden = 32"),
        ({"model": "python", "build": Helper(OWN, "not_a_model")}, "returned a int"),
    ],
)
def test_bad_entries(entries, cause):
    with pytest.raises(GencError, match=cause):
        built("classify", EXAMPLES, **entries)


@pytest.mark.parametrize(
    ("name", "layers", "cause"),
    [("bert", 3, "only 2 layers"), (".", None, "cannot load"), ("t5", None, "cannot write")],
)
def test_bad_pretrained_models(checkpoints, name, layers, cause):
    with pytest.raises(GencError, match=cause):
        built("seq2seq", EXAMPLES, model="pretrained", name=str(checkpoints / name), layers=layers)


def test_new_layers_learn_faster_than_the_pretrained_ones(checkpoints):
    model = built("classify", EXAMPLES, model="pretrained", name=str(checkpoints / "bert"))
    body, top = model.parameter_groups(1e-4)
    assert body["lr"] == 1e-4 < top["lr"]
    assert set(model.head.parameters()) <= set(top["params"])
    assert model.encoder.network.get_input_embeddings().weight not in set(body["params"])


@pytest.mark.parametrize(("kind", "text"), [("transformer", "a " * 5000), ("memory", "a. " * 2000)])
def test_a_text_past_a_limit_is_refused(kind, text):
    with pytest.raises(GencError, match="too-long"):
        built("classify", EXAMPLES, model=kind).predict([Example(text)])


def edit(folder, **changes):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit(folder, format=2), "has format 2"),
        (lambda folder: edit(folder, features=[]), "damaged"),
        (lambda folder: edit(folder, head="x"), "damaged"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "model.safetensors").write_text("x"), "damaged"),
        (lambda folder: (folder / "model.safetensors").unlink(), "no model in"),
    ],
)
def test_a_damaged_folder(tmp_path, damage, cause):
    save_model(built("classify", EXAMPLES), tmp_path)
    damage(tmp_path)
    with pytest.raises(GencError, match=cause):
        load_model(tmp_path)


def test_loading_runs_python_only_when_asked(tmp_path):
    helper, sign = tmp_path / "own.py", tmp_path / "ran"
    helper.write_text(OWN.read_text() + f"\nopen({str(sign)!r}, 'w').close()\n")
    save_model(built("classify", EXAMPLES, model="python", build=Helper(helper, "build")), tmp_path)
    sign.unlink()
    with pytest.raises(GencError, match="--python"):
        load_model(tmp_path)
    assert not sign.exists()
    load_model(tmp_path, python=True)
    assert sign.exists()
