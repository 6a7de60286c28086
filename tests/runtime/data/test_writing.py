import csv
import io
import json

import pyarrow.parquet
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from genc.compiler.example import Example, Span, Traced
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import GencError
from genc.runtime.data.reading import read_examples
from genc.runtime.data.writing import FORMATS, write_examples
from genc.runtime.tasks.prediction import Prediction

TEXTS = st.text("ab1 é東=-'\",;#[{\t\n", max_size=10)
BOOKING = Example("a table in Paris.", "Book", (Span(11, 16, "city"),))


def written(format, *blocks):
    out = io.BytesIO()
    write_examples(blocks, format, out)
    return out.getvalue()


def read_back(folder, format, examples, kind):
    path = folder / f"examples.{format.replace('chat', 'jsonl').replace('rasa', 'yml')}"
    path.write_bytes(written(format, examples[:1], examples[1:]))
    return read_examples(path, TaskPlan(kind=kind))


@st.composite
def tagged(draw):
    before, inside, after = draw(TEXTS), draw(TEXTS).strip() or "x", draw(TEXTS)
    span = Span(len(before), len(before + inside), "from.city")
    return Example(before + inside + after, draw(TEXTS).strip(), (span,))


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "conll"])
@settings(max_examples=150)
@given(examples=st.lists(tagged(), min_size=1, max_size=3))
def test_round_trip(tmp_path_factory, format, examples):
    assert read_back(tmp_path_factory.getbasetemp(), format, examples, "seq2seq") == examples


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "conll", "chat"])
def test_tuples_round_trip(tmp_path, format):
    examples = [Example("Soho is dear", [("Soho", "price", 1)]), Example("hello", [])]
    assert read_back(tmp_path, format, examples, "tuples") == examples


def test_csv_holds_no_formula():
    texts = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =x", "\t=x", "-5"]
    rows = csv.reader(io.StringIO(written("csv", [Example(t, t) for t in texts]).decode()))
    guarded = [*(f"'{text}" for text in texts[:-1]), "-5"]
    assert list(rows)[1:] == [[text, text, ""] for text in guarded]


def test_rasa():
    assert written("rasa", [BOOKING, Example("hi\nyou", "no"), BOOKING]).decode().split("\n") == [
        'version: "3.1"',
        "nlu:",
        '- intent: "Book"',
        "  examples: |",
        "    - a table in [Paris](city).",
        "    - a table in [Paris](city).",
        '- intent: "no"',
        "  examples: |",
        "    - hi you",
        "",
    ]


def test_traces_are_not_written():
    assert written("jsonl", [Traced("a", 1, (), [3])]) == b'{"text":"a","target":1,"spans":[]}\n'


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"parquet"}))
def test_each_block_is_written_before_the_next_is_drawn(format):
    out, sizes = io.BytesIO(), []
    write_examples((sizes.append(out.tell()) or [BOOKING] for _ in range(3)), format, out)
    assert sizes[0] < sizes[1] < sizes[2]


@pytest.mark.parametrize(
    ("format", "example"),
    [
        ("conll", Example("a b", None, (Span(0, 3, "x"), Span(0, 1, "y")))),
        ("rasa", Example("see [this](link)", "x")),
        ("rasa", Example("a", {"intent": "x"})),
        ("jsonl", Example("a", object())),
        *((format, Example("\ud800", "x")) for format in FORMATS),
    ],
)
def test_what_a_format_cannot_hold_is_refused(format, example):
    with pytest.raises(GencError, match="unwritable"):
        written(format, [example])


def test_rasa_round_trip(tmp_path):
    examples = [BOOKING, Example("to Ely", None, (Span(3, 6, "to city"),)), Example("nope", "no")]
    assert read_back(tmp_path, "rasa", examples, "tag") == examples


@pytest.mark.parametrize(
    ("target", "intent"),
    [(None, "no_intent"), ("", "no_intent"), ("To Ely!", "no_intent"), (["b", "a"], "a+b")],
)
def test_a_rasa_intent_is_a_name(target, intent):
    [entry] = yaml.safe_load(written("rasa", [Example("to Ely", target)]))["nlu"]
    assert entry["intent"] == intent


def test_rasa_refuses_a_target_for_each_sentence():
    with pytest.raises(GencError, match="no intents"):
        written("rasa", [Example(f"add {n}", f"X = {n}") for n in range(200)])


def test_rasa_entities_leave_spaces_outside():
    assert b"to [Ely](c) now" in written("rasa", [Example("to Ely now", "x", (Span(2, 7, "c"),))])


PREDICTED = Prediction(
    BOOKING.text, "Book", BOOKING.spans, confidence=0.75, span_confidences=(0.5,), columns={"id": 7}
)
RECORD = {
    "id": 7,
    "text": BOOKING.text,
    "target": "Book",
    "spans": [{"start": 11, "end": 16, "label": "city", "confidence": 0.5}],
    "confidence": 0.75,
}
EXTRAS = {"id": 7, "confidence": 0.75, "span_confidences": [0.5]}


def test_every_format_carries_confidences_and_columns():
    out = {format: written(format, [PREDICTED]) for format in FORMATS}
    assert json.loads(out["jsonl"]) == RECORD
    assert pyarrow.parquet.read_table(io.BytesIO(out["parquet"])).to_pylist() == [RECORD]
    [row] = csv.DictReader(io.StringIO(out["csv"].decode()))
    assert row | {name: json.loads(row[name]) for name in ("id", "spans", "confidence")} == RECORD
    assert json.loads(out["chat"]).items() >= EXTRAS.items()
    assert yaml.safe_load(out["rasa"])["nlu"][0]["examples"][0]["metadata"] == EXTRAS
    assert b"# id = 7\n# confidence = 0.75\n# span_confidences = [0.5]\n" in out["conll"]


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"chat"}))
def test_predictions_can_be_read_as_examples(tmp_path, format):
    assert read_back(tmp_path, format, [PREDICTED, PREDICTED], "tag") == [BOOKING, BOOKING]


def test_parquet_holds_columns_of_mixed_types():
    rows = [Prediction("a", columns={"id": each, "more": {}}) for each in (1, "b")]
    table = pyarrow.parquet.read_table(io.BytesIO(written("parquet", rows)))
    assert table.select(["id", "more"]).to_pydict() == {"id": ["1", "b"], "more": ["{}", "{}"]}


def test_csv_does_not_drop_a_column_that_comes_late():
    with pytest.raises(GencError, match="`id` first appears"):
        written("csv", [Prediction("a")], [PREDICTED])
