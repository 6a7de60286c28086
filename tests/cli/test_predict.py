import csv
import io
import json

import pytest
from fitting import built, fitted

from genc.cli.main import main
from genc.compiler.example import Example, Span
from genc.dsl.diagnostics import GencError
from genc.runtime.models.storage import save_model
from genc.runtime.tasks.prediction import Prediction
from genc.trained import Trained

EXAMPLES = [Example("good film", "pro"), Example("bad, bad film", "con")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    save_model(fitted(built("classify", EXAMPLES), EXAMPLES), folder / "model")
    return str(folder)


def pipe(monkeypatch, data):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


def printed(capsys):
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    return [Example(row["text"], row["target"]) for row in rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("new.txt", "\ufeffgood film\r\nbad, bad film\r\n"),
        ("new.csv", 'id,Text\n1,good film\n2,"bad, bad film"\n'),
        ("new.jsonl", '{"text": "good film", "target": "con"}\n{"text": "bad, bad film"}\n'),
    ],
)
def test_predict_reads_a_file(run, tmp_path, capsys, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert main(["predict", run, str(tmp_path / name)]) == 0
    assert printed(capsys) == EXAMPLES


def test_predict_reads_texts_and_examples_from_a_pipe(run, monkeypatch, capsys):
    pipe(monkeypatch, b'good film\n{"text":"bad, bad film"}')
    assert main(["predict", run]) == 0
    assert printed(capsys) == EXAMPLES


@pytest.mark.parametrize("line", [b"\xff", b'{"words": 1}'])
def test_a_bad_line_is_named(run, monkeypatch, capsys, line):
    pipe(monkeypatch, b"good film\n" + line)
    assert main(["predict", run]) == 1
    assert "standard input, line 2" in capsys.readouterr().err


def test_eval_prints_every_metric(run, tmp_path, capsys):
    (tmp_path / "test.csv").write_text('text,target\ngood film,pro\n"bad, bad film",pro\n')
    assert main(["eval", run, str(tmp_path / "test.csv")]) == 0
    assert json.loads(capsys.readouterr().out) == {"accuracy": 0.5, "macro_f1": 0.333333}


def test_a_folder_without_a_model(tmp_path, capsys):
    assert main(["predict", str(tmp_path)]) == 1
    assert "no-model" in capsys.readouterr().err


def test_from_python(run):
    trained = Trained(run)
    assert trained.predict(example.text for example in EXAMPLES) == EXAMPLES
    assert trained.evaluate(EXAMPLES)["accuracy"] == 1
    with pytest.raises(TypeError, match="a list of texts"):
        trained.predict("good film")
    with pytest.raises(GencError, match="must be a label"):
        trained.evaluate([Example("good film")])


def test_a_relation_needs_its_arguments(tmp_path):
    save_model(built("classify", [Example("a b", "x", (Span(0, 1, "e1"),))]), tmp_path)
    with pytest.raises(GencError, match="spans labelled `e1`"):
        Trained(tmp_path).predict(["a b"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("new.csv", "id,text,target\n7,good film,old\n8,,\n\n9,good film,\n"),
        (
            "new.jsonl",
            '{"id":"7","text":"good film","target":"old"}\n{"id":"8"}\n{}\n'
            '{"id":"9","text":"good film"}',
        ),
    ],
)
def test_one_output_for_each_row_with_its_other_columns(run, tmp_path, capsys, name, content):
    (tmp_path / name).write_text(content)
    assert main(["predict", run, str(tmp_path / name), "--format", "csv"]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [(row["id"], row["input_target"], row["target"]) for row in rows] == [
        ("7", "old", "pro"),
        ("8", "", ""),
        ("", "", ""),
        ("9", "", "pro"),
    ]


def test_a_blank_line_keeps_its_place(run, monkeypatch, capsys):
    pipe(monkeypatch, b"\ngood film\n\n")
    assert main(["predict", run]) == 0
    assert printed(capsys) == [Example(""), EXAMPLES[0], Example("")]


def test_min_confidence(run, monkeypatch, capsys):
    def predict(self, inputs):
        return [Prediction(each.text, "pro", confidence=float(each.text)) for each in inputs]

    monkeypatch.setattr(Trained, "predict", predict)
    pipe(monkeypatch, b"0.4\n0.9")
    assert main(["predict", run, "--min-confidence", "0.5"]) == 0
    assert printed(capsys) == [Example("0.4"), Example("0.9", "pro")]


def test_min_confidence_needs_a_confidence(run, monkeypatch, capsys):
    monkeypatch.setattr(Trained, "predict", lambda self, inputs: EXAMPLES)
    pipe(monkeypatch, b"good film")
    assert main(["predict", run, "--min-confidence", "0.5"]) == 1
    assert "no-confidence" in capsys.readouterr().err


def test_predictions_go_to_a_file_in_the_format_of_its_suffix_and_never_over_the_input(
    run, tmp_path, capsys
):
    given, out = tmp_path / "new.csv", tmp_path / "out.csv"
    given.write_text("id,text\n1,good film\n")
    assert main(["predict", run, str(given), "-o", str(out)]) == 0
    [row] = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert (row["id"], row["target"], capsys.readouterr().out) == ("1", "pro", "")
    assert main(["predict", run, str(given), "-o", str(given), "--force"]) == 1
    assert given.read_text() == "id,text\n1,good film\n"
