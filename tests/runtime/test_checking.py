"""What `genc check` learns from the real data."""

import json
from pathlib import Path

import pytest

import genc
from genc.cli.main import main
from genc.dsl.source import Source
from genc.runtime.checking import check_source, warnings_of


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spec_with(rules, kind, rows, entries=""):
    records = [dict(zip(("text", "target", "spans"), row, strict=False)) for row in rows]
    Path("train.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    Path("dev.jsonl").write_text(json.dumps(records[0] | {"text": "zz " + rows[0][0]}) + "\n")
    return f'{rules}\ntask {kind} {{ train = "train.jsonl", dev = "dev.jsonl", {entries} }}'


def check(*arguments):
    return check_source(Source("a.gen", spec_with(*arguments)))


def spans(*triples):
    return [dict(zip(("start", "end", "label"), triple, strict=True)) for triple in triples]


SUMS = 'start = a:between(1, 99999) o:op b:between(1, 99999) -> "{a} {o} {b}"\n'
TRIP = 'start = "go" way\nway = "to" city@to\n    | "from" city@%s\ncity = "Rome" | "Oslo"'
TRIPS = [("go from Rome", None, spans((8, 12, "from"))), ("go to Oslo", None, spans((6, 10, "to")))]


@pytest.mark.parametrize(
    ("rules", "kind", "rows", "line", "words"),
    [
        (  # Too many texts for a draw to find the real one.
            'start = "order" between(1, 99999) k:kind -> k\n'
            'kind = "late" -> "a"\n  | "lost" -> "a"',
            "classify",
            [("order 5 late", "a"), ("Order 4711 lost!", "b")],
            3,
            '"Order 4711 lost!" the target "a", but the real data says "b"',
        ),
        (
            SUMS + 'op = "plus" -> "-"',
            "seq2seq",
            [("712 plus 4", "712 + 4")],
            1,
            '"712 - 4", but the real data says "712 + 4"',
        ),
        (  # Not context-free.
            'start = n:between(1, 9) where n > 0 "hi" -> "bye"',
            "classify",
            [("7 hi", "greet"), ("so long", "bye")],
            1,
            '"7 hi" the target "bye"',
        ),
        ('start = "hi" -> ["a"]', "classify", [("hi", ["a", "b"])], 1, 'says ["a", "b"]'),
        (TRIP % "to", "tag", TRIPS, 3, 'the spans [("Rome", "to")]'),
        (
            'start = "the soup is cold" -> [("soup", "good")]',
            "tuples",
            [("the soup is cold", [["soup", "bad"]]), ("nice tea", [["tea", "good"]])],
            1,
            '[("soup", "good")]',
        ),
    ],
)
def test_a_wrong_target_is_shown_with_its_line(rules, kind, rows, line, words):
    [found] = check(rules, kind, rows)
    assert (found.code, found.severity, found.at.line) == ("wrong-target", "warning", line)
    assert words in found.message


@pytest.mark.parametrize(
    ("rules", "kind", "rows", "entries"),
    [
        (SUMS + 'op = "plus" -> "+"', "seq2seq", [("712 plus 4", "712 + 4")], ""),
        (SUMS + 'op = "plus" -> "+"', "seq2seq", [("712 plus 4", "4 + 712")], 'metric = "value"'),
        ('start = "hi" -> ["b", "a"]', "classify", [("hi", ["a", "b"]), ("oh", [])], ""),
        ('start = "hi" -> 1', "classify", [("hi", "1")], ""),
        ('start = "hi" -> "hi"', "seq2seq", [("Hi!", "Hi!"), ("HI", "HI")], ""),
        (TRIP % "from", "tag", TRIPS, ""),
        (TRIP % "from", "tag", [(text, "travel", marks) for text, _, marks in TRIPS], ""),
        ('start = "a pool" -> [("swim",)]', "tuples", [("can I swim", [["swim"]])], ""),
    ],
)
def test_a_right_grammar_gets_no_warning(rules, kind, rows, entries):
    assert check(rules, kind, rows, entries) == []


def test_each_wrong_rule_of_a_mixture_is_blamed():
    rules = 'start = p | q | r\np = "x" -> "a"\nq = "x" -> "b"\nr = "x" -> "c"'
    found = check(rules, "classify", [("x", "a"), ("y", "b"), ("z", "c")])
    assert [d.at.line for d in found if d.code == "wrong-target"] == [3, 4]


def test_values_that_become_labels_by_accident_get_one_warning():
    [found] = check("start = between(1, 99)@to", "tag", TRIPS)
    assert found.code == "unknown-label" and "-> none" in found.fix


def test_conflicting_labels_name_the_text_and_its_rows():
    rows = [("hello", "a"), ("good evening", "a"), ("hello", "a"), ("Good evening!", "b")]
    [found] = check('start = "x" -> "a"', "classify", rows)
    assert found.code == "conflicting-labels" and "good evening" in found.message
    assert [(at.source.name, at.line) for at in (found.at, *(n.at for n in found.notes))] == [
        ("train.jsonl", 2),
        ("train.jsonl", 4),
    ]


def test_one_text_may_state_two_relations():
    rows = [("Ann met Bo", "a", spans((0, 3, "e1"))), ("Ann met Bo", "b", spans((8, 10, "e1")))]
    assert check('start = "x"@e1 -> "a"', "classify", rows) == []


def test_the_test_set_is_never_opened(monkeypatch):
    text = spec_with('start = "hi" -> "b"', "classify", [("hi", "a")], 'test = "test.jsonl"')
    Path("test.jsonl").write_text('{"text": "hi", "target": "b"}\n')
    opened, original = [], Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a: opened.append(p.name) or original(p, *a))
    assert {d.code for d in check_source(Source("a.gen", text))} == {"unknown-label"}
    assert set(opened) == {"train.jsonl", "dev.jsonl"}


def test_a_compiled_spec_has_the_warnings_of_its_source():
    text = spec_with('start = "hi" -> "b"\nidle = "x"', "classify", [("hi", "a")])
    expected = list(map(str, check_source(Source("spec.gen", text))))
    assert len(expected) == 2
    assert list(map(str, warnings_of(genc.loads(text).compiled))) == expected


def test_run_shows_the_warnings_before_it_trains(monkeypatch, capsys):
    def stop(*_):
        raise KeyboardInterrupt

    Path("a.gen").write_text(spec_with('start = "x" -> "Hi"', "classify", [("hello", "hi")]))
    monkeypatch.setattr("genc.cli.run.run_experiment", stop)
    assert main(["run", "a.gen"]) == 130
    assert "warning[unknown-label]" in capsys.readouterr().err
