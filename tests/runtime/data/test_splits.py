import json
from collections import Counter

import pytest

from genc.dsl.diagnostics import GencError
from genc.runtime.data.splits import load_splits, load_train
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import load_spec


@pytest.fixture
def spec(tmp_path):
    for name in "train", "dev", "test":
        rows = [{"text": f"{name} {n}", "target": "abc"[n % 3]} for n in range(60)]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows * 2)))

    def compiled(text, start='start = between(1, 999) -> "a"'):
        (tmp_path / "spec.gen").write_text(f"{start}\n{text}\n")
        return load_spec(tmp_path / "spec.gen")

    return compiled


def labels(examples):
    return Counter(example.target for example in examples)


def texts(examples):
    return {example.text for example in examples}


def test_shots_are_per_label_and_drawn_anew(spec):
    files = 'train = "train.jsonl", dev = "dev.jsonl", test = "test.jsonl"'
    compiled = spec(f"task classify {{ {files}, shots = 4 }}")
    first, second = load_splits(compiled, 0), load_splits(compiled, 1)
    assert labels(first.train) == labels(first.dev) == {"a": 4, "b": 4, "c": 4}
    assert first.train != second.train and first.dev != second.dev
    assert first.test == second.test and len(first.test) == 120
    assert first == load_splits(compiled, 0)


def test_shots_without_labels_are_a_plain_count(spec):
    splits = load_splits(spec('task seq2seq { train = "train.jsonl", shots = 25 }'))
    assert (len(splits.train), len(splits.dev), splits.test) == (25, 25, None)


def test_the_held_out_part_is_hidden_from_the_grammar(spec):
    start = 'start = let e ~ pick(real)  "{e.text}" -> e.target'
    compiled = spec('task classify { train = "train.jsonl" }', start)
    splits = load_splits(compiled)
    generated = Sampler(compiled.link(lambda: load_train(compiled))).draw(2000, 0)
    assert labels(splits.dev) == {"a": 8, "b": 8, "c": 8}
    assert texts(generated) == texts(splits.train)
    assert not texts(splits.train) & texts(splits.dev)
    assert len(splits.train + splits.dev) == 120


def test_sampled_splits_have_their_own_noise(spec):
    entries = ", ".join(f"{split} = sample(start, 10)" for split in ("train", "dev", "test"))
    splits = load_splits(spec(f"task classify {{ {entries} }}"))
    assert len(splits.train) == 10
    assert splits.train != splits.dev != splits.test != splits.train


def test_a_sampled_split_may_feed_the_grammar(spec):
    start = 'start = let e ~ pick(real)  "{e.text}!" -> "a"\ngold = between(1, 999) -> "a"'
    assert len(load_train(spec("task classify { train = sample(gold, 10) }", start))) == 8
    with pytest.raises(GencError, match="circular-data"):
        load_train(spec("task classify { train = sample(start, 10) }", start))


def test_test_stays_closed(spec, tmp_path):
    (tmp_path / "test.jsonl").write_text("not JSON")
    task = 'task classify { train = "train.jsonl", test = "test.jsonl" }'
    assert load_train(spec(task))
    assert load_splits(spec(task + "\ntrain { evaluate = false }")).test is None
    with pytest.raises(GencError, match="bad-json"):
        load_splits(spec(task))


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("", "no-task"),
        ('task classify { dev = "dev.jsonl" }', "no training data"),
        ("task classify { train = sample(start, 1) }", "too little"),
        ("task tuples { train = sample(start, 9) }", "spec.gen:2:.*misfit"),
        ('task classify { train = "trian.jsonl" }', "spec.gen:2:.*trian"),
    ],
)
def test_mistakes(spec, task, expected):
    with pytest.raises(GencError, match=expected):
        load_splits(spec(task))


def test_test_texts_leave_train_and_dev(spec, tmp_path):
    (tmp_path / "some.csv").write_text("text,target\nTrain 3!,a\nDEV 4,b\nnew,a\n")
    files = 'train = "train.jsonl", dev = "dev.jsonl", test = "some.csv", unlabelled = "raw.txt"'
    (tmp_path / "raw.txt").write_text("New.\ndev 9\nfresh\n")
    splits = load_splits(spec(f"task classify {{ {files} }}"))
    assert {"train 3", "dev 4"}.isdisjoint(texts(splits.train + splits.dev))
    assert splits.removed == {"test in train": 2, "test in dev": 2}
    assert splits.unlabelled == ["fresh"]
    assert not load_splits(spec(f"task classify {{ {files}, closed = true }}")).removed


@pytest.mark.parametrize("dev", ["train", "test"])
def test_a_dev_set_that_copies_another_split_gives_way_to_a_held_out_part(spec, dev):
    files = f'train = "train.jsonl", dev = "{dev}.jsonl", test = "test.jsonl"'
    splits = load_splits(spec(f"task classify {{ {files} }}"))
    assert (len(splits.train), len(splits.dev), len(splits.test)) == (96, 24, 120)
    assert texts(splits.dev).isdisjoint(texts(splits.train + splits.test))


def test_training_on_the_test_set_is_refused(spec):
    with pytest.raises(GencError, match="every training text is also in `test`"):
        load_splits(spec('task classify { train = "test.jsonl", test = "test.jsonl" }'))
