import threading
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from typing import Literal

import pytest

from genc.cli.main import main
from genc.compiler.example import Example, Span
from genc.compiler.plans.entries import Dataset
from genc.dsl.diagnostics import GencError
from genc.runtime.data.datasets import benchmarks, read_dataset
from genc.runtime.data.datasets.benchmark import Benchmark, Download


def read_toy(folder, split, *, part: Literal[1, 2] = 1):
    return [Example((folder / "toy/a.txt").read_text(), f"{split} {part}")]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("GENC_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def served(tmp_path, monkeypatch, data):
    """The file behind the benchmark `toy`, on a server of our own."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.txt").write_text("hello")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/a.txt"
        files = [Download("toy/a.txt", url, sha256(b"hello").hexdigest())]
        toy = Benchmark(name="toy", about="A toy", credit="Us", files=files, read=read_toy)
        monkeypatch.setitem(benchmarks(), "toy", toy)
        yield tmp_path / "a.txt"
        server.shutdown()


def test_fetch_then_read(served, capsys):
    with pytest.raises(GencError, match="genc data fetch toy"):
        read_dataset(Dataset("toy"), "train")
    assert main(["data", "fetch", "toy"]) == 0
    assert read_dataset(Dataset("toy", {"part": 2}), "dev") == [Example("hello", "dev 2")]
    assert main(["data", "list"]) == 0
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["toy", "yes"] in rows
    assert ["snips", "no"] in rows


def test_a_good_file_is_not_fetched_again_and_a_damaged_one_is(served, data):
    main(["data", "fetch", "toy"])
    (data / "toy/a.txt").write_text("damaged")
    main(["data", "fetch", "toy"])
    served.unlink()
    assert main(["data", "fetch", "toy"]) == 0
    assert (data / "toy/a.txt").read_text() == "hello"


@pytest.mark.parametrize(("content", "cause"), [("other", "checksum"), (None, "404")])
def test_a_bad_download_is_not_kept(served, data, capsys, content, cause):
    served.write_text(content) if content else served.unlink()
    assert main(["data", "fetch", "toy"]) == 1
    assert cause in capsys.readouterr().err
    assert not list(data.rglob("*.*"))


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        (Dataset("snip"), "did you mean `snips`"),
        (Dataset("toy", {"prt": 1}), "did you mean `part`"),
        (Dataset("toy", {"part": 3}), "`part` cannot be 3"),
    ],
)
def test_mistakes(served, dataset, expected):
    with pytest.raises(GencError, match=expected):
        read_dataset(dataset, "train")


def test_snips_layout(data):
    for split in "train", "dev", "test":
        (data / "snips" / split).mkdir(parents=True)
        for name, line in {"seq.in": "play  la vie ", "seq.out": "O B-a I-a", "label": "P"}.items():
            (data / "snips" / split / name).write_text(line + "\n")
    assert read_dataset(Dataset("snips"), "dev") == [
        Example("play la vie", "P", (Span(5, 11, "a"),))
    ]


def test_a_fetched_file_has_the_mode_of_any_new_file(served, data):
    main(["data", "fetch", "toy"])
    assert (data / "toy/a.txt").stat().st_mode == served.stat().st_mode


def test_a_bad_proxy_is_not_a_bad_checksum(served, monkeypatch, capsys):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:port")
    assert main(["data", "fetch", "toy"]) == 1
    said = capsys.readouterr().err
    assert "cannot fetch" in said
    assert "checksum" not in said
