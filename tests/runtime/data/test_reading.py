import json

import pytest

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import GencError
from genc.runtime.data.reading import read_examples
from genc.runtime.data.tables import read_rows

CLEAN = [Example("hi, you", "greet"), Example("René 5", "007")]
RECORDS = [{"text": example.text, "target": example.target} for example in CLEAN]
LINES = "\n".join(map(json.dumps, RECORDS))


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", 'text,target\n"hi, you",greet\nRené 5,007\n'),
        ("windows.CSV", '\ufefftext,target\r\n"hi, you",greet\r\nRené 5,007'),
        ("semicolons.csv", "sep=;\nText; TARGET \nhi, you;greet\n;\n\nRené 5; 007 \n"),
        ("title.csv", 'My data,,\n\ntext,target,\n"hi, you",greet,\nRené 5,007,\n'),
        ("pandas.csv", ',target,text\n0,greet,"hi, you"\n1,007,René 5\n'),
        ("fenced.csv", '```csv\ntext,target\n"hi, you",greet\nRené 5,007\n```\n'),
        ("tabs.csv", "text\ttarget\nhi, you\tgreet\nRené 5\t007\n"),
        ("plain.tsv", "text\ttarget\nhi, you\tgreet\nRené 5\t007\n"),
        ("plain.jsonl", LINES + "\n\n"),
        ("lines.json", LINES),
        ("list.json", json.dumps(RECORDS, indent=2)),
        ("list.jsonl", json.dumps(RECORDS)),
        ("wrapped.json", json.dumps({"data": RECORDS})),
    ],
)
def test_files_as_people_save_them(saved, name, text):
    assert read_examples(saved(name, text), TaskPlan(kind="classify")) == CLEAN


def test_named_columns(saved):
    task = TaskPlan(kind="seq2seq", input="q", target="a")
    assert read_examples(saved("a.csv", "a,q\n4,two twos\n"), task) == [Example("two twos", "4")]


def test_a_quote_in_a_script_written_tsv_is_text(saved):
    path = saved("a.tsv", 'text\ttarget\n"Help" is a song\tx\n"unclosed\ty\n')
    assert [e.text for e in read_examples(path, None)] == ['"Help" is a song', '"unclosed']


def test_tuples_from_csv(saved):
    path = saved("a.csv", 'text,target\ncheap,"[[""price"", ""low""]]"\nhello,\n')
    targets = [e.target for e in read_examples(path, TaskPlan(kind="tuples"))]
    assert targets == [[("price", "low")], []]


def test_spans_are_sorted_and_may_be_triples(saved):
    path = saved("a.jsonl", '{"text": "a b", "spans": [[2, 3, "y"], [0.0, "1", "x"]]}')
    assert read_examples(path, None)[0].spans == (Span(0, 1, "x"), Span(2, 3, "y"))


@pytest.mark.parametrize(
    "tags", ["B-p I-p B-p O", "I-p I-p B-p O", "B-p E-p S-p O", "B-p L-p U-p o"]
)
def test_conll_tag_schemes(saved, tags):
    lines = [f"{word} NN {tag}" for word, tag in zip("abc#", tags.split(), strict=True)]
    path = saved("a.conll", "\n".join(["-DOCSTART- -X- O", "", "# a comment", *lines]))
    assert read_examples(path, None) == [
        Example("a b c #", None, (Span(0, 3, "p"), Span(4, 5, "p")))
    ]


@pytest.mark.parametrize(
    ("kind", "name", "text", "expected"),
    [
        ("tag", "a.jsonl", '\n{"text": "ab", "spans": [[1, 3, "x"]]}', "a.jsonl:2:1.*1 to 3"),
        ("tag", "a.jsonl", '{"text": "ab", "spans": [[1, 1, "x"]]}', "bad-span"),
        ("tag", "a.jsonl", '{"text": "ab", "spans": [{"start": 0}]}', "malformed"),
        ("seq2seq", "a.jsonl", '{"text": "a", "target": 4}', "a.jsonl:1:1.*must be a string"),
        ("classify", "a.csv", 'text,target\n"a\nb",x\nc,\n', "a.csv:4:1.*missing"),
        ("classify", "a.csv", "text,kind\na,x\n", "no `target` column, only `text`, `kind`"),
        ("classify", "a.csv", "text,target\na,x\nb, c,y\n", "a.csv:3:1.*3 cells"),
        ("classify", "a.csv", 'text,target\n"a,x\nb,y\n', "a.csv:2:1.*quote"),
        ("classify", "a.csv", "text,text\na,b\n", "duplicate-column"),
        ("classify", "a.csv", "text,target\n,x\n", "text is empty"),
        ("classify", "a.csv", "text,target\n", "no-examples"),
        ("classify", "a.jsonl", '{"text": "a"}\n{"text": "é",}', "a.jsonl:2:14.*not valid JSON"),
        ("classify", "a.json", "[" * 100_000, "nested too deeply"),
        ("classify", "a.json", '["a"]', "not a record"),
        ("tag", "a.conll", "a O\nb\n", "a.conll:2:1.*tag"),
        ("tag", "a.parquet", "text", "as Parquet"),
        ("tag", "a.docx", "", "unknown-format"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_name_their_place(saved, kind, name, text, expected):
    with pytest.raises(GencError, match=expected):
        read_examples(saved(name, text), TaskPlan(kind=kind))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2.5", "", "−3", "1.5E+02"], [1, -2.5, None, -3, 150.0]),
        (["007", "12"], ["007", "12"]),
        (["1975", "Queen", ""], ["1975", "Queen", ""]),
        (["1e5", "+44"], ["1e5", "+44"]),
        (["TRUE", "false"], [True, False]),
        (["1,5", "2,125"], [1.5, 2.125]),
        (["1,204", "2,125"], ["1,204", "2,125"]),
        (["1.204", "31"], ["1.204", "31"]),
        (["0.125", "1.204"], [0.125, 1.204]),
        (["1,5", "2.125"], ["1,5", "2.125"]),
    ],
)
def test_rows_convert_whole_columns(saved, cells, values):
    path = saved("a.csv", "\n".join(f"id;{cell}" for cell in ["value", *cells]))
    assert repr([row["value"] for row in read_rows(path)]) == repr(values)


def test_a_single_column_is_not_split_on_a_stray_separator(saved):
    assert read_rows(saved("a.csv", "band\nAC|DC\nQueen\n")) == [
        {"band": "AC|DC"},
        {"band": "Queen"},
    ]
