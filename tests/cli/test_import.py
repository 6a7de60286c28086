from genc.cli.main import main


def test_a_grammar_saved_on_windows_converts_to_a_file_that_samples(tmp_path, capsys):
    grammar, spec = tmp_path / "HELLO.CHATITO", tmp_path / "hello.gen"
    grammar.write_bytes(
        "%[greet]\r\n    héllo @[name]\r\n@[name]\r\n    Ann\r\n".encode("utf-8-sig")
    )
    assert main(["import", str(grammar), "-o", str(spec)]) == 0
    assert main(["import", str(grammar)]) == 0
    assert capsys.readouterr().out == spec.read_text("utf-8")
    assert 'greet = "héllo" name@name\n' in spec.read_text("utf-8")


def test_a_refusal_leaves_the_output_alone(tmp_path, capsys):
    grammar, spec = tmp_path / "rules.txt", tmp_path / "old.gen"
    grammar.write_text("S -> 'a'\nS 'b'")
    spec.write_text("kept")
    assert main(["import", str(grammar), "--from", "nltk", "-o", str(spec)]) == 1
    assert "rules.txt:2:3" in capsys.readouterr().err
    assert spec.read_text() == "kept"


def test_the_original_is_never_overwritten(tmp_path):
    grammar = tmp_path / "rules.cfg"
    grammar.write_text("S -> 'a'")
    assert main(["import", str(grammar), "-o", str(grammar)]) == 1
    assert grammar.read_text() == "S -> 'a'"
