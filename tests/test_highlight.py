import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from pygments.token import Comment, Error, Keyword, Name, String

from genc.highlight import GenLexer

ROOT = Path(__file__).parents[1]


def tokens(text):
    return {value: kind for kind, value in GenLexer().get_tokens(text)}


@pytest.mark.parametrize(
    ("text", "word", "kind"),
    [
        ('model = "sedan"', "model", Name.Function),
        ("model lstm { hidden = 20 }", "model", Keyword),
        ("fixed seed size ~ normal(2)", "size", Name.Function),
        ('use "a.gen" as lex', "as", Keyword.Namespace),
        ("hi by style = a", "by", Keyword),
        ("a = city@from.city", "@from.city", Name.Decorator),
        ('a = "# text"  # note', "# text", String),
        ('a = "{join(xs[1:], "}")}"  # note', "# note", Comment.Single),
        ("a = \"{f('x')} {p:.2f}\"", ":.2f", String.Interpol),
        ('a = "never {closed\nb = c', "b", Name.Function),
    ],
)
def test_tokens(text, word, kind):
    assert tokens(text)[word] == kind


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/*.gen")), ids=lambda path: path.name)
def test_every_character_of_a_spec_is_understood(path):
    assert Error not in tokens(path.read_text("utf-8")).values()


def test_the_entry_point_names_the_lexer():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [(name, value)] = project["entry-points"]["pygments.lexers"].items()
    assert EntryPoint(name, value, "pygments.lexers").load() is GenLexer
