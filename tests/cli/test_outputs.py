"""No command loses a file, or calls the state of its output a bug."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from genc.cli.main import main

GENC = [sys.executable, "-m", "genc"]
FILES = {
    "a.gen": 'use "polite.gen"\nstart = please pick(lines("cities.txt")) -> "go"\n'
    '_spare = pick(lines("spare.txt"))\n'
    'task classify { train = "train.csv", test = "test" + ".csv" }\n',
    "polite.gen": 'please = "please"\n',
    "cities.txt": "Łódź\n",
    "spare.txt": "Oslo\n",
    "train.csv": "text,target\nto Rome,go\nto Oslo,go\n",
    "test.csv": "text,target\nto Bern,go\n",
    "corpus.txt": "please Łódź\n",
    "g.chatito": "import part.chatito\n%[i]\n    ~[a]\n",
    "part.chatito": "~[a]\n    x\n",
    "other.gen": 'start = "x"',
    "labelled.jsonl": '{"text":"a person wrote this","target":"go","spans":[]}\n',
}
SAMPLE, FIT, IMPORT = ["sample", "a.gen"], ["fit", "a.gen", "corpus.txt"], ["import", "g.chatito"]
OF_THE_SPEC = ["a.gen", "polite.gen", "cities.txt", "spare.txt", "train.csv", "test.csv"]
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs links and /dev/full")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")


def assert_refused(words, capsys):
    assert main(words) == 1
    assert "would-overwrite" in capsys.readouterr().err
    assert {name: Path(name).read_text("utf-8") for name in FILES} == FILES


@pytest.mark.parametrize(
    ("command", "out"),
    [
        *((command, name) for command in (SAMPLE, FIT) for name in OF_THE_SPEC),
        ([*SAMPLE, "--set", "task.train=labelled.jsonl"], "train.csv"),
        ([*SAMPLE, "--set", "task.train=labelled.jsonl"], "labelled.jsonl"),
        (FIT, "corpus.txt"),
        (IMPORT, "g.chatito"),
        (IMPORT, "part.chatito"),
    ],
)
def test_an_input_is_never_replaced(command, out, capsys):
    assert_refused([*command, "-o", out, "--force"], capsys)


@posix
@pytest.mark.parametrize("out", ["soft.csv", "hard.csv", "here/train.csv", "gone/../train.csv"])
def test_an_input_is_known_by_any_name(out, capsys):
    Path("soft.csv").symlink_to("train.csv")
    os.link("train.csv", "hard.csv")
    Path("here").symlink_to(".")
    assert_refused([*SAMPLE, "-o", out, "--force"], capsys)


@pytest.mark.parametrize("command", [SAMPLE, FIT, IMPORT])
@pytest.mark.parametrize("out", ["other.gen", "labelled.jsonl"])
def test_what_a_person_wrote_is_replaced_only_by_force(command, out, capsys):
    assert_refused([*command, "-o", out], capsys)
    assert main([*command, "-o", out, "--force"]) == 0
    assert Path(out).read_text("utf-8") != FILES[out]


@pytest.mark.parametrize(
    ("command", "out"), [(SAMPLE, "out.jsonl"), (FIT, "out.gen"), (IMPORT, "out.gen")]
)
def test_a_command_can_be_run_again_until_its_output_is_edited(command, out, capsys):
    Path(out).touch()
    assert main([*command, "-o", out]) == main([*command, "-o", out]) == 0
    with Path(out).open("a") as file:
        file.write("# corrected\n")
    assert_refused([*command, "-o", out], capsys)


def test_a_tuner_saves_by_the_same_rules():
    import genc

    tuner = genc.Tuner(genc.load("a.gen"))
    for name, force in [("a.gen", True), ("train.csv", True), ("other.gen", False)]:
        with pytest.raises(genc.GencError, match="would-overwrite"):
            tuner.save(name, force=force)
    for name, force in [("tuned.gen", False), ("tuned.gen", False), ("other.gen", True)]:
        tuner.save(name, force=force)
        assert genc.load(name).sample()[0].text == "please Łódź"


@pytest.mark.parametrize("out", [".", "gone/out.jsonl", "a.gen/out.jsonl"])
def test_a_path_that_cannot_be_written_is_named(out, capsys):
    assert main([*SAMPLE, "-o", out]) == 1
    assert f"cannot write `{out}`" in capsys.readouterr().err


@posix
@pytest.mark.parametrize("command", [[*SAMPLE, "-n", "9999"], IMPORT, ["explain", "a.gen"]])
def test_a_full_disk_is_reported(command):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*GENC, *command], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "No space left" in done.stderr and "Traceback" not in done.stderr


@posix
def test_a_full_disk_under_safetensors_is_reported(monkeypatch, capsys):
    import numpy as np
    from safetensors.numpy import save_file

    def save(_):
        import resource

        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            save_file({"w": np.zeros(9999)}, "model.safetensors")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    monkeypatch.setattr("genc.cli.sample.run", save)
    assert main(SAMPLE) == 1
    assert "File too large" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["explain", "a.gen"], 0),
        (["check", "no.gen"], 1),
        (["check", "no.gen", "--format=json"], 1),
    ],
)
def test_a_closed_pipe_leaves_the_status_as_it_is(command, status):
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([*GENC, *command], stdout=writing, stderr=writing).returncode == status
    os.close(writing)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_pipe_gets_utf8(encoding):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([*GENC, "explain", "a.gen"], capture_output=True, env=environment)
    assert done.returncode == 0 and "please Łódź" in done.stdout.decode()


@pytest.mark.parametrize(("shuts_down", "status"), [(True, 0), (False, 1)])
def test_the_language_server_exits_as_the_protocol_says(shuts_down, status):
    pytest.importorskip("pygls")
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        *[{"id": 2, "method": "shutdown"}] * shuts_down,
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    done = subprocess.run([*GENC, "lsp"], input=sent.encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (status, b"")


def test_a_folder_of_data_is_an_input(capsys):
    Path("parts").mkdir()
    command = [*SAMPLE, "-o", "parts/one.jsonl"]
    assert main(command) == 0
    assert_refused([*command, "--set", 'task.train=["train.csv", "parts"]'], capsys)
