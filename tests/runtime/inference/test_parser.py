import math
from collections import defaultdict

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from support.enumerator import distribution
from support.grammars import grammars

import genc
from genc.runtime.inference.autograd import log_probabilities
from genc.runtime.inference.derivations import Phrase, best_derivations
from genc.runtime.inference.likelihood import Likelihood
from genc.runtime.inference.parser import Parser


def parser_of(source):
    return Parser(genc.loads(source).program)


def probability(parser, text):
    if not (root := parser.parse(text).root):
        return 0
    odds = np.array(parser.program.written.odds, float)
    return math.exp(Likelihood(parser.program, [root]).log_probabilities(odds)[0])


def by_text(program, odds=None):
    totals = defaultdict(float)
    for made, p in distribution(program, odds).items():
        totals[made.text] = totals[made.text] + p
    return dict(totals)


def near_misses(text):
    for i in range(len(text) + 1):
        yield from (text[:i] + " " + text[i:], text[:i] + text[i + 1 :])


@settings(max_examples=50)
@given(grammars(context_free=True))
def test_inside_probabilities_match_enumeration(source):
    parser = parser_of(source)
    expected = by_text(parser.program)
    assert not parser.opaque
    texts = list(expected)[:: len(expected) // 10 + 1]
    for text in [*texts, *near_misses(texts[-1])]:
        assert probability(parser, text) == pytest.approx(expected.get(text, 0)), text


@settings(max_examples=50)
@given(grammars())
def test_any_grammar_is_exact_or_says_that_it_is_not(source):
    parser = parser_of(source)
    expected = by_text(parser.program)
    assert "where" in source or not parser.opaque
    for text in list(expected)[:: len(expected) // 8 + 1]:
        if parser.parse(text).opaque:
            assert probability(parser, text) <= expected[text] + 1e-9
        else:
            assert probability(parser, text) == pytest.approx(expected[text]), text


@settings(max_examples=25)
@given(grammars().filter(lambda source: "where" not in source))
def test_gradients_match_enumeration(source):
    parser = parser_of(source)
    count = len(parser.program.written.odds)
    logits = torch.linspace(-1, 1, count, dtype=torch.float64, requires_grad=True)
    expected = by_text(parser.program, logits.exp())
    texts = list(expected)[:5]
    likelihood = Likelihood(parser.program, (parser.parse(text).root for text in texts))
    found = log_probabilities(likelihood, logits)
    wanted = torch.stack([(expected[text] + 0 * logits.sum()).log() for text in texts])
    mix = torch.linspace(-1, 2, len(texts), dtype=torch.float64)
    assert torch.allclose(found, wanted)
    assert torch.allclose(*(torch.autograd.grad(logs @ mix, logits)[0] for logs in (found, wanted)))


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ('start = start "a" | [3] "b"', "b a a", 3 / 64),
        ('start = start start | [3] "a"', "a a a a", 5 * 0.25**3 * 0.75**4),
        ('start = other "x" | "y"\nother = start "z"', "y z x", 1 / 4),
        # Empty items give these infinitely many derivations.
        ('start = start | "a"', "a", 1),
        ('start = start "a"? | "b"', "b", 2 / 3),
        ('start = [1] start start | [2] "" | [1] "a"', "", 2 - math.sqrt(2)),
        ('start = let n ~ between(-20, 20)  "{words(n)}" -> n', "minus twelve", 1 / 41),
        (
            'start = let a ~ between(1, 999), b ~ between(1, 999)  "{a}+{words(b)}"',
            "7+six",
            999**-2,
        ),
        ('start = "pay" between(-5, 999994) & "0"', "pay 120", 1e-6),
        ('start = nice(between(1, 10 ** 6))\nnice(x) = "please" x | x', "please 4", 5e-7),
        (
            'start = n(1) | n(2)\nn(k) = between(1, 10 ** 6) (if k == 1  "cat" | else  "cats")',
            "9 cats",
            5e-7,
        ),
        ('const on = false\nstart = if on  "a" | [3] "b" | "c"', "b", 0.75),
        ('start = [0] "a" | "b"', "a", 0),
        ('start = "a"?{3} sep ","', "a, a", 3 / 8),
        ('start = shuffle("a", "b"?, "c"?)', "b a", 1 / 8),
        ('seed s ~ normal(2)\nstart by s = "a" | "b"', "a", 0.5),
    ],
)
def test_known_probabilities(source, text, expected):
    parser = parser_of(source)
    assert not parser.opaque
    assert probability(parser, text) == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_gradient_through_infinitely_many_derivations():
    parser = parser_of('start = [1] start start | [2] "" | [1] "a"')
    likelihood = Likelihood(parser.program, (parser.parse(text).root for text in ["", "a a"]))
    logits = torch.tensor([0.0, 0.7, 0.1], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: log_probabilities(likelihood, x), logits)


