import pytest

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


@pytest.mark.parametrize(
    ("declared", "saved", "word"),
    [
        ("ISO8859-1 de", "latin-1", "grün"),
        ("ISO8859-5", "iso8859-5", "свет"),
        ("JIS ja", "iso2022_jp", "電気"),
        ("ISO8859-1", "utf-8", "grün"),
        ("ISO8859-1", "utf-8-sig", "grün"),
        ("en", "ascii", "green"),
    ],
)
def test_jsgf_is_read_in_the_encoding_that_it_declares(declared, saved, word, tmp_path, capsys):
    header = f"#JSGF V1.0 {declared};\r\n"
    (tmp_path / "a.gram").write_text(f"{header}public <a> = {word} <b.c>;", saved)
    (tmp_path / "b.gram").write_text(f"{header}grammar b; public <c> = {word};", saved)
    assert main(["import", str(tmp_path / "a.gram")]) == 0
    assert capsys.readouterr().out.count(word) == 2


@pytest.mark.parametrize("declared", ["Klingon", "US-ASCII"])
def test_a_wrong_encoding_is_named(declared, tmp_path, capsys):
    (tmp_path / "a.gram").write_text(f"#JSGF V1.0 {declared}; public <a> = grün;", "latin-1")
    assert main(["import", str(tmp_path / "a.gram")]) == 1
    assert declared in capsys.readouterr().err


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
