"""`genc review`, on a small shop whose faults are known. Its model needs no download."""

import json
import shutil
from pathlib import Path

import pytest

from genc.cli.main import main

SPEC = """start =
  | ("buy" | "order" | "get") "some" fruit "today"? -> "buy"
  | ("return" | "refund") "the" fruit "today"?      -> "return"
  | ("cancel" | "stop") "my" fruit "order"          -> "cancel"

fruit = ("apples" | "pears" | "plums" | "figs" | "limes")@fruit

task tag { train = "train.jsonl", test = "test.jsonl", unlabelled = "texts.txt" }
model gru { hidden = 8 }
train { steps = 2, batch = 4, compare = ["fixed"] }
"""
FRAMES = {
    "buy": ["buy some {}", "order some {} today"],
    "return": ["return the {}", "refund the {} today"],
    "cancel": ["cancel my {} order", "stop my {} order"],
}


def row(frame, fruit, label):
    start = frame.index("{")
    spans = [{"start": start, "end": start + len(fruit), "label": "fruit"}]
    return json.dumps({"text": frame.format(fruit), "target": label, "spans": spans}) + "\n"


ROWS = [
    row(frame, fruit, label)
    for label, frames in FRAMES.items()
    for frame in frames
    for fruit in ("apples", "pears", "plums", "figs")
]


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.gen").write_text(SPEC)
    Path("train.jsonl").write_text("".join(ROWS))
    Path("test.jsonl").write_text("not to be opened")
    texts = [f"{verb} some blood oranges" for verb in ("buy", "order", "get")]
    Path("texts.txt").write_text("\n".join([*texts, "buy some limes", "buy some figs"]))


