import re
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.grammars import grammars

from genc.dsl.diagnostics import GencError
from genc.dsl.formatter import format_source
from genc.dsl.parser import parse
from genc.dsl.source import Source

SPECS = sorted(Path(__file__).parents[2].glob("specs/*.gen"))

FORMATTED = """\
# Every construct, as the formatter leaves it.
use "lexicon.gen" as lex
use std.augment
use python "helpers.py"

const people = [{name: "Ann", "he": "she", -3: none}, {}]
const pairs = [(a, b) for a, (b, c) in zip(xs, ys) if a < b <= c if not c]
const sizes = [
  1_000, 2.50,
  # The rest are guesses.
  -3,
]
def total(xs, scale=1) = sum(x ** -2 for x in xs[1:][::2]) * (scale + 1) // xs[0].size
def sign(n) = "+" if n > 0 else "-" if (n < 0 and true) or n not in (0,) else ()
seed style ~ normal(2)                   # learnt
fixed seed size ~ normal(mean=10, sd=4)  # pinned

sum = [3] a:number o:op b:number               -> "{a} {o} {b}"
    | [1] a:number o:op b:number p:op c:number -> "{a} {o} {b} {p} {c}"
fixed op by style, size = "plus" -> "+" | "minus" -> "-"
number = let n ~ between(-20, 20), m = n + 1  where n != 0  "{words(n)}" -> n
spans = lex.city@from.city? x@"B-LOC" y@(p.label) "a" & b{2,4} sep "," c{n} shuffle(a?, b)
each = for p in pieces(e) piece(p) sep ("and" | "or") -> e.target

colour = "red" | "green"
       | "blue"  # rare

story(at, n) =
  | if n > 0
      let who ~ person, room ~ place
      "{who} went to the {room}."
      answer:story(put(at, who, room), n - 1) -> answer

  # The question ends it.
  | [2] else  let who ~ pick(keys(at))  "Where is {who}?" -> at[who]

problem =
  op:(
    | "finds more." -> "+"
    | "gives some away."
        -> "-"
  )
  -> op
  # | "an alternative, commented out"

task tag { data = dataset("snips"), shots = 10 }
model lstm
tune none {}
train {
  steps = 500  # enough
  real = 0.5, seed = 1
}
sweep {
  # train.real = [0, 1]
}
"""

TOKEN = re.compile(
    r"""
    "[^"]*" | \#.* | [\d_.]*\d\b | -3(?=:) | \b(?:from\.city|not\ in)\b | \w+
    | -> | \*\* | // | [<!]= | \S
    """,
    re.VERBOSE,
)


def formatted(text):
    return format_source(Source("spec.gen", text))


def tree(text):
    return parse(Source("spec.gen", text))


def comments(text):
    return [comment.text.rstrip() for comment in tree(text).comments]


def assert_formats_faithfully(text):
    once = formatted(text)
    assert tree(once) == tree(text)
    assert comments(once) == comments(text)
    assert formatted(once) == once


@st.composite
def respaced(draw, texts):
    """A spec with other spaces, line breaks and comments wherever they are allowed."""
    text, rng = draw(texts), draw(st.randoms(use_true_random=True))
    rate = draw(st.sampled_from([0.02, 0.1, 0.5]))
    noise = ["  ", "\n ", "\n\n\n\t", " # note\n   ", "\n# note\n ", "#a\n\n #b\n\n "]
    pieces, position = [], 0
    for token in TOKEN.finditer(text):
        gap, position = text[position : token.start()], token.end()
        opens_line = text[token.start() - 1 : token.start()] in ("", "\n")
        touches = not gap and token[0] in "([{"
        if not (opens_line or touches) and rng.random() < rate:
            gap += rng.choice(noise)
        pieces += [gap, token[0]]
    return "".join(pieces)


def test_formatted_text_stays_as_it_is():
    assert formatted(FORMATTED) == FORMATTED


@given(respaced(st.just(FORMATTED)), st.integers(0, 60))
def test_meaning_and_comments_survive_any_layout(text, longer):
    assert_formats_faithfully(re.sub(r'"(Ann|plus|red|and|finds)', rf'"\1{"x" * longer}', text))


@given(grammars())
def test_meaning_survives_in_random_grammars(text):
    assert_formats_faithfully(text)


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.name)
def test_meaning_survives_in_the_shipped_specs(path):
    assert_formats_faithfully(path.read_text("utf-8"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("\n\n# alone  \n\n", "# alone\n"),
        ('a=|x : b ?|[ 2 ]"c"->f( 1,k = - 2, )', 'a = x:b? | [2] "c" -> f(1, k=-2)\n'),
        ("a = b\n\n\n\nc = d", "a = b\n\nc = d\n"),
        ("long = a\n  | b c\n | d", "long = a\n     | b c\n     | d\n"),
        ("const a = ((1+2))*f((3))", "const a = (1 + 2) * f(3)\n"),
        ("const a = [1,\n 2]", "const a = [\n  1,\n  2,\n]\n"),
        ("train{a=1 b=2}", "train { a = 1, b = 2 }\n"),
        ('a = "猫猫" -> 1\n | "b" -> 2', 'a = "猫猫" -> 1\n  | "b"    -> 2\n'),
    ],
)
def test_spacing(text, expected):
    assert formatted(text) == expected


def test_long_rules_break_at_alternatives_then_at_statements():
    words = " ".join(['"several words"'] * 5)
    text = f"a = {words} | {words}\nb = let x ~ a  {words} {words} -> x"
    assert formatted(text) == dedent(f"""\
        a = {words}
          | {words}
        b =
          let x ~ a
          {words} "several words"
          "several words" "several words" "several words" "several words"
          -> x
        """)


@pytest.mark.parametrize(
    ("opening", "separator", "closing"),
    [
        ("a = ", " | ", ""),
        ("a = (", " | ", ")?"),
        ("const a = [", ", ", "]"),
        ("def a() = ", "+", ""),
    ],
)
def test_a_lexicon_fills_its_lines(opening, separator, closing):
    text = opening + separator.join(f'"word{n}"' for n in range(300)) + closing
    lines = formatted(text).splitlines()
    assert max(map(len, lines)) <= 100
    assert len(lines) < 45
    assert_formats_faithfully(text)


def test_a_spec_that_does_not_parse_is_refused():
    with pytest.raises(GencError, match=r"spec\.gen:1:5"):
        formatted('a = "open')
