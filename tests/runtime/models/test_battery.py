"""What must hold of every model on every task."""

from pathlib import Path

import pytest
import torch
from fitting import built, fitted, score

from genc.compiler.example import Example, Span
from genc.compiler.plans.entries import Helper
from genc.runtime.models.building import HEADS, READERS
from genc.runtime.models.storage import load_model, save_model
from genc.runtime.tasks import get_task

DATA = {
    "seq2seq": [
        Example("the red cat", "cat red"),
        Example("the blue dog likes rice", "dog + blue"),
        Example("fish", "7"),
    ],
    "classify": [
        Example("Ann likes Bob", "ab", (Span(0, 3, "who"), Span(10, 13, "whom"))),
        Example("Ann likes Bob", "ba", (Span(0, 3, "whom"), Span(10, 13, "who"))),
        Example("the dog hates the red cat", 3, (Span(0, 7, "who"), Span(14, 25, "whom"))),
    ],
    "tag": [
        Example("the red cat likes Bob", "nice", (Span(4, 11, "pet"), Span(18, 21, "name"))),
        Example("Ann hates dog", "nasty", (Span(0, 3, "name"), Span(10, 13, "pet"))),
        Example("rice", "nice"),
    ],
    "tuples": [
        Example("Ann likes fish", [("Ann", "food", "+")]),
        Example("Bob hates rice Ann likes the cat", [("Bob", "food", "-"), ("Ann", "pet", "+")]),
        Example("Bob", []),
    ],
    "open tuples": [
        Example("the red cat likes fish", [("red cat", "fish")]),
        Example("dog likes rice", [("dog", "rice"), ("dog", "happy")]),
        Example("Bob", []),
    ],
}
STRANGE_TARGETS = {"seq2seq": "ж\t€", "classify": "new", "tag": "new", "tuples": [("n", "e", "w")]}
MODELS = {
    "lstm": {"layers": 2},
    "gru": {"model": "gru", "attention": False},
    "transformer": {"model": "transformer", "layers": 1},
    "memory": {"model": "memory"},
    "python": {"model": "python", "build": Helper(Path(__file__).with_name("own.py"), "build")},
    "embeddings": {"embeddings": "bert"},
    "fine-tuned": {"model": "pretrained", "name": "bert", "layers": 1},
    "frozen": {"model": "pretrained", "name": "bert", "frozen": True},
    "encoder-decoder": {"model": "pretrained", "name": "t5"},
}


@pytest.fixture(scope="module", params=[(m, h) for m in MODELS for h in DATA], ids="-".join)
def model(request):
    name, head = request.param
    entries = MODELS[name] | {"dropout": 0.0, "word_dropout": 0.01}
    for key in entries.keys() & {"name", "embeddings"}:
        entries[key] = str(request.getfixturevalue("checkpoints") / entries[key])
    model = built(head.split()[-1], DATA[head], **entries)
    assert model.blueprint.head == head
    return fitted(model, DATA[head]).eval()


@pytest.fixture
def examples(model):
    return DATA[model.blueprint.head]


def test_the_battery_is_complete():
    assert DATA.keys() == HEADS.keys()
    assert READERS.keys() <= MODELS.keys()


def test_it_learns_and_predicts_without_seeing_the_answer(model, examples):
    reads_spans = model.blueprint.head == "classify"
    predicted = model.predict([Example(e.text, None, e.spans * reads_spans) for e in examples])
    assert get_task(model.blueprint.task).score(predicted, examples) == 1


def test_a_log_probability_does_not_depend_on_the_batch(model, examples):
    together = model(model.batch(examples))
    alone = torch.cat([model(model.batch([example])) for example in examples])
    assert (together <= 1e-6).all()
    assert torch.allclose(together, alone, atol=1e-3)


def test_what_is_outside_the_vocabulary_is_harmless(model):
    task = model.blueprint.task
    target, spans = STRANGE_TARGETS[task.kind], (Span(1, 3, "new"),)
    strange = [Example(text, target, spans) for text in ("Zyzzyva 東京 🙂 Ann", "the cat " * 40)]
    strange += [Example(text, target) for text in ("", " ", "\u200b")]
    for examples in strange, strange[2:3]:
        total = model(model.batch(examples)).sum()
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        gradients = torch.autograd.grad(total, trained, materialize_grads=True)
        assert all(tensor.isfinite().all() for tensor in (total, *gradients))
        assert not any(map(get_task(task).misfit, model.predict(examples)))
    assert model.predict([]) == []


def test_it_comes_back_from_its_folder(model, examples, tmp_path):
    save_model(model, tmp_path)
    loaded = load_model(tmp_path, python=model.blueprint.plan.kind == "python")
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".json", ".safetensors"}
    assert torch.allclose(loaded(loaded.batch(examples)), model(model.batch(examples)), atol=1e-5)
    assert score(loaded, examples) == 1
