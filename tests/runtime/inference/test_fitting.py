import pytest

import genc
from genc.runtime.inference.fitting import fit
from genc.runtime.inference.parser import Parser


def shares(program, weights):
    odds = {site.name: weights.odds[site.slice] for site in program.sites}
    return {name: [odd / sum(row) for odd in row] for name, row in odds.items()}


def fitted(source, texts, **options):
    program = genc.loads(source).program
    return shares(program, fit(Parser(program), texts, **options).weights)


def test_known_weights_are_recovered_from_an_ambiguous_grammar():
    rules = """
        start = "so"? sum
        sum = sum op term | [2] term
        term = number | "one" "more"{0,2}
        op = "plus" | "minus"
        number = let n ~ between(1, 3)  "{words(n)}" -> n
    """
    truth = genc.loads(
        rules
        + """
        weights {
          start.optional = [4, 1], sum.choice = [1, 2], term.choice = [3, 2], op.choice = [1, 5]
          term.repeat = [1, 3, 2], number.between = [1, 2, 4]
        }"""
    )
    # "one" has two derivations, so only their sum shows; the start decides how it is split.
    found = fitted(rules, [example.text for example in truth.sample(5000)])
    wanted = shares(truth.program, truth.program.written)
    for name in "start.optional_so", "sum.choice", "op.choice":
        assert found[name] == pytest.approx(wanted[name], abs=0.02)

    def terms(s):
        number, more = s["term.choice"]
        numbers, mores = s["number.between_1"], s["term.repeat_more"]
        one = number * numbers[0] + more * mores[0]
        return [one, *(number * p for p in numbers[1:]), *(more * p for p in mores[1:])]

    assert terms(found) == pytest.approx(terms(wanted), abs=0.02)


def test_hidden_choices_are_recovered():
    rules = 'start = [{}] ([{}] "h" | "t"){{4}} | ([{}] "h" | "t"){{4}}'
    texts = [example.text for example in genc.loads(rules.format(3, 9, 0.25)).sample(5000)]
    found = fitted(rules.format(1, 2, 1), texts)
    assert [row[0] for row in found.values()] == pytest.approx([0.75, 0.9, 0.2], abs=0.02)


def test_weights_under_guards_are_recovered():
    rules = 'start = let n ~ between(0, 1)  n (if n  "a" | [{}] "b" | [{}] "c")'
    texts = [example.text for example in genc.loads(rules.format(3, 6)).sample(5000)]
    found = fitted(rules.format(1, 1), texts)
    assert found["start.choice_a"] == pytest.approx([0.1, 0.3, 0.6], abs=0.02)


def test_smoothing_keeps_unseen_options_possible():
    assert fitted('start = "a" | "b"', ["a"] * 4)["start.choice"] == pytest.approx([0.9, 0.1])
    assert fitted('start = "a" | "b"', ["a"] * 4, smoothing=0)["start.choice"] == [1, 0]


def test_fixed_sites_and_those_above_an_opaque_part_keep_their_weights():
    source = """
        start = pinned ("x" | "y") | n:between(1, 9) where n > 1
        fixed pinned = "a" | "b"
    """
    found = fitted(source, ["a x"] * 9 + ["5"])
    assert found["start.choice"] == found["pinned.choice"] == [0.5, 0.5]
    assert found["start.choice_x"] == pytest.approx([0.95, 0.05])
