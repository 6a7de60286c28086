import json

import pytest

import genc
from genc.cli.main import main
from genc.dsl.formatter import format_source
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
