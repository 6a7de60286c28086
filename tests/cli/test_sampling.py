"""`genc sample`, `check` and `explain`."""

import csv
import json
import shlex
import subprocess
import sys

import pytest

import genc
from genc.cli import terminal  # noqa: F401  Before a test fakes a terminal.
from genc.cli.main import main

SPEC = 'const top = 99\nstart = "to" ("Paris" | [3] "Rome")@city n:between(1, top) -> n\n'
GENC = [sys.executable, "-m", "genc"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.gen").write_text(SPEC)
    return tmp_path


def output(*words):
    return subprocess.run([*GENC, *words], capture_output=True, check=True).stdout


def test_the_stream_is_the_same_whatever_the_count_and_the_jobs():
    lines = output("sample", "a.gen", "-n", "20001", "--seed", "3").splitlines()
    assert (
        output("sample", "a.gen", "-n", "17003", "--seed", "3", "--jobs", "2").splitlines()
        == lines[:17003]
    )
    examples = genc.load("a.gen").sample(700, seed=3)
    assert list(map(json.loads, lines[:700])) == [example.record() for example in examples]


def test_the_suffix_chooses_the_format(folder):
    assert (
        main(["sample", "a.gen", "-n", "600", "--jobs", "2", "-o", "out.csv", "--set", "top=1"])
        == 0
    )
    header, *rows = (folder / "out.csv").read_text("utf-8-sig").splitlines()
    assert header.startswith("text,target") and len(rows) == 600
    assert {row[1] for row in csv.reader(rows)} == {"1"}


def test_unique_stops_when_the_grammar_is_exhausted(capfd):
    assert main(["sample", "a.gen", "-n", "1000", "--unique"]) == 0
    out, err = capfd.readouterr()
    assert len(out.splitlines()) == len(set(out.splitlines())) == 198
    assert "exhausted" in err


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_closed_pipe_ends_it_quietly(jobs):
    command = [*GENC, "sample", "a.gen", "-n", "1000000000000", "--jobs", jobs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b'{"text"')
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_terminal_gets_a_table_in_which_text_stays_text(folder, capsys, monkeypatch):
    (folder / "a.gen").write_text('start = "[red]x\\x1b[0m"@city -> 7')
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["sample", "a.gen", "-n", "1"]) == 0
    assert "[red]x\\x1b[0m" in capsys.readouterr().out


def test_a_failure_keeps_the_old_file_and_names_the_command_that_replays_it(folder, capsys):
    (folder / "helpers.py").write_text("def inverse(n):\n    return 1 / n\n")
    (folder / "a.gen").write_text(
        'use python "helpers.py"\nstart = n:between(0, 1500) half(n)\nhalf(x) = "{inverse(x)}"'
    )
    (folder / "out.jsonl").write_text("kept")
    assert main(["sample", "a.gen", "-n", "50000", "-o", "out.jsonl", "--jobs", "2"]) == 1
    message = capsys.readouterr().err
    for part in (
        "helpers.py:2:5",
        "in `inverse`, with n = 0",
        "a.gen:3:13",
        "in `half`, with x = 0",
        "in `start`",
    ):
        assert part in message
    assert (folder / "out.jsonl").read_text() == "kept"
    assert main(shlex.split(message.partition("replay: genc ")[2].splitlines()[0])) == 1
    assert capsys.readouterr().err == message


def test_explain_shows_each_choice_with_its_probability_and_line(capsys):
    index, example = next(
        (i, e) for i, e in enumerate(genc.load("a.gen").sample(900)) if i > 600 and "Rome" in e.text
    )
    assert main(["explain", "a.gen", "--index", str(index)]) == 0
    shown = capsys.readouterr().out
    assert f'start  "{example.text}" -> {example.target}' in shown
    assert 'p=0.75 "Rome"  a.gen:2' in shown


def test_check_gives_json(folder, capsys):
    (folder / "b.gen").write_text('start = citty\ncity = "Paris"\n')
    assert main(["check", "a.gen", "b.gen", "--format", "json"]) == 1
    [found] = json.loads(capsys.readouterr().out)
    expected = {
        "code": "unknown-name",
        "file": "b.gen",
        "line": 1,
        "column": 9,
        "fix": "did you mean `city`?",
    }
    assert found.items() >= expected.items()


def test_check_never_runs_python(folder):
    (folder / "helpers.py").write_text("open('ran', 'w')\ndef f(): return 1\n")
    (folder / "a.gen").write_text(
        'use python "helpers.py"\nconst n = f()\nstart = between(0, n) -> "x"\n'
        "task classify { train = sample(start, 9) }\ntrain { steps = f() }"
    )
    assert main(["check", "a.gen"]) == 0
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("command", ["check", "sample", "explain", "fmt"])
def test_it_starts_without_torch_or_numpy(command):
    script = """if True:
        import sys, genc.cli.main
        sys.exit(genc.cli.main.main() or "torch" in sys.modules or "numpy" in sys.modules)"""
    assert (
        subprocess.run(
            [sys.executable, "-c", script, command, "a.gen"], capture_output=True
        ).returncode
        == 0
    )


def test_exit_statuses(monkeypatch, capsys):
    assert main(["sample", "missing.gen"]) == 1
    with pytest.raises(SystemExit, match="2"):
        main(["sample", "a.gen", "-n", "-1"])
    monkeypatch.setattr("genc.cli.sample.load_spec", None)
    assert main(["sample", "a.gen"]) == 70
