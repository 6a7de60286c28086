"""Data as other tools write it."""

import json

import pyarrow
import pyarrow.parquet
import pytest

from genc.compiler.example import Example, Span
from genc.compiler.plans.entries import DataFile
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import GencError
from genc.runtime.data.inputs import read_unlabelled
from genc.runtime.data.reading import read_examples
from genc.runtime.data.splits import load_splits
from genc.runtime.specs import load_spec

TAG, CLASSIFY = TaskPlan(kind="tag"), TaskPlan(kind="classify")
TEXT, SPANS = "Ely by train", (Span(0, 3, "city"),)
WORDS, TAGS = TEXT.split(), ["B-city", "O", "O"]
OFFSETS = {"start": 0, "end": 3}
MARKED = OFFSETS | {"text": "Ely", "labels": ["city"]}
NESTED = [{"slot": "city", "valueSpan": {"endIndex": 3}}]


@pytest.fixture
def read(saved):
    return lambda rows, plan: read_examples(saved("a.json", json.dumps(rows)), plan)


def annotation(*values, **more):
    return {"result": [{"value": value} for value in values], **more}


@pytest.mark.parametrize(
    ("row", "target"),
    [
        ({"text": TEXT, "label": [[0, 3, "city"]]}, None),
        ({"data": TEXT, "label": [[0, 4, "city"]]}, None),
        ({"text": TEXT, "marks": [[0, 3, "city"]], "spans": [], "cats": []}, None),
        (
            {"text": TEXT, "entities": [{"label": "city", "start_offset": 0, "end_offset": 3}]}
            | {"cats": ["go"], "relations": []},
            "go",
        ),
        ({"text": TEXT, "label": [MARKED], "sentiment": "go", "annotator": 1}, "go"),
        (
            {
                "data": {"text": TEXT},
                "annotations": [
                    annotation(was_cancelled=True),
                    annotation(MARKED, {"choices": ["go"]}),
                ],
                "predictions": [annotation({"choices": ["stay"]})],
            },
            "go",
        ),
        (
            {"text": TEXT, "ents": [OFFSETS | {"label": "city"}], "sents": [OFFSETS]}
            | {"tokens": [OFFSETS | {"tag": "NNP"}], "cats": {"go": 1.0, "stay": 0.0}},
            "go",
        ),
        ({"text": TEXT, "spans": {"sc": [OFFSETS | {"label": "city"}]}}, None),
        ([TEXT, {"entities": [[0, 3, "city"]]}], None),
        (
            {
                "paragraphs": [
                    {
                        "sentences": [
                            {
                                "tokens": [
                                    {"orth": "Ely", "ner": "U-city"},
                                    {"orth": "by", "ner": "O"},
                                    {"orth": "train"},
                                ]
                            }
                        ]
                    }
                ]
            },
            None,
        ),
        ({"tokens": WORDS, "chunk_tags": ["B-NP", "O", "B-NP"], "ner_tags": TAGS}, None),
        ({"words": WORDS, "labels": ["city", "O", "O"]}, None),
        ({"tokens": str(WORDS), "ner_tags": str(TAGS)}, None),
        ({"sentence": TEXT, "slots": " ".join(TAGS), "intent": "go"}, "go"),
        ({"userInput": {"text": TEXT}, "context": {"asked": ["city"]}, "labels": NESTED}, None),
        ({"text": TEXT, "slots": {"city": {"text": "Ely", "span": [0, 3], "value": {}}}}, None),
    ],
)
def test_spans_in_any_form(read, row, target):
    assert read([row], TAG) == [Example(TEXT, target, SPANS)]


def test_a_document_around_the_examples(read):
    entity = OFFSETS | {"value": "ELY", "entity": "city"}
    row = {"text": TEXT, "intent": "go", "entities": [entity]}
    rasa = {"rasa_nlu_data": {"common_examples": [row], "regex_features": []}}
    assert (
        read(rasa, TAG) == read({"version": 1, "data": [row]}, TAG) == [Example(TEXT, "go", SPANS)]
    )
    assert read(rasa, CLASSIFY) == [Example(TEXT, "go")]


def test_rasa_yaml(saved):
    text = """
version: "3.1"
nlu:
- intent: no
  examples: |
    - [Ely](city) by train
    - [Ely](city:ELY) by train

    - [Ely]{"entity": "city", "role": "to"} by train
    - [Ely][{"entity": "city"}] by train
- synonym: ELY
  examples: |
    - Isle of Ely
- intent: no
  examples:
  - text: |
      [Ely](city) by train
    metadata: {mood: calm}
"""
    saved("data/stories.yml", "stories:\n- story: one\n")
    assert (
        read_examples(saved("data/nlu.yml", text).parent, TAG) == [Example(TEXT, "no", SPANS)] * 5
    )


def test_a_tag_task_can_leave_the_labels_out(read):
    row = {"text": TEXT, "labels": NESTED, "intent": "go", "category": "travel"}
    assert read([row], TaskPlan(kind="tag", target="")) == [Example(TEXT, None, SPANS)]


def test_dotted_paths(read):
    row = {"turn": {"said": TEXT, "acts": [{"name": "go"}], "a": NESTED, "b": [[4, 6, "x"]]}}
    plan = TaskPlan(kind="tag", input="turn.said", target="turn.acts.0.name", spans="turn.a")
    assert read([row], plan) == [Example(TEXT, "go", SPANS)]
    with pytest.raises(GencError, match=r"no `turn.c` column"):
        read([row], TaskPlan(kind="tag", input="turn.said", spans="turn.c"))