@pytest.fixture
def review(capsys):
    def review(*arguments):
        capsys.readouterr()
        assert main(["review", *arguments, "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    return review


def add_rows(*rows):
    Path("train.jsonl").write_text("".join([*ROWS, *rows]))


def edited(old, new):
    assert old in SPEC
    Path("edited.gen").write_text(SPEC.replace(old, new))
    return "edited.gen"


def causes(found):
    return {
        error["gold"]["text"]: (error["cause"], [(at["file"], at["line"]) for at in error["edit"]])
        for error in found["errors"]
    }


def test_a_sound_spec_has_no_errors_and_unlabelled_text_shows_what_it_lacks(review):
    found = review("shop.gen")
    assert (found["score"], found["errors"], len(found["losses"])) == (1, [], len(ROWS))
    assert {(s["name"], s["gold"], s["right"]) for s in found["scores"]} == {
        ("fruit", 24, 24),
        *((label, 8, 8) for label in FRAMES),
    }
    assert [(p["phrase"], p["count"]) for p in found["phrases"]] == [("some blood oranges", 3)]
    assert len(found["to_label"]) == 4
    assert "oranges" in found["to_label"][0]


def test_a_wrong_label_is_found_at_its_row(review):
    add_rows(row("buy some {}", "limes", "cancel"), row("return the {}", "figs", "buy"))
    found = causes(review("shop.gen"))
    assert found["buy some limes"] == ("wrong label", [("train.jsonl", 25)])
    cause, places = found["return the figs"]
    assert (cause, sorted(places)) == ("wrong label", [("train.jsonl", 12), ("train.jsonl", 26)])


def test_a_missing_entry_is_found_at_its_list(review):
    add_rows(row("buy {} today", "some kiwis", "buy"))
    assert causes(review("shop.gen")) == {"buy some kiwis today": ("cannot say", [("shop.gen", 6)])}


@pytest.mark.parametrize(
    "quote", ['"buy" "some kiwis"@fruit "today" -> "buy"', "let e ~ pick(real) copy(e) -> e.target"]
)
def test_a_quote_of_the_example_does_not_hide_that(review, quote):
    add_rows(row("buy {} today", "some kiwis", "buy"))
    copy = 'copy(e) = for p in pieces(e) (if p.label "{p.text}"@(p.label) | else "{p.text}")'
    (error,) = review(edited("\n\nfruit =", f"\n  | {quote}\n{copy}\nfruit ="))["errors"]
    assert error["cause"] == "cannot say"
    assert '" in the slot fruit' in error["reason"]


def test_a_wrong_rule_is_found_at_its_line_even_where_it_does_not_parse(review):
    add_rows(row("please cancel my {} order now", "figs", "cancel"))
    found = review(edited('-> "cancel"', '-> "return"'), "--set", "train.real=0.02")
    assert causes(found)["please cancel my figs order now"] == (
        "says otherwise",
        [("edited.gen", 4)],
    )
    assert causes(found)["stop my figs order"] == ("says otherwise", [("edited.gen", 4)])
    assert found["confusions"][0] == {
        "kind": "label",
        "gold": "cancel",
        "predicted": "return",
        "count": 9,
    }


def test_the_verdict_on_an_edit(review, capsys):
    worse = [edited('-> "cancel"', '-> "return"'), "--set", "train.real=0.002"]
    found = review(*worse, "--against", "shop.gen")
    assert (found["verdict"], len(found["broke"]), found["fixed"]) == ("worse", 8, [])
    assert main(["review", "shop.gen", "--against", *worse]) == 0
    assert capsys.readouterr().out.startswith("Better: fixed 8 and broke 0 of 24 examples")


def test_a_wrong_rule_is_worse_even_if_the_real_examples_outvote_it(review):
    found = review(
        edited('-> "cancel"', '-> "return"'), "--set", "train.real=1", "--against", "shop.gen"
    )
    assert (found["verdict"], found["broke"], len(found["misread"])) == ("worse", [], 8)


def test_a_run_keeps_its_review_when_the_spec_and_data_change(review, capsys):
    hostile = "<script>[red]\x1b[2J buy some {}"
    add_rows(row(hostile, "figs", "cancel"))
    Path("test.jsonl").write_text(row("get some {}", "limes", "buy"))
    assert main(["run", "shop.gen", "--out", "run", "--jobs", "1", "--set", "train.real=0.4"]) == 0
    Path("test.jsonl").unlink()
    same = review("shop.gen", "--against", "run")
    assert (same["verdict"], same["change"]["mean"], same["shared"]) == (None, 0, 25)

    add_rows(row(hostile, "figs", "buy"))
    relabelled = review("shop.gen", "--against", "run")
    assert (relabelled["shared"], relabelled["fixed"]) == (24, [])
    Path("shop.gen").unlink()
    assert main(["review", "run"]) == 0
    assert r"<script>[red]\x1b[2J buy some [figs](fruit)" in capsys.readouterr().out
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page.partition('id="review"')[2].partition('id="errors"')[0]


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [("seq2seq", '"b {n}"', '"c"'), ("tuples", '[("b", n)]', '[("c", n)]')],
)
def test_other_tasks_get_losses_and_causes(review, kind, right, wrong):
    Path("other.gen").write_text(f"""start =
  | "a" n:between(1, 9) -> {wrong}
  | "z" n:between(1, 9) -> {right}
real_rule = "a" n:between(1, 9) -> {right}
task {kind} {{ train = sample(real_rule, 20) }}""")
    found = review("other.gen")
    assert found["score"] is None
    wrong = {text: cause for text, cause in causes(found).items() if text[0] == "a"}
    assert len(wrong) > 3
    assert all(cause == ("says otherwise", [("other.gen", 2)]) for cause in wrong.values())


def test_a_run_without_a_review_says_how_to_get_one(review, capsys):
    shutil.copytree(Path(__file__).parents[1] / "runtime/experiment/format1", "old")
    assert main(["review", "old"]) == 1
    spec = str(Path("old/tuned.gen"))
    assert spec in capsys.readouterr().err
    assert review(spec)["keys"]


def test_unlike_reviews_are_not_compared(capsys):
    Path("other.jsonl").write_text("".join(line.replace("apples", "grapes") for line in ROWS[::4]))
    assert main(["review", edited("train.jsonl", "other.jsonl"), "--against", "shop.gen"]) == 1
    assert "no labelled example in common" in capsys.readouterr().err
