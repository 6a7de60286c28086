import io
import json

import pytest
from fitting import built, fitted

from genc.cli.main import main
from genc.compiler.example import Example, Span
from genc.dsl.diagnostics import GencError
from genc.runtime.models import save_model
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
        ("new.txt", "\ufeffgood film\r\n\r\nbad, bad film\r\n"),
        ("new.csv", 'id,Text\n1,good film\n2,"bad, bad film"\n'),
        ("new.jsonl", '{"text": "good film", "target": "con"}\n{"text": "bad, bad film"}\n'),
    ],
)
def test_predict_reads_a_file(run, tmp_path, capsys, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert main(["predict", run, str(tmp_path / name)]) == 0
    assert printed(capsys) == EXAMPLES


def test_predict_reads_texts_and_examples_from_a_pipe(run, monkeypatch, capsys):
    pipe(monkeypatch, b'good film\n\n{"text":"bad, bad film"}')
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
    assert json.loads(capsys.readouterr().out) == {"accuracy": 0.5, "macro_f1": 0.666667}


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
