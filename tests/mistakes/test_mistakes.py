"""What `genc check` says of each spec in `specs/`. `pytest --snapshot-update` rewrites it."""

from pathlib import Path

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from genc.cli.main import main

SPECS = Path(__file__).parent / "specs"


class TextFiles(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


@pytest.mark.parametrize("name", sorted(path.stem for path in SPECS.glob("*.gen")))
def test_message(name, snapshot, capsys, monkeypatch):
    monkeypatch.chdir(SPECS)
    status = main(["check", f"{name}.gen"])
    message = capsys.readouterr().err
    assert message == snapshot(extension_class=TextFiles)
    assert status == ("error[" in message)
    assert "-->" in message and "^" in message and "fix:" in message
