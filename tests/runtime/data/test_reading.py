import json

import openpyxl
import pytest

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import GencError
from genc.runtime.data.reading import read_examples
from genc.runtime.data.tables import read_rows

CLEAN = [Example("hi, you", "greet"), Example("René 5", "007")]
RECORDS = [{"text": example.text, "target": example.target} for example in CLEAN]
LINES = "\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", 'text,target\n"hi, you",greet\nRené 5,007\n'),
        ("windows.CSV", '\ufefftext,target\r\n"hi, you",greet\r\nRené 5,007'),
        ("semicolons.csv", "sep=;\nText; TARGET \nhi, you;greet\n;\n\nRené 5; 007 \n"),
        ("title.csv", 'My data,,\n\ntext,target,\n"hi, you",greet,\nRené 5,007,\n'),
        ("pandas.csv", ',target,text\n0,greet,"hi, you"\n1,007,René 5\n'),
        ("fenced.csv", '```csv\ntext,target\n"hi, you",greet\nRené 5,007\n```\n'),
        ("comma_title.csv", 'Export, March\nby me\ntext,target\n"hi, you",greet\nRené 5,007'),
        ("usual_names.csv", 'id,Utterance,Intent\n1,"hi, you",greet\n2,René 5,007\n'),
        ("semicolons.tsv", "text;target\nhi, you;greet\nRené 5;007\n"),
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
        ("classify", "a.json", "[1]", "not a record"),
        ("tag", "a.conll", "a O\nb\n", "a.conll:2:1.*tag"),
        ("tag", "a.parquet", "text", "as Parquet"),
        ("tag", "a.jsonl", '{"text": "a", "entities": [[null, 1, "x"]]}', "lacks a start"),
        ("tag", "a.xlsx", "text", "as a workbook"),
        ("tag", "a.yml", "nlu:\n- intent: [a\n", "a.yml:3:1.*not valid YAML"),
        ("tag", "a.yml", "nlu:\n- intent: a\n  examples: |\n    - hi\n    yo", "a.yml:5:1.*dash"),
        ("tag", "a.yml", "nlu:\n- intent: a\n  examples: |\n    - [a]{x}", "a.yml:4:1.*no entity"),
        ("tag", "a.jsonl", '{"text": "a", "marks": "b", "spans": []}', "no-spans.*`marks`"),
        ("tag", "a.jsonl", '{"tokens": ["a"], "ner_tags": [1]}', "tags are numbers"),
        ("tag", "a.jsonl", '{"tokens": ["a"], "tags": ["O", "B-x"]}', "1 tokens, but 2 tags"),
        ("tag", "a.jsonl", '{"text": "a", "x": [[0,1,"p"]], "y": [[0,1,"q"]]}', "`x` or `y`"),
        ("classify", "a.csv", "text,intent,category\na,b,c\n", "`intent` or `category`"),
        ("classify", "a.csv", "Cities\nname, land\nOslo, Norway\n", "a.csv:2:1.*one column"),
        ("seq2seq", "a.jsonl", '{"messages": [{"role": "user"}, 1]}', "a part of `messages`"),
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


@pytest.mark.parametrize("header", ["name", "text"])
def test_commas_in_a_single_column_are_text(saved, header):
    names = ["Ely", "Perth, Scotland", "Nuuk", "Perth, Australia", "Ayr"]
    rows = read_rows(saved("a.csv", "\n".join([header, *names])))
    assert rows == [{header: name} for name in names]


def test_stray_quotes_do_not_join_the_rows_of_a_tsv(saved):
    texts = ['"as if', "plain", 'a 12"']
    path = saved("a.tsv", "text\ttarget\n" + "".join(f"{text}\tx\n" for text in texts))
    assert [example.text for example in read_examples(path, None)] == texts


def test_a_quoted_cell_of_a_tsv_may_have_several_lines(saved):
    path = saved("a.tsv", 'id\ttext\ttarget\n1\t"one\ntwo"\tx\n')
    assert read_examples(path, None) == [Example("one\ntwo", "x")]


@pytest.mark.parametrize("header", ["text,target", "text,target,spans"])
def test_another_programs_csv_keeps_its_apostrophes(saved, header):
    path = saved("a.csv", f"{header}\n\"'=' is a sign, no?\",x\n")
    assert read_examples(path, None)[0].text == "'=' is a sign, no?"


@pytest.mark.parametrize(
    "lines",
    [
        ["-DOCSTART- -X- O", "pay -X- _ O", "9\xa0000 -X- _ B-sum"],
        ["1\tpay\tO", "2\t9\xa0000\tB-sum"],
        ["0 pay VB O", "1 9\xa0000 CD B-sum"],
        ["# from a newspaper", "1\tpay\tO\tO", "2\t9\xa0000\tB-sum\tO"],
        ["1\tpay\tO\t-\t-", "2\t9\xa0000\tB-sum\t-\tnote"],
    ],
)
def test_conll_layouts(saved, lines):
    examples = read_examples(saved("a.conll", "\n".join(lines)), None)
    assert examples == [Example("pay 9\xa0000", None, (Span(4, 9, "sum"),))]


def test_numbers_that_are_the_tokens_of_a_conll_file(saved):
    assert read_examples(saved("a.conll", "1 O\n2 B-n\n"), None)[0].text == "1 2"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook(tmp_path):
    rows = [[], [None, "Tickets"], [None, "Text", "Label"], [None, "hi", 3], [], [None, 42, True]]
    path = workbook(tmp_path / "a.xlsx", notes=[["made by me"]], tickets=rows)
    assert read_examples(path, None) == [Example("hi", "3"), Example("42", "true")]
    path = workbook(tmp_path / "b.xlsx", tickets=[*rows, [None, "no label"]])
    with pytest.raises(GencError, match=r"b.xlsx, row 7.*missing"):
        read_examples(path, TaskPlan(kind="classify"))


def test_a_workbook_with_a_sheet_for_each_split_is_refused(tmp_path):
    rows = [["text", "target"], ["a", "b"]]
    with pytest.raises(GencError, match="`train`, `test`"):
        read_examples(workbook(tmp_path / "a.xlsx", train=rows, test=rows), None)
