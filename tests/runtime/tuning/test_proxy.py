"""The proxy by itself: what it holds out, what it predicts, and its closed form."""

from math import log

import pytest
import torch

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.runtime.tasks import get_task
from genc.runtime.tuning.ballots import chance
from genc.runtime.tuning.decisions import MOST_WORDS, Decisions
from genc.runtime.tuning.descent import descend
from genc.runtime.tuning.predictor import Predictor
from genc.runtime.tuning.quotes import quotes

CLASSIFY, TAG = TaskPlan(kind="classify"), TaskPlan(kind="tag")


def trip(verb, city):
    text = f"{verb} to {city} please"
    return Example(text, verb, (Span(len(verb) + 4, len(text) - 7, "city"),))


TRIPS = [trip(verb, city) for verb in ("fly", "drive") for city in ("oslo", "new york", "rome")]


def quoting(real, generated):
    return quotes([*map(Example, real)], [*map(Example, generated)])


def test_a_template_is_a_quote_whatever_fills_it():
    def first(city):
        return Example(f"{city} fly", "fly", (Span(0, 4, "city"),))

    real, others = [*TRIPS, first("oslo")], [Example("drive on")] * 40
    assert quotes(real, [first("lima"), *others])[-1] == {len(TRIPS), len(real)}


def test_a_quote_has_a_word_or_a_phrase_of_one_real_text_alone():
    real = ["fly to Oslo", "fly to lima", "FLY to lima", "to fly"]
    generated = ["go to oslo", "fly to rome", "lima now"]
    assert quoting(real, generated)[:3] == [{0, 4}, {1, 2, 6}, {1, 2, 6}]


def test_a_phrase_that_a_grammar_makes_by_chance_is_no_quote():
    real = ["one plus two", "two plus three", "three minus one", "one minus three", "two minus two"]
    numbers = ("one", "two", "three")
    free = [f"{a} {sign} {b}" for a in numbers for sign in ("plus", "minus") for b in numbers]
    assert quoting(real, free)[0] == {0}
    apart = ["one", "plus", "two", "minus"] * 200
    assert 5 in quoting(real, ["one plus two"] * 20 + [f"{word} x y z" for word in apart] * 5)[0]


def test_an_example_is_not_predicted_from_its_own_quotes():
    real = [Example(f"a cat number{n}", "cat") for n in range(6)]
    real += [Example(f"a dog name{n}", "dog") for n in range(6)] + [Example("a cat odd", "dog")]
    generated = [Example(f"well {each.text}", each.target) for each in real] * 3
    predictor = Predictor(CLASSIFY, real, generated)
    *usual, odd = predictor.held_out()
    assert [each.prediction.target for each in usual] == [each.target for each in real[:-1]]
    assert odd.prediction.target == "cat"
    assert odd.loss > max(each.loss for each in usual)


def test_spans_and_labels_are_predicted_for_new_text():
    (found,) = Predictor(TAG, TRIPS).predict(["drive to lima please"])
    assert (found.target, found.spans) == ("drive", (Span(9, 13, "city"),))
    assert 0 < found.confidence <= found.span_confidences[0] < 1


def test_several_labels_are_predicted_together():
    real = [Example(f"{word} {n}", labels) for n in range(5) for word, labels in LABELLED]
    predicted = Predictor(CLASSIFY, real).predict([word for word, _ in LABELLED])
    assert [each.target for each in predicted] == [labels for _, labels in LABELLED]


LABELLED = [("both", ["a", "b"]), ("first", ["a"]), ("neither", [])]


def test_the_summed_votes_give_the_losses_of_the_predictions():
    predictor = Predictor(TAG, TRIPS, [trip("fly", "lima"), trip("walk", "el paso")])
    losses = torch.zeros(len(TRIPS))
    for neighbours in predictor.proxy.questions.values():
        ballots = neighbours.ballots(len(TRIPS))
        right, total = (predictor.weights @ table for table in ballots.by_example(8))
        losses -= ballots.by_judge(chance(right, total, ballots.base).log(), len(TRIPS))
    assert losses.tolist() == pytest.approx([each.loss for each in predictor.held_out()], rel=1e-4)


def test_a_long_text_has_a_bounded_number_of_votes():
    example = Example(" ".join(f"w{n}" for n in range(2000)))
    decisions = Decisions(get_task(TAG), [example])
    assert len(decisions(example)) == MOST_WORDS
    assert len(decisions(example, most=None)) == 2000


def test_no_view_gives_away_whether_there_is_a_tuple():
    text = "Soho is dear but Bow is not"
    said, silent = Example(text, [("Soho", "price"), ("Bow", "price")]), Example(text, [])
    decisions = Decisions(get_task(TaskPlan(kind="tuples")), [said])
    assert [each.views for each in decisions(said)] == [each.views for each in decisions(silent)]


def test_descent_leaves_at_zero_what_the_pull_outweighs():
    target = torch.tensor([3.0, 0.5, -log(9)])
    point = descend(
        lambda point: (point - target).square().sum() / 2,
        torch.zeros(3),
        pull=lambda point, side: torch.ones(3),
    )
    assert point.tolist() == pytest.approx([2, 0, 1 - log(9)], abs=0.02)
    assert point[1] == 0
