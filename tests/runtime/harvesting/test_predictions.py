"""Choosing texts, and correcting and choosing a model's predictions for them."""

import numpy as np

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.runtime.harvesting.neighbours import in_domain, voted, word_vectors
from genc.runtime.harvesting.reparsing import reparsed
from genc.runtime.harvesting.selection import surest, to_read
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction

TOWNS = "Oslo Lima Bern Kyiv Riga Doha Baku Apia Suva Male Nuuk Lome".split()


def tagged(text, chance=1.0, **values):
    spans = [Span(text.index(v), text.index(v) + len(v), slot) for slot, v in values.items()]
    chances = (chance,) * len(spans)
    return Prediction(text, None, tuple(spans), confidence=chance, span_confidences=chances)


def test_the_other_texts_mend_a_wrong_slot_a_wrong_edge_and_a_missed_span():
    right = [
        tagged(f"{verb} to {town} on {day}", town=town, day=day)
        for verb, day in (("fly", "Monday"), ("drive", "Friday"))
        for town in TOWNS
    ]
    wrong = [
        tagged("fly to Oslo on Friday", 0.5, day="Oslo", town="Friday"),
        tagged("fly to Quito on Friday", 0.5, town="to Quito", day="Friday"),
        tagged("drive to Lima on Monday", town="Lima"),
    ]
    found = reparsed([*right, *wrong], right[:2], [])
    assert found[: len(right)] == right
    assert found[len(right) :] == [
        tagged("fly to Oslo on Friday", town="Oslo", day="Friday"),
        tagged("fly to Quito on Friday", town="Quito", day="Friday"),
        tagged("drive to Lima on Monday", town="Lima", day="Monday"),
    ]
    assert max(e.confidence for e in found[-3:]) < 0.5 < min(e.confidence for e in found[:-3])


def test_a_text_does_not_vouch_for_itself_and_a_long_span_stays_whole():
    title = " ".join(f"w{n}x" for n in range(14))
    texts = [tagged(f"read {title} now", title=title), tagged("read Emma now", title="Emma")]
    assert reparsed(texts, texts[1:], []) == texts
    plain = [tagged(f"hello there {town}") for town in TOWNS]
    (*_, last) = reparsed([*plain, tagged("hello there Oslo", title="there")], plain, [])
    assert last.spans == ()


def test_neighbours_outvote_an_unsure_label_but_not_their_own_kind():
    random = np.random.default_rng(0)
    vectors = np.repeat(np.eye(2, 8), 15, 0) + random.normal(0, 0.05, (30, 8))
    labels = [1] * 15 + ["b"] * 15
    given = [Prediction(str(n), label, confidence=0.9) for n, label in enumerate(labels)]
    given[3] = Prediction("3", "b", confidence=0.4)
    found = voted(given, vectors)
    assert [each.target for each in found] == labels
    assert min(found, key=lambda each: each.confidence).text == "3"


def test_texts_of_another_domain_are_left_out():
    ours = [f"{verb} me to {town} please" for town in TOWNS for verb in ("fly", "drive", "take")]
    theirs = [
        f"please add {n} grams of {food} to it" for n in range(18) for food in ("salt", "rice")
    ]
    vectors = word_vectors([*ours, *theirs, *(f"fly me to {town} today" for town in TOWNS)])
    kept = in_domain(vectors[:72], vectors[72:])
    assert set(range(0, 36, 3)) <= set(kept) <= set(range(36))


def test_texts_without_spans_and_easy_slots_do_not_crowd_out_the_others():
    given = [tagged(f"hi {n}", 0.99 + n / 1000) for n in range(4)]
    given += [tagged(f"to {n}", n / 10, town=str(n)) for n in range(4)]
    kept = surest(given, get_task(TaskPlan(kind="tag")), 0.5)
    assert sorted(each.text for each in kept) == ["hi 2", "hi 3", "to 2", "to 3"]


def test_what_is_read_is_bounded_distinct_and_new():
    texts = ["Known!", "one", "ONE", "cafe\u0301", "long " * 500, "cut \ud83d"]
    assert sorted(map(str.lower, to_read(texts, [Example("known")], 9, "s"))) == ["caf\xe9", "one"]
    assert len(to_read([f"text {n}" for n in range(99)], [], 9, "s")) == 9
    assert len(to_read([f"{n} {'x' * 500}" for n in range(99)], [], 9, "s")) == 2
