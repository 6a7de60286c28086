from genc.cli.main import main

MESSY, TIDY = 'start="a"|"b"  # keep\n', 'start = "a" | "b"  # keep\n'


def test_check_reports_without_writing(tmp_path, capsys):
    spec = tmp_path / "spec.gen"
    spec.write_text(MESSY)
    assert main(["fmt", "--check", str(spec)]) == 1
    assert "would format" in capsys.readouterr().err
    assert spec.read_text() == MESSY

    assert main(["fmt", str(spec)]) == 0
    assert spec.read_text() == TIDY
    assert main(["fmt", "--check", str(spec)]) == 0


def test_a_broken_spec_is_left_alone_and_stops_no_other(tmp_path, capsys):
    (tmp_path / "a.gen").write_text("start = (")
    (tmp_path / "b.gen").write_text(MESSY)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv" / "c.gen").write_text(MESSY)
    assert main(["fmt", str(tmp_path)]) == 1
    assert (tmp_path / ".venv" / "c.gen").read_text() == MESSY
    assert "a.gen:1:9" in capsys.readouterr().err
    assert (tmp_path / "a.gen").read_text() == "start = ("
    assert (tmp_path / "b.gen").read_text() == TIDY
