from pathlib import Path

import pytest

from genc.dsl.diagnostics import GencError
from genc.runtime.experiment.folder import Identity, claim, default_folder

ONE, OTHER = Identity("spec", [], "data"), Identity("spec", ["train.steps=1"], "data")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_runs_started_together_get_their_own_folders_and_resume_in_them():
    folders = [default_folder("specs/a.gen", identity, resume=False) for identity in (ONE, OTHER)]
    assert folders[0] != folders[1]
    with claim(folders[0], ONE, resume=False), claim(folders[1], OTHER, resume=False):
        pass
    assert [default_folder("a.gen", each, resume=True) for each in (ONE, OTHER)] == folders
    with pytest.raises(GencError, match="nothing-to-resume"):
        default_folder("b.gen", ONE, resume=True)


def test_a_live_run_cannot_be_resumed():
    with claim(Path("out"), ONE, resume=False), pytest.raises(GencError, match="run-busy"):
        claim(Path("out"), ONE, resume=True).__enter__()


def test_a_folder_that_cannot_be_made():
    Path("runs").write_text("a file")
    with pytest.raises(GencError, match="cannot make"):
        default_folder("a.gen", ONE, resume=False)