def test_a_task_that_nobody_annotated_is_no_example(read):
    rows = [{"data": {"text": "later"}, "annotations": []}]
    rows.append({"data": {"text": TEXT}, "annotations": [annotation(MARKED)]})
    assert read(rows, TAG) == [Example(TEXT, None, SPANS)]


def test_offsets_are_checked_against_the_spans_own_text(read):
    def row(start):
        return {"text": "🚂🚂 Ely now", "spans": [MARKED | {"start": start, "end": start + 3}]}

    assert [example.spans for example in read([row(3), row(5)], TAG)] == [(Span(3, 6, "city"),)] * 2
    with pytest.raises(GencError, match=r"row 1.*'ly ', but its `text` is 'Ely'"):
        read([row(4)], TAG)


@pytest.mark.parametrize(
    ("cells", "targets"),
    [
        ([["a", "b"], [], "c"], [["a", "b"], [], ["c"]]),
        ([["a"], None], [["a"], []]),
        (['["a", "b"]', "['a', 'b']", "['a' 'b']", ""], [["a", "b"]] * 3 + [[]]),
        ([{"choices": ["a", "b"]}, "a"], [["a", "b"], ["a"]]),
        ([["a"], ["b"]], ["a", "b"]),
        (["[noise]", "a, b"], ["[noise]", "a, b"]),
    ],
)
def test_lists_of_labels(read, cells, targets):
    rows = [{"text": "x"} | ({} if cell is None else {"intents": cell}) for cell in cells]
    assert [example.target for example in read(rows, CLASSIFY)] == targets


CALL = {"id": "c1", "type": "function", "function": {"name": "go", "arguments": "{}"}}


@pytest.mark.parametrize(
    ("turns", "text", "target"),
    [
        ([("system", "Be brief."), ("user", "hi"), ("assistant", "yo")], "hi", "yo"),
        ([("user", [{"type": "text", "text": "hi"}]), ("assistant", "yo")], "hi", "yo"),
        (
            [("user", "hi"), ("assistant", None), ("tool", "ok"), ("assistant", "done")],
            "hi",
            '[{"name":"go","arguments":"{}"}]',
        ),
        (
            [("user", "a"), ("assistant", "b"), ("user", "c"), ("assistant", "d")],
            "user: a\nassistant: b\nuser: c",
            "d",
        ),
    ],
)
def test_chat_records(read, turns, text, target):
    messages = [{"role": r, "content": c} | ({} if c else {"tool_calls": [CALL]}) for r, c in turns]
    assert read([{"messages": messages}], TaskPlan(kind="seq2seq")) == [Example(text, target)]


def test_hugging_face_parquet(tmp_path):
    def classes(*names):
        return {"names": names, "_type": "ClassLabel"}

    features = {"label": classes("stay", "go"), "ner_tags": {"feature": classes("O", "B-city")}}
    columns = {"tokens": [WORDS] * 2, "ner_tags": [[1, 0, 0]] * 2, "label": [1, -1]}
    columns["seen"] = pyarrow.array([1, 2], pyarrow.timestamp("ns"))
    columns["times"] = pyarrow.array([[1], [2]], pyarrow.list_(pyarrow.timestamp("ns")))
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata=metadata), tmp_path / "a.parquet")
    assert read_examples(tmp_path / "a.parquet", TAG) == [Example(TEXT, "go", SPANS)]


def test_a_folder_of_parallel_files(saved):
    saved("train/seq.out", "B-city O O \n")
    saved("train/label", "go\n")
    folder = saved("train/seq.in", f"{TEXT} \r\n").parent
    assert read_examples(folder, TAG) == [Example(TEXT, "go", SPANS)]
    saved("train/label", "go\nstay\n")
    with pytest.raises(GencError, match="has 2 lines, but"):
        read_examples(folder, TAG)


def test_a_split_of_several_files(saved):
    saved("parts/README.txt", "Two parts.")
    saved("parts/1.csv", "text,label\na,x\n")
    saved("parts/2.jsonl", '{"text": "b", "labels": ["x", "y"]}')
    saved("more.tsv", "text\ttarget\nc\ty\n")
    task = 'task classify { train = ["parts", "more.tsv"], dev = "dev.tsv" }'
    saved("dev.tsv", "text\ttarget\nd\ty\n")
    spec = saved("a.gen", 'start = "a" -> ["x"]\n' + task)
    train = load_splits(load_spec(spec)).train
    assert train == [Example("a", ["x"]), Example("b", ["x", "y"]), Example("c", ["y"])]


@pytest.mark.parametrize("other", ["train.csv", "tickets.csv"])
def test_a_folder_that_holds_test_data_too_is_refused(saved, other):
    saved(f"all/{other}", "text,target\na,x\n")
    with pytest.raises(GencError, match="mixed-splits"):
        read_examples(saved("all/my_test.csv", "text,target\nb,x\n").parent, CLASSIFY)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffone, two\r\n\r\nthree\r\n"),
        ("a.txt", "one, O\ntwo B-n\n\nthree O\n"),
        ("a.csv", "text\none, two\n\nthree\n"),
        ("a.csv", 'id,query,label\n1,"one, two",\n2,,\n3,three,x\n'),
        ("a.json", '["one, two", "three"]'),
        ("a/seq.in", "one, two\nthree\n"),
    ],
)
def test_unlabelled_texts(saved, name, content):
    plan = TaskPlan(kind="tag", unlabelled=DataFile((saved(name, content),)))
    assert read_unlabelled(plan) == ["one, two", "three"]


def test_sampled_data_needs_spans_too(saved):
    spec = saved("a.gen", "start = between(1, 99)\ntask tag { train = sample(start, 20) }")
    with pytest.raises(GencError, match="no-spans"):
        load_splits(load_spec(spec))
