"""Fetching models, from a mock of the hub on the loopback interface."""

import hashlib
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import transformers
from fitting import built
from huggingface_hub import constants

from genc.compiler.example import Example
from genc.dsl.diagnostics import GencError


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        name, _, file = self.path.removeprefix("/org/").partition("/resolve/")
        path = self.server.folder / name / file.partition("/")[2]
        found = bool(file) and path.is_file()
        body = path.read_bytes() if found else b""
        self.send_response(200 if found else 404)
        if not found and (self.server.explains or not file):
            is_known = not file or path.parent.is_dir()
            self.send_header("X-Error-Code", "EntryNotFound" if is_known else "RepoNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(checkpoints, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.paths, server.explains = tmp_path / "served", [], True
    shutil.copytree(checkpoints / "bert", server.folder / "bert")
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", url)
    monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def load(name):
    return built("classify", [Example("the cat", "a")], model="pretrained", name=name)


@pytest.mark.parametrize(("sharded", "explains"), [(False, True), (True, True), (True, False)])
def test_a_model_is_downloaded_once_and_then_needs_no_network(hub, sharded, explains):
    hub.explains = explains  # A mirror does not say why it answers 404.
    if sharded:
        network = transformers.AutoModel.from_pretrained(hub.folder / "bert")
        (hub.folder / "bert/model.safetensors").unlink()
        network.save_pretrained(hub.folder / "bert", max_shard_size="30KB")
    load("org/bert")
    assert any(path.endswith(".safetensors") for path in hub.paths)
    hub.paths.clear()
    load("org/bert")
    assert hub.paths == []


def test_no_service_is_asked_to_convert_a_model_without_safetensors(hub, monkeypatch):
    asked = []
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion",
        lambda name, **_: asked.append(name) or (None, None, False),
    )
    (hub.folder / "bert/model.safetensors").rename(hub.folder / "bert/pytorch_model.bin")
    with pytest.raises(GencError, match="no weights in safetensors"):
        load("org/bert")
    assert asked == []
    assert not any(path.endswith(".bin") for path in hub.paths)
    with pytest.raises(OSError):  # The library, left to itself, does ask.
        transformers.AutoModel.from_pretrained("org/bert", use_safetensors=True)
    assert asked == ["org/bert"]


@pytest.mark.parametrize("name", ["org/absent", "./no/such/folder"])
def test_an_unknown_name(hub, name):
    with pytest.raises(GencError, match="not a folder here, nor a model on the hub"):
        load(name)


def test_without_a_network_the_error_names_the_ways_out(hub, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    hub.shutdown()
    hub.server_close()
    with pytest.raises(GencError, match=r"(?s)cannot be reached.*--local-dir.*`model lstm`"):
        load("org/bert")
