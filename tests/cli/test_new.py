import json

import pytest

import genc
from genc.cli.main import main
from genc.dsl.formatter import format_source
from genc.runtime.data.inputs import read_unlabelled
from genc.runtime.data.splits import load_splits
from genc.runtime.tasks import TASKS, get_task

ROWS = [(f"please say word{letter} now", "ab"[i % 2]) for i, letter in enumerate("abcdefghij")]
NEW = ["new", "sub/x", "--task", "classify", "--from", "data.csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("text,target\n" + "".join(f"{a},{b}\n" for a, b in ROWS))
    return tmp_path


@pytest.mark.parametrize("kind", TASKS)
def test_a_starter_has_all_that_a_run_needs(kind):
    assert main(["new", "x", "--task", kind]) == 0
    spec = genc.load("x.gen")
    assert load_splits(spec.compiled).test and not spec.compiled.warnings
    assert spec.compiled.plan.model.kind == "lstm"
    assert not any(map(get_task(spec.compiled.plan.task).misfit, spec.sample(100)))
    assert format_source(spec.compiled.source) == spec.compiled.source.text


def test_no_repeat_is_scored_on_what_the_rules_quote():
    assert main(NEW) == 0
    spec = genc.load("sub/x.gen")
    for repeat in range(3):
        splits = load_splits(spec.compiled, repeat)
        assert len(splits.train) + len(splits.dev) == len(ROWS) and splits.dev
        for examples, is_quoted in (splits.train, True), (splits.dev, False):
            assert all(
                (e.text.split()[2] in spec.compiled.source.text) == is_quoted for e in examples
            )


def test_the_users_own_dev_and_test_stay_out_of_the_rules(folder):
    (folder / "dev.jsonl").write_text(json.dumps({"text": ROWS[0][0], "target": "a"}))
    (folder / "test.jsonl").write_text("not opened")
    assert main([*NEW, "--dev", "dev.jsonl", "--test", "test.jsonl"]) == 0
    source = (folder / "sub/x.gen").read_text()
    assert "worda" not in source and "wordb" in source and '"../test.jsonl"' in source
    assert [path.name for path in (folder / "sub").iterdir()] == ["x.gen"]


def test_other_column_names(folder):
    data = folder / "data.csv"
    data.write_text(data.read_text().replace("text,target", "review,stars"))
    assert main([*NEW, "--input", "review", "--target", "stars"]) == 0
    assert len(load_splits(genc.load("sub/x.gen").compiled).train) == 8


@pytest.mark.parametrize("name", ["x.gen", "x.dev.jsonl"])
def test_nothing_is_overwritten(folder, capsys, name):
    (folder / "sub").mkdir()
    (folder / "sub" / name).write_text("mine")
    assert main(NEW) == 1
    assert "exists" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in (folder / "sub").iterdir()} == {name: "mine"}


def write_rows(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_nested_columns_hold_for_every_file_and_folder(folder):
    def rows(*cities):
        return [
            {"turn": {"said": f"to {city}", "marks": [[3, 3 + len(city), "city"]]}, "text": "no"}
            for city in cities
        ]

    write_rows(folder / "parts/a.jsonl", rows("Oslo", "Lima", "Cork"))
    write_rows(folder / "more.jsonl", rows("Graz", "Kiel"))
    write_rows(folder / "t1.jsonl", rows("Bern"))
    write_rows(folder / "t2.jsonl", rows("Riga"))
    write_rows(folder / "raw.jsonl", rows("Nice"))
    flags = "--input turn.said --spans turn.marks --test t1.jsonl t2.jsonl --unlabelled raw.jsonl"
    assert main(f"new x --task tag --from parts more.jsonl {flags}".split()) == 0
    compiled = genc.load("x.gen").compiled
    splits = load_splits(compiled)
    assert len({e.text for e in [*splits.train, *splits.dev] if e.spans}) == 5
    assert [(e.text, len(e.spans)) for e in splits.test] == [("to Bern", 1), ("to Riga", 1)]
    assert read_unlabelled(compiled.plan.task) == ["to Nice"]


def test_several_labels_with_overlapping_spans(folder):
    spans = [[0, 8, "place"], [4, 12, "thing"]]
    rows = [{"text": f"old town hall {n}", "target": ["a"], "spans": spans} for n in range(9)]
    write_rows(folder / "rows.jsonl", [*rows, {"text": "both", "target": ["a", "b"]}])
    assert main(["new", "x", "--task", "tag", "--from", "rows.jsonl"]) == 0
    spec = genc.load("x.gen")
    splits = load_splits(spec.compiled)
    assert all(isinstance(e.target, list) for e in [*splits.train, *splits.dev, *spec.sample(50)])


@pytest.mark.parametrize("labels", ["aaaab", "abcde"])
def test_labels_with_one_example(folder, labels):
    rows = [{"text": f"say {n}", "target": label} for n, label in enumerate(labels)]
    write_rows(folder / "rows.jsonl", rows)
    assert main(["new", "x", "--task", "classify", "--from", "rows.jsonl"]) == 0
    train, dev = ((folder / f"x.{part}.jsonl").read_text() for part in ("train", "dev"))
    assert (train.count("\n"), dev.count("\n")) == (4, 1) and '"b"' in train


def test_a_recased_copy_in_dev_is_not_quoted(folder, capsys):
    write_rows(folder / "dev.jsonl", [{"text": f"{ROWS[0][0].upper()}!", "target": "a"}])
    assert main([*NEW, "--dev", "dev.jsonl"]) == 0
    assert "worda" not in (folder / "sub/x.gen").read_text()
    assert "leave out: 1" in capsys.readouterr().err


def test_a_flag_for_data_needs_data(capsys):
    assert main(["new", "x", "--task", "tag", "--spans", "marks"]) == 1
    assert "`--spans` needs training data" in capsys.readouterr().err
