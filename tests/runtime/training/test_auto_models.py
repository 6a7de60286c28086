"""The default models from spec to saved folder, on a tiny encoder."""

import json
import shutil
from pathlib import Path
from unicodedata import normalize

import pytest
import torch

import genc
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.splits import load_splits
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.building import frozen_encoder
from genc.runtime.models.kernel import Kernel, names_of
from genc.runtime.training.arm import train_arm

PETS = 'pet = "cat" | "dog"\nfood = "fish" | "rice"\nwho = "Ann" | "Bob"\n'
STARTS = {
    "one label": 'who pet "likes" food -> "glad" | who pet "hates" food -> "sad"',
    "several labels": 'who p:pet@pet "likes" f:food? -> [p, f] if f else [p]',
}


def run(checkpoints, out, kind, start, steps=60):
    blocks = f"""
task {kind} {{ train = sample(start, 40), test = sample(start, 30) }}
model auto {{ name = "{(checkpoints / "bert").as_posix()}" }}
train {{ steps = {steps}, compare = ["fixed"]{", lr = 0.003" * (kind == "tag")} }}"""
    spec = genc.loads(f"start = {start}\n{PETS}{blocks}")
    return spec, genc.run(spec, out, jobs=1)


@pytest.mark.parametrize(
    ("kind", "data", "metric"),
    [
        ("classify", "one label", "accuracy"),
        ("classify", "several labels", "f1"),
        ("tag", "several labels", "f1"),
    ],
)
def test_it_learns_and_comes_back_with_confidences(checkpoints, tmp_path, kind, data, metric):
    start = STARTS[data] if kind == "tag" else STARTS[data].replace("@pet", "")
    spec, report = run(checkpoints, tmp_path, kind, start)
    assert (report.metric, report.arms["fixed"].test) == (metric, [1.0])
    assert "kernel regression" in report.model
    gold = spec.sample(10, seed=5)
    for example, found in zip(
        gold, genc.Trained(tmp_path).predict([e.text for e in gold]), strict=True
    ):
        assert (sorted(found.target), found.spans) == (sorted(example.target), example.spans)
        assert 0.5 < min([found.confidence, *found.span_confidences]) <= 1
        assert json.dumps(found.record()).count("confidence") == 1 + len(example.spans)


def test_it_abstains_on_text_unlike_any_that_it_knows(checkpoints, tmp_path):
    run(checkpoints, tmp_path, "classify", STARTS["one label"])
    texts = ["Ann cat likes fish", "9 8 7 6 + 5 4 3 2 1 ?"]
    trained = genc.Trained(tmp_path)
    known, strange = (each.confidence for each in trained.predict(texts))
    assert strange < 0.9 < known
    assert [each.target for each in trained.predict(texts, 0.9)] == ["glad", None]


def test_both_unicode_forms_get_the_same_predictions(tmp_path):
    start = normalize("NFD", '"về" ("Huế" | "Đà Nẵng")@city "nhé" -> "đi" | "ở nhà" -> "ở"')
    blocks = """task tag { train = sample(start, 20) }
model gru { hidden = 8, word_dropout = 0 }
train { steps = 80 }"""
    genc.run(
        genc.loads(f"start = {start}\n{blocks}", {"train.compare": ["real"]}), tmp_path, jobs=1
    )
    for form in "NFC", "NFD":
        [found] = genc.Trained(tmp_path).predict([text := normalize(form, "về Đà Nẵng nhé")])
        assert found.text == text and found.target == "đi"
        assert [text[s.start : s.end] for s in found.spans] == [normalize(form, "Đà Nẵng")]


def test_names_that_are_words_become_examples():
    labels = ["card_arrival", "PlayMusic", "LABEL_0", 3, "B", "đặt-vé"]
    assert [name.text for name in names_of(labels)] == ["card arrival", "play music", "đặt vé"]


def test_generated_examples_do_not_flatter_the_calibration(checkpoints):
    plan = ModelPlan(kind="kernel", name=str(checkpoints / "bert"))
    real = [genc.Example(f"{n * 37} {n}", "ab"[n % 2]) for n in range(30)]
    quotes = [genc.Example(f"{e.text} .", e.target) for e in real]

    def fitted(examples):
        facts = {"labels": ["a", "b"], "size": len(examples)}
        kernel = Kernel(
            Blueprint(TaskPlan(kind="classify"), plan, [], "classify", facts), frozen_encoder(plan)
        )
        kernel.fit(examples, [1.0] * len(examples), len(real))
        return torch.tensor([kernel.calibration.target.slope, kernel.calibration.target.offset])

    assert torch.allclose(fitted(real), fitted(real + quotes), atol=1e-3)


def test_tuned_gen_holds_the_blend_and_gives_the_same_model(checkpoints, tmp_path, monkeypatch):
    shutil.copytree(checkpoints / "bert", tmp_path / "encoder")
    monkeypatch.chdir(tmp_path)
    Path("pets.gen").write_text(f"""start = who pet@pet "likes" food? -> none\n{PETS}
task tag {{ train = sample(start, 20), test = sample(start, 9) }}
model auto {{ name = "encoder" }}
train {{ steps = 12, compare = ["fixed", "tuned"] }}""")
    first = genc.run("pets.gen", "runs/first", jobs=1)
    again = genc.run(
        genc.load("runs/first/tuned.gen", {"train.compare": ["fixed"]}), "again", jobs=1
    )
    assert 0 < first.tuning.settings["train.blend"] < 1
    tuned, fixed = (first.arms[arm].test_loss for arm in ("tuned", "fixed"))
    assert again.arms["fixed"].test_loss == pytest.approx(tuned) != fixed


def test_a_blend_of_one_is_the_model_of_the_real_examples(checkpoints):
    text = f"""start = who pet@pet "likes" food? -> none\n{PETS}
task tag {{ train = sample(start, 20), test = sample(start, 9) }}
model auto {{ name = "{(checkpoints / "bert").as_posix()}" }}
train {{ steps = 6, blend = 1 }}"""
    compiled = genc.loads(text).compiled
    fixed, real = (train_arm(compiled, load_splits(compiled), arm, 0) for arm in ("fixed", "real"))
    assert fixed.test_loss == pytest.approx(real.test_loss, rel=1e-4)
