import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import genc
from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.dsl.formatter import format_source
from genc.runtime.drafting.project import draft
from genc.runtime.inference.parser import Parser
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tasks import get_task

AWKWARD = [
    "a",
    "to",
    "7",
    "3.5",
    "-",
    " ",
    " ",
    " ",
    ",",
    ".",
    "\n",
    '"',
    "{",
    "\\",
    "'s",
    "東",
    "é",
]
LABELS = st.sampled_from(["city", "start", "for", "B-x y", "noise", "名", "1", "x1", "written"])
STRETCHES = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=5).map("".join)


def marked(text, target=None):
    """An example from `fly to [Oslo|city]`."""
    plain, spans = "", []
    for before, words, label in re.findall(r"([^\[]*)(?:\[(.*?)\|(.*?)\])?", text):
        plain += before + words
        spans += [Span(len(plain) - len(words), len(plain), label)] * bool(label)
    return Example(plain, target, tuple(spans))


def program(kind, examples, rule="written"):
    compiled = genc.loads(draft(kind, examples, {"train": "train.jsonl"})).compiled
    assert not compiled.warnings
    assert format_source(compiled.source) == compiled.source.text
    return compiled.link(lambda: examples, rule)


def drawn(kind, examples, rule="written", count=500):
    return Sampler(program(kind, examples, rule)).draw(count, seed=0)


@st.composite
def examples_of(draw, kind):
    before, value, after = draw(STRETCHES), draw(STRETCHES).strip() or "v", draw(STRETCHES)
    before, after = before.lstrip(), after.rstrip()
    span = Span(len(before), len(before + value), draw(LABELS))
    targets = {"seq2seq": f"f({value})", "tuples": [(value, draw(LABELS))]}
    spans = () if kind in targets else (span,)
    return Example(before + value + after, targets.get(kind, draw(LABELS)), spans)


@pytest.mark.parametrize("kind", ["tag", "classify", "seq2seq", "tuples"])
@settings(max_examples=8)
@given(data=st.data())
def test_a_draft_makes_its_own_examples_and_fits_its_task(kind, data):
    examples = data.draw(st.lists(examples_of(kind), min_size=1, max_size=5))
    whole = program(kind, examples, "start")
    parser = Parser(whole)
    assert all(parser.parse(example.text).root for example in examples)
    misfit = get_task(TaskPlan(kind=kind)).misfit
    assert not any(map(misfit, Sampler(whole).draw(50, seed=0)))


def test_templates_are_merged_and_slots_become_lexicons():
    texts = [
        "book a flight to [Oslo|city] [today|day]",
        "find a flight to [Lima|city] [monday|day]",
    ]
    examples = [marked(text, "Fly") for text in texts]
    source = draft("tag", examples, {"train": "train.jsonl"})
    assert '("book" | "find") "a flight to" city day' in source
    assert Parser(program("tag", examples)).parse("book a flight to Lima friday").root
    made = drawn("tag", examples, count=1000)
    cities = {e.text[s.start : s.end] for e in made for s in e.spans if s.label == "city"}
    assert len(cities) > 50 and all(city[0].isupper() for city in cities)


def test_other_languages_get_no_english():
    texts = ["wie wird das Wetter in [Hamburg|ort]", "wie ist das Wetter bei [München|ort]"]
    examples = [marked(text) for text in texts]
    assert "english" not in draft("tag", examples, {"train": "train.jsonl"})
    assert any("Hamchen" in example.text for example in drawn("tag", examples))


def test_mixtures_do_not_lose_a_negation():
    texts = ["the food was very good", "the food was not very bad", "the room was very nice"]
    made = {e.text for e in drawn("classify", [Example(text, "positive") for text in texts])}
    assert made == {*texts, "the food was very nice", "the room was very good"}


def test_copies_change_in_text_and_target_alike():
    examples = [
        Example("send 5 euros to Ann", "pay(to=Ann, sum=5)"),
        Example("give 20 euros to Raj Patel", "pay(to=Raj Patel, sum=20)"),
    ]
    made = drawn("seq2seq", examples)
    assert len({example.text for example in made}) > 30
    for example in made:
        amount, person = re.fullmatch(r"\w+ (\d+) euros to (.*)", example.text).groups()
        assert example.target == f"pay(to={person}, sum={amount})"


@pytest.mark.parametrize(
    "pairs",
    [
        [("add 2 and 3", "2 + 3 = 5"), ("add 4 and 7", "4 + 7 = 11")],
        [("sort 3 1 2", "1 2 3"), ("sort 9 4 6", "4 6 9")],
        [("gap of 3 and 8", "8-3"), ("gap of 9 and 2", "9-2")],
        [("jump twice and walk", "J J W"), ("walk after jump twice", "J J W")],
    ],
)
def test_what_is_not_a_mere_copy_stays_as_it_is(pairs):
    made = drawn("seq2seq", [Example(*pair) for pair in pairs])
    assert {(example.text, example.target) for example in made} == set(pairs)


def test_the_subjects_of_tuples_change_places():
    examples = [
        Example("soup was good, tea was bad", [("soup", "yes"), ("tea", "no")]),
        Example("we loved the cake", [("cake", "yes")]),
    ]
    made = {example.text: example.target for example in drawn("tuples", examples)}
    assert made["cake was good, soup was bad"] == [("cake", "yes"), ("soup", "no")]
    assert len(made) == 6 + 3
