import json
import subprocess
import sys
from statistics import NormalDist

import pytest

import genc
from genc.cli.main import main

SPEC = """\
# Requests.
start = [3] "fly to" city@city -> "Fly" | "hello" -> "Greet" | [0] "never" -> "Greet"
city = "Oslo" | "New York"
"""
TASK = 'task classify { train = "train.jsonl", dev = "dev.jsonl", test = "missing.jsonl" }\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.gen").write_text(SPEC)
    return tmp_path


def test_parse_shows_the_probability_and_the_derivation(capsys):
    assert main(["parse", "a.gen", "fly to Oslo"]) == 0
    out = capsys.readouterr().out
    assert "probability 0.375" in out and '@city  "Oslo"' in out and "a.gen:3" in out
    assert main(["parse", "a.gen", "fly to Oslo", "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["probability"] == pytest.approx(0.375) and found["exact"]
    assert found["derivations"][0]["phrases"][1] == {
        "name": "@city",
        "start": 7,
        "end": 11,
        "depth": 1,
    }


@pytest.mark.parametrize("text", ["fly to Rome", "fly to", "fly to\n"])
def test_parse_says_what_it_expected(capsys, text):
    assert main(["parse", "a.gen", text]) == 1
    assert 'after "fly to", it expects "New York" or "Oslo"' in capsys.readouterr().err


@pytest.mark.parametrize("command", [["parse", "b.gen", "5"], ["fit", "b.gen", "c.txt"]])
def test_a_rule_that_is_not_context_free_is_named(folder, capsys, command):
    (folder / "b.gen").write_text("start = big\nbig = n:between(1, 9) where n > 3\n")
    (folder / "c.txt").write_text("5\n")
    assert main(command) == 1
    err = capsys.readouterr().err
    assert "`big` is not context-free" in err and "b.gen:2:29" in err


def test_parse_does_not_import_torch():
    code = (
        "import sys; from genc.cli.main import main;"
        "sys.exit(main(['parse', 'a.gen', 'hello']) or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("name", "corpus"),
    [
        ("c.txt", "\ufeffhello\r\n\r\nhello\r\nhello\r\nfly to Oslo\r\nwhat\r\n"),
        ("c.csv", "Text,target\nhello,x\nhello,x\nhello,x\nfly to Oslo,x\nwhat,x\n"),
    ],
)
def test_fit_writes_a_spec_that_runs_from_its_own_folder(folder, capsys, name, corpus):
    (folder / name).write_bytes(corpus.encode())
    (folder / "out").mkdir()
    assert main(["fit", "a.gen", name, "-o", "out/b.gen", "--smoothing", "0"]) == 0
    assert "Left out 1 text" in capsys.readouterr().err
    assert genc.load("out/b.gen").program.written.odds == [0.25, 0.75, 0, 1, 0]
    assert "# Requests." in (folder / "out/b.gen").read_text()


def test_fit_loses_nothing(folder):
    (folder / "c.txt").write_text("what\n")
    assert main(["fit", "a.gen", "c.txt", "-o", "a.gen"]) == 1
    assert main(["fit", "a.gen", "c.txt", "-o", "c.txt"]) == 1
    assert (folder / "a.gen").read_text() == SPEC and (folder / "c.txt").read_text() == "what\n"


def stats(capsys, *arguments):
    assert main(["stats", *arguments, "-n", "2000"]) == 0
    text = capsys.readouterr().out
    assert main(["stats", *arguments, "-n", "2000", "--format", "json"]) == 0
    return text, json.loads(capsys.readouterr().out)


def test_stats_measures_a_grammar(capsys):
    text, found = stats(capsys, "a.gen")
    assert (found["lengths"]["least"], found["lengths"]["most"], found["distinct"]) == (1, 4, 3)
    assert found["labels"]["Fly"] == found["spans"]["city"] == pytest.approx(1500, abs=60)
    assert [unused["options"] for unused in found["unused"]] == [['"never" -> "Greet"']]
    assert 'a.gen:2  "never"' in text and found["real"] is None


def test_stats_gives_rejection_rates(folder, capsys):
    (folder / "b.gen").write_text("start = n:between(1, 4) where n > 3\n")
    text, found = stats(capsys, "b.gen")
    assert found["where"][0]["rejection_rate"] == pytest.approx(0.75, abs=0.02)
    assert "where n > 3" in text


def test_stats_shows_what_is_missed_of_train_alone(folder, capsys):
    (folder / "a.gen").write_text(SPEC + TASK)
    rows = {"train": [("fly to Oslo", "Fly"), ("fly to Rome", "Go")], "dev": [("secret", "Dev")]}
    for split, pairs in rows.items():
        lines = (json.dumps({"text": text, "target": target}) for text, target in pairs)
        (folder / f"{split}.jsonl").write_text("\n".join(lines))
    text, found = stats(capsys, "a.gen")
    real = found["real"]
    assert (real["missing_words"], real["missing_labels"]) == ({"rome": 1}, {"Go": 1})
    assert real["made"] == 1 and [missed["position"] for missed in real["missed"]] == [7]
    assert "fly to ▸Rome" in text and "secret" not in text


def write_task(folder, spec, rows, entries=""):
    lines = (json.dumps({"text": text, "target": target}) for text, target in rows)
    (folder / "real.jsonl").write_text("\n".join(lines))
    (folder / "held.jsonl").write_text('{"text": "held out", "target": "x"}')
    task = f'task seq2seq {{ train = "real.jsonl", dev = "held.jsonl"{entries} }}'
    (folder / "b.gen").write_text(f"{spec}\n{task}\n")


@pytest.mark.parametrize("condition", ["", "where n > 0"])
def test_stats_does_not_count_a_text_with_a_wrong_target_as_made(folder, capsys, condition):
    spec = f'start = n:between(1, 5) {condition} ("up" | "down") -> "{{n}} +"'
    rows = [
        (f"{n} {word}", f"{n} {s}") for n in (1, 2, 3) for word, s in [("up", "+"), ("down", "-")]
    ]
    write_task(folder, spec, [*rows, ("1", "1")])
    text, found = stats(capsys, "b.gen")
    assert found["real"]["made"] == 3
    assert [wrong["made"]["target"] for wrong in found["real"]["mislabelled"]] == [
        "1 +",
        "2 +",
        "3 +",
    ]
    assert "3 of the 7 training texts with their real labels, and 3 with wrong ones" in text
    assert '"2 down"  as "2 +", not "2 -"' in text


def test_stats_parses_a_sample_of_a_large_file_and_counts_the_words_of_all(
    folder, capsys, monkeypatch
):
    monkeypatch.setattr("genc.runtime.inference.coverage.MOST_PARSED", 100)
    rows = [(f"{'pay' if n < 750 else 'owe'} {n}", str(n)) for n in range(1000)]
    write_task(folder, 'start = "pay" n:between(0, 999) -> "{n}"', rows)
    text, found = stats(capsys, "b.gen")
    real = found["real"]
    assert (real["checked"], real["missing_words"]) == (100, {"owe": 250})
    assert real["made"] == 100 - len(real["missed"]) == pytest.approx(75, abs=12)
    assert "of a random 100 of the 1,000 training texts" in text


SEEDED = 'seed size ~ normal(mean=10, sd=4)\nstart = "buy {round(size)}" -> "x"'


def test_stats_and_fit_use_unlabelled_texts(folder, capsys):
    (folder / "more.txt").write_text("buy 19\nbuy 21\n" * 50 + "sell 3\nHeld out!\n")
    write_task(folder, SEEDED, [("buy 20", "x")], ', unlabelled = "more.txt"')
    text, found = stats(capsys, "b.gen")
    more = found["unlabelled"]
    assert (more["made"], more["missing_words"]) == (100, {"sell": 1})
    assert more["seeds"]["size"]["mean"] == pytest.approx(20, abs=0.1)
    assert "it makes 100 of the 101 unlabelled texts" in text and "the spec has 10 ± 4" in text
    assert main(["fit", "b.gen", "-o", "c.gen"]) == 0
    assert "Fitted to 101 texts" in capsys.readouterr().err
    (gaussian,) = genc.load("c.gen").program.written.gaussians
    assert [*gaussian.mean, *gaussian.scale[0]] == pytest.approx([20, 0.95], abs=0.05)


def test_fit_needs_a_corpus_or_a_task(capsys):
    assert main(["fit", "a.gen"]) == 1
    assert "there is no corpus" in capsys.readouterr().err


def test_parse_gives_the_seed_behind_a_text(folder, capsys):
    (folder / "b.gen").write_text(
        "seed size ~ normal(mean=10, sd=4)\n"
        'start = "{round(size)}" (if size > 11  "big" | else  "small")'
    )
    assert main(["parse", "b.gen", "14 big", "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    size = NormalDist(10, 4)
    assert found["probability"] == pytest.approx(size.cdf(14.5) - size.cdf(13.5), rel=1e-4)
    assert found["seeds"]["size"]["mean"] == pytest.approx(13.98, abs=0.01)
    assert main(["parse", "b.gen", "14 big"]) == 0
    out = capsys.readouterr().out
    assert "seed size: 13.98 ± 0.288" in out and 'p=1 if size > 11 "big"' in out
    assert main(["parse", "b.gen", "14 small"]) == 1
    assert "no value of the seeds makes them all" in capsys.readouterr().err
    assert main(["parse", "b.gen", "many"]) == 1
    assert 'computed from a seed, such as "10"' in capsys.readouterr().err