def test_a_long_text_does_not_underflow():
    parser = parser_of("start = between(0, 9){500}")
    root = parser.parse(" ".join("7" * 500)).root
    (found,) = Likelihood(parser.program, [root]).log_probabilities(np.ones(10))
    assert found == pytest.approx(500 * math.log(0.1))


def test_derivations_come_best_first_and_add_up():
    parser = parser_of('start = x x\nx = [3] "a" | [2] "a a" | [1] "a a a" | [1] ""')
    found = best_derivations(parser.program, parser.parse("a a a").root, 10)
    assert [round(49 * math.exp(d.log_probability)) for d in found] == [6, 6, 1, 1]
    phrases = [step for _, step in found[-1].outline() if isinstance(step, Phrase)]
    assert [phrase.name for phrase in phrases] == ["start", "x", "x"]


@pytest.mark.parametrize(
    ("rule", "blamed", "why"),
    [
        ("n:between(1, 9) where n > 2", "n > 2", "`where`"),
        ("n:between(1, 10 ** 6) n", "n", "more than one place"),
        ('"{size + 1}"', "size + 1", "seed"),
        ("count(3)", "count(n - 1)", "recurses"),
        ("let n ~ between(1, 10 ** 6) between(0, n)", "n", "earlier choices"),
    ],
)
def test_what_is_not_context_free_is_located(rule, blamed, why):
    parser = parser_of(
        f'start = "plain" | "odd" odd\nodd = {rule}\nseed size ~ normal(mean=0, sd=1)\n'
        'count(n) = if n  "x" count(n - 1) | else  ""'
    )
    (opaque,) = parser.parse("odd x").opaque
    assert blamed in opaque.reason.at.text and why in opaque.reason.message
    assert not parser.parse("plain").opaque
    assert probability(parser, "plain") == pytest.approx(0.5)


def test_the_standard_library_is_blamed_at_the_users_call():
    parser = parser_of('use std.neural\nstart = paraphrase("hi")')
    assert [opaque.reason.at.text for opaque in parser.opaque] == ['paraphrase("hi")']


def test_deep_calls_do_not_exhaust_the_stack():
    rules = (f"f{i}(x) = " + '("a" | ' * 20 + f"f{i + 1}(x)" + ")" * 20 for i in range(14))
    parser = parser_of("\n".join(['start = f0("x")', *rules, "f14(x) = x"]))
    assert probability(parser, "a") == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "position", "expected"),
    [
        ("book a chair", 7, '"table"'),
        ("book a table", 12, '"in"'),
        ("book a table in New Delhi", 20, '"York"'),
        ("book a table in Rome", 16, '"New York" or "Oslo"'),
        ("book a table in Oslo now", 21, None),
        ("book a table in Oslo !", 20, "no space"),
        ("book a tablein Oslo", 12, "a space"),
        ("hello", 0, '"book a table"'),
    ],
)
def test_how_far_a_text_gets(text, position, expected):
    stuck = parser_of('start = "book a table" "in" ("Oslo" | "New York") "!"?').stuck(text)
    assert (stuck.position, str(stuck)) == (position, expected or 'the end of the text or "!"')
