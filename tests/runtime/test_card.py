"""What the card of the language says is true."""

import json
import re
from pathlib import Path

import pytest

import genc
from genc.cli.main import main
from genc.dsl.source import Source
from genc.runtime.card import language_card
from genc.runtime.checking import check_source

CARD = language_card()
SPECS = re.findall(r"^```gen\n(.*?)^```", CARD, re.M | re.S)
MISTAKES = re.findall(r"^\| `(start = .*?)` \| `(start = .*?)` \|", CARD, re.M)
DATA = {
    "labels.jsonl": [{"target": "refund"}, {"target": "delivery"}],
    "lists.jsonl": [{"target": ["cancel", "spa"]}, {"target": ["change", "booking"]}],
    "spans.jsonl": [
        {"spans": [[0, 4, "people"], [5, 9, "time"], [10, 14, "date"], [15, 19, "last_name"]]}
    ],
}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in DATA.items():
        texts = (f"five noon soon Ford {100 + number}" for number in range(99))
        lines = (json.dumps({"text": next(texts), **row}) for row in rows * 5)
        Path(name).write_text("\n".join(lines))


def problems(text):
    return [str(found) for found in check_source(Source("card.gen", text), seconds=0)]


def test_the_command_prints_it(capsys):
    assert main(["card"]) == 0
    assert capsys.readouterr().out == CARD
    assert len(SPECS) == len(DATA) and len(MISTAKES) > 5


@pytest.mark.parametrize("text", SPECS, ids=list(DATA))
def test_each_spec_has_no_problem(text):
    assert problems(text) == []


@pytest.mark.parametrize(("wrong", "right"), MISTAKES)
def test_each_mistake_is_one_and_its_correction_is_not(wrong, right):
    assert problems(wrong) and not problems(right)


def test_the_names_of_the_standard_library_exist():
    english = re.search(r"In lower case: `(.*?)`", CARD)[1].split()
    augmenters = re.findall(r"`(\w+)\(x\)`", CARD.partition("## Real data")[2])
    items = [*(f"english.{name}" for name in english), *(f"{name}(day)" for name in augmenters)]
    task = 'task tag { train = "spans.jsonl" }'
    spec = genc.loads(f"use std.augment\nuse std.english\nstart = {' '.join(items)}\n{task}")
    assert len(spec.sample()[0].text.split()) >= len(items)
