import re
from itertools import accumulate

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import genc
from genc.compiler.example import Example, Span
from genc.compiler.support.spans import join_spanned
from genc.runtime.sampling.sampler import Sampler

SENTENCE = 'sentence = "Please do fly to" "New York"@city "with" "Ann"@person "today" -> "Fly"'
WORDS = st.sampled_from(["book", "a", "Table", "for", "2", "not", ",", "(", "'s", "über", "東京"])
PIECES = st.tuples(st.lists(WORDS, min_size=1, max_size=3), st.sampled_from([None, "x", "y"]))


@st.composite
def examples(draw):
    pieces = [(" ".join(w), label) for w, label in draw(st.lists(PIECES, min_size=1, max_size=5))]
    text, spans = join_spanned(
        (text, (Span(0, len(text), label),) if label else ()) for text, label in pieces
    )
    return Example(text, "label", spans)


def draw(start, real=(), count=200):
    compiled = genc.loads(f"use std.augment\nstart = {start}\n{SENTENCE}").compiled
    return Sampler(compiled.link(lambda: real)).draw(count, seed=0)


def slots(example):
    return [(span.label, example.text[span.start : span.end]) for span in example.spans]


def letters(text):
    return re.sub(r"\s", "", text).lower()


@settings(max_examples=15)
@given(examples())
def test_dropping_filling_swapping_and_casing_keep_every_span(example):
    start = 'let e ~ pick(real)  casing(swap(fillers(dropout(e), ["um"]), 0.5)) -> e.target'
    for made in draw(start, [example], 20):
        assert made.text and made.target == "label"
        assert [(label, text.lower()) for label, text in slots(made)] == [
            (label, text.lower()) for label, text in slots(example)
        ]


@settings(max_examples=15)
@given(examples())
def test_a_span_covers_its_misspelt_words(example):
    for made in draw("let e ~ pick(real)  typos(e, 1)", [example], 20):
        for (label, text), (old_label, old) in zip(slots(made), slots(example), strict=True):
            assert label == old_label and text == text.strip()
            assert abs(len(letters(text)) - len(letters(old))) <= len(old.split())


@settings(max_examples=15)
@given(st.lists(examples(), min_size=1, max_size=4))
def test_a_substitute_is_a_real_value_of_the_same_label(real):
    known = {slot for example in real for slot in slots(example)}
    for made in draw("let e ~ pick(real)  substitute(e, 1)", real, 20):
        assert set(slots(made)) <= known
        assert [label for label, _ in slots(made)] == [s["label"] for s in made.target["spans"]]


@pytest.mark.parametrize("rule", ["dropout", "swap", "typos", "casing"])
def test_a_rule_changes_generated_text_unless_its_rate_is_zero(rule):
    written = "Please do fly to New York with Ann today"
    assert {e.text for e in draw(f"{rule}(sentence, rate=0)")} == {written}
    changed = draw(f"{rule}(sentence)")
    assert len({e.text for e in changed}) > 2
    assert {e.target for e in changed} == {"Fly"}


def test_a_lexicon_stands_in_for_real_data():
    made = draw('substitute(sentence, 1, lexicon={city: ["Oslo"]})')
    assert {e.text for e in made} == {"Please do fly to Oslo with Ann today"}


def test_nested_rules_see_each_others_changes_in_an_example_without_spans():
    made = draw("let e ~ pick(real)  casing(dropout(e, 0.5), 0)", [Example("one two", "x")])
    assert {e.text for e in made} == {"one", "two", "one two"}


def test_what_carries_the_target_survives():
    real = [Example("well the Soup, was not 25 euros", [("soup", "bad")])]
    made = draw("augmented", real)
    assert len({e.text for e in made}) > 10
    for example in made:
        assert re.search("Soup,.* (?i:not) .*25", example.text)
        assert example.target == real[0].target


def test_each_strength_is_learnt():
    compiled = genc.loads("use std.augment\nstart = augmented").compiled
    program = compiled.link(lambda: [Example("a", "b")])
    learnt = {site.name.split(".")[1] for site in program.sites if site.learnt}
    assert {"noise", "_dropped", "_moved", "_mistyped", "_style", "_substituted"} <= learnt


def varied(rule, *parts, count=100):
    """Draws of a rule over one real example, whose every second part is a span."""
    ends = list(accumulate(map(len, parts)))
    spans = tuple(Span(ends[i - 1], ends[i], "x") for i in range(1, len(parts), 2))
    return draw(f"let e ~ pick(real)  {rule}", [Example("".join(parts), "y", spans)], count)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("내일 ", "에서 출발"),
        ("ฉันอยู่ที่", "มานานแล้ว"),
        ("loin d’", "\u202f!"),
        ("سافرت ب", " ، ثم عدت"),
        ('say "', '" to 1.2.3 ?'),
        ("one\ntwo  ", "-based"),
    ],
)
def test_spacing_is_the_users_own(before, after):
    made = varied('substitute(e, 1, lexicon={x: ["new"]})', before, "old", after, count=1)
    assert [(e.text, slots(e)) for e in made] == [(f"{before}new{after}", [("x", "new")])]
    for rule in "dropout(e, 0.5)", "swap(e, 0.5)", 'fillers(e, ["um"])':
        for example in varied(rule, before, "old", after, count=20):
            assert before[-1] + "old" + re.match(r"\s*.", after)[0] in example.text


def test_spans_and_their_substitutes_are_trimmed():
    made = varied("substitute(e, 0.5)", "to", " Oslo ", "or ", "Lima", "")
    assert {value for e in made for _, value in slots(e)} == {"Oslo", "Lima"}
    assert all(re.fullmatch(r"to \w+ or \w+", e.text) for e in made)


def test_typos_keep_letters_emoji_and_addresses_whole():
    text = "नमस्ते cafe\u0301s bravo👩‍👩‍👧🇳🇴 ann@example.org v1.2"
    made = varied("typos(e, 1)", text)
    assert len({e.text for e in made}) > 20
    for example in made:
        assert example.text.endswith("👩‍👩‍👧🇳🇴 ann@example.org v1.2")
        assert {c for c in regex.findall(r"\X", example.text) if not c.isascii()} <= set(
            regex.findall(r"\X", text)
        )


def test_turkish_keeps_its_two_letters_i():
    made = {e.text for e in varied("casing(e, 1)", "Irmak ", "İzmit", "'te")}
    assert made == {"ırmak izmit'te", "IRMAK İZMİT'TE", "Irmak İzmit'te", "Irmak izmit'te"}


def test_the_words_that_lead_a_span_stay():
    made = varied('fillers(swap(dropout(e, 0.5)), ["um"])', "we all go to the ", "port", "")
    assert all(e.text.endswith("to the port") for e in made)
    assert len({e.text for e in made}) > 10


def test_synonyms_replace_whole_words_outside_spans():
    made = varied('reword(e, {buy: ["pay for"]}, 1)', "Buy a ", "buy", " or buy a buyer", count=1)
    assert [(e.text, slots(e)) for e in made] == [
        ("Pay for a buy or pay for a buyer", [("x", "buy")])
    ]


def test_a_very_long_example_does_not_stop_sampling():
    real = [Example("word " * 100_000, "long"), Example("a short one", "short")]
    assert {example.target for example in draw("augmented", real, 20)} == {"short"}
