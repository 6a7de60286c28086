import re
from datetime import datetime

import pytest
from hypothesis import Phase, given, settings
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
@settings(max_examples=8, phases=[Phase.generate])  # Each try compiles a spec: no shrinking.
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
    made = {e.text for e in drawn("classify", [Example(t, "positive") for t in texts], "sentence")}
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


def values(made, label):
    return {e.text[s.start : s.end] for e in made for s in e.spans if s.label == label}


@pytest.mark.parametrize(
    ("frame", "seen", "form"),
    [
        ("um [{}|x] Uhr", ["06:55", "19:05", "23:40"], "%H:%M"),
        ("am [{}|x] bitte", ["31.01.2023", "29.02.2024", "02.11.2021"], "%d.%m.%Y"),
        ("[{}|x]에", ["1월 31일", "2월 3일", "12월 30일"], "%m월 %d일"),
    ],
)
def test_numbers_in_a_format_stay_possible(frame, seen, form):
    made = values(drawn("tag", [marked(frame.format(value)) for value in seen]), "x")
    assert len(made) > 20
    for value in made:
        datetime.strptime(value, form)


def test_times_and_dates_are_possible_and_keep_to_their_slots():
    texts = ["come at [06:55 PM|hour]", "it is at [9:10 AM|hour] on [March 31st|when]"]
    made = drawn("tag", [marked(text) for text in texts], count=1500)
    hours, days = values(made, "hour"), values(made, "when")
    assert {"noon", "tomorrow"} <= hours | days and "noon" not in days and "tomorrow" not in hours
    for hour, minute, half in re.findall(r"(\d+):(\d+) ?([AP]M)?", " | ".join(hours)):
        assert int(minute) < 60 and (1 <= int(hour) <= 12 if half else int(hour) < 24)
    assert not re.search(r"Feb\w* (the )?(29|3\d)|(Apr|Jun|Sep|Nov)\w* (the )?31", "|".join(days))


def test_a_date_falls_on_its_weekday():
    made = [e.text for e in genc.loads("use std.english\nstart = dated_weekday").sample(600)]
    dates = [text for text in made if re.fullmatch(r"\w{3}, \d\d \w{3} \d{4}", text)]
    assert len(dates) > 100
    for text in dates:
        assert datetime.strptime(text, "%a, %d %b %Y").strftime("%a").lower() == text[:3]


def test_slots_that_differ_by_context_share_values_and_keep_their_words():
    texts = [
        "I am going to [Oslo|to_city]",
        "I am going from [Lima|from_city] on [Monday|date]",
        "we ride from [Cork|from_city] to [Graz|to_city]",
    ]
    made = drawn("tag", [marked(text) for text in texts], "start", 1000)
    assert "Oslo" in values(made, "from_city") and len(values(made, "to_city")) > 50
    for example in made:
        labels = [span.label for span in example.spans]
        assert len(set(labels)) == len(labels)
        for span in example.spans:
            word = example.text[: span.start].lower().split()[-1]
            assert span.label != {"from": "to_city", "to": "from_city"}.get(word)


def test_texts_without_slots_and_bare_values_keep_their_shares():
    texts = ["das passt"] * 5 + ["[Ulm|ort]"] * 2
    texts += [
        "nach [Kiel|ort] am [Montag|tag]",
        "bitte [heute|tag] nach [Gera|ort]",
        "in [Hof|ort]",
    ]
    made = drawn("tag", [marked(text) for text in texts], count=2000)
    bare = [e for e in made if e.spans and e.spans[0].end - e.spans[0].start == len(e.text)]
    assert sum(not e.spans for e in made) / 2000 == pytest.approx(0.5, abs=0.04)
    assert len(bare) / 2000 == pytest.approx(0.2, abs=0.04)


def test_names_come_in_the_letter_case_of_the_data():
    for name, is_cased in ("Ida Berg", str.istitle), ("ida berg", str.islower):
        made = values(drawn("tag", [marked(f"it is for [{name}|contact_name]")]), "contact_name")
        assert len(made) > 100 and all(is_cased(value.replace("'", "")) for value in made)


def test_a_drafts_spacing_is_the_datas():
    texts = ["loin d'[Agen|ville]\u00a0?", "on part d'[Albi|ville] demain\u00a0?"]
    for example in drawn("tag", [marked(text) for text in texts], "start"):
        assert example.text[example.spans[0].start - 1] == "'"
        assert example.text.count("?") == example.text.count("\u00a0?")


def test_a_lexicon_draws_on_values_that_the_draft_never_saw():
    seen = [marked("nach [Kiel|ort]")]
    compiled = genc.loads(draft("tag", seen, {"train": "train.jsonl"})).compiled
    for real, expected in ([*seen, marked("in [Ulm|ort]")], True), ([marked("ja")], False):
        made = Sampler(compiled.link(lambda real=real: real, "written")).draw(200, seed=0)
        assert ("Ulm" in values(made, "ort")) == expected


@pytest.mark.parametrize("kind", ["classify", "tag"])
def test_joined_texts_have_the_labels_of_both(kind):
    pairs = [("it was cold", ["heating"]), ("a dirty and loud room", ["dirt", "noise"]), ("ok", [])]
    telling = {"heating": "cold|heating", "dirt": "dirt", "noise": "loud|noise"}
    made = drawn(kind, [Example(*pair) for pair in pairs])
    assert ["heating", "dirt", "noise"] in [example.target for example in made]
    for example in made:
        said = {label for label, words in telling.items() if re.search(words, example.text)}
        assert sorted(example.target) == sorted(said)


def test_a_label_is_named_only_in_words():
    for labels, named in (["lostCard", "top_up"], {"lost card", "top up"}), (["c1", "c2"], set()):
        made = drawn("classify", [Example(*pair) for pair in zip("xy", labels, strict=True)])
        assert {example.text for example in made} == {"x", "y", *named}


@pytest.mark.parametrize("kind", ["tag", "classify", "seq2seq", "tuples"])
def test_a_long_text_is_drawn_but_not_quoted(kind):
    target = [("a", "b")] if kind == "tuples" else "a"
    long = Example("lorem ipsum " * 200, target, (Span(0, 5, "x"),))
    for examples in [long], [long, marked("a short [one|x]", target)]:
        assert "ipsum" not in draft(kind, examples, {"train": "train.jsonl"})
        assert any("ipsum" in example.text for example in drawn(kind, examples, "start", 60))
