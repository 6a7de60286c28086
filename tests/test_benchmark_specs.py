"""The benchmarks' grammars label their text rightly. None of this needs the real data."""

import re
from pathlib import Path

import pytest

from genc.compiler.example import Example, Span
from genc.runtime.inference.seed_effects import seed_effects
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import load_spec
from genc.runtime.tasks import get_task
from genc.runtime.tasks.equations import NUMBER, solve

SPECS = Path(__file__).parents[1] / "specs"
REAL = [Example("play abba", "PlayMusic", (Span(5, 9, "artist"),))]


def sample(name, *overrides, count=300):
    compiled = load_spec(SPECS / f"{name}.gen", overrides)
    examples = Sampler(compiled.link(lambda: REAL)).draw(count, 0)
    task = get_task(compiled.plan.task)
    assert [task.misfit(example) for example in examples] == [None] * count
    return examples


def test_snips_makes_every_intent_and_slot():
    examples = sample("snips", count=3000)
    assert len({example.target for example in examples}) == 7
    assert len({span.label for example in examples for span in example.spans}) == 39


def test_a_word_problem_has_a_positive_answer_made_of_its_numbers():
    for example in sample("word_problems", count=2000):
        assert solve(example.target) > 0, example
        told = re.findall(NUMBER, re.sub("twice|half", "2", example.text))
        assert {*re.findall(NUMBER, example.target)} <= {*told}, example


def test_opinions_are_about_places_in_the_text_and_agree():
    for example in sample("sentihood", "aspects=12"):
        assert all(place in example.text for place, _, _ in example.target), example
        assert len({opinion[:2] for opinion in example.target}) == len(example.target), example


def test_a_relation_has_its_two_nouns_in_order():
    for example in sample("relations"):
        assert [span.label for span in example.spans] == ["e1", "e2"], example


def read_story(text):
    """The rooms that each person and thing has been in, from the text alone."""
    rooms, holders = {}, {}
    for who, verb, noun in re.findall(r"(\w+) ([a-z ]+) the (\w+)(?: there)?\.", text):
        if verb.endswith(" to"):
            for mover in (who, *(thing for thing in holders if holders[thing] == who)):
                rooms.setdefault(mover, []).append(noun)
        elif verb in ("got", "took", "grabbed", "picked up"):
            holders[noun] = who
            rooms.setdefault(noun, rooms.get(who, [])[-1:])
        else:
            del holders[noun]
    return rooms


@pytest.mark.parametrize("facts", [1, 2, 3])
def test_a_babi_answer_follows_from_its_story(facts):
    for example in sample("babi", f"facts={facts}"):
        asked = re.search(r"Where \w+ (?:the )?(\w+)(?: before the (\w+))?", example.text)
        rooms = read_story(example.text)[asked[1]]
        while asked[2] and rooms.pop() != asked[2]:
            pass
        assert rooms[-1] == example.target, example


@pytest.mark.parametrize("simulator", ["scripted", "lifelike"])
def test_a_search_is_followed_by_its_outcome(simulator):
    examples = sample("dialogue_acts", f'simulator="{simulator}"')
    searches = [e for e in examples if e.text.split(" | ")[-1].startswith("api_call")]
    assert searches
    for example in searches:
        found = not example.text.endswith("no_result silence")
        assert example.target.startswith("offer" if found else ("sorry", "offer")), example
    after_failures = [e.target for e in searches if e.text.endswith("no_result silence")]
    assert bool(after_failures) == (simulator == "lifelike")
    assert sum(act.startswith("offer") for act in after_failures) <= len(after_failures) / 3


@pytest.mark.parametrize("simulator", ["scripted", "lifelike"])
def test_a_reply_tells_of_the_restaurant_that_was_found(simulator):
    examples = sample("dialogue", f'simulator="{simulator}"')
    offers = [e for e in examples if re.search(r"api_call[^|]*$", e.text) and " is a " in e.target]
    assert offers
    for example in offers:
        _, name, *facts = example.text.split(" | ")[0].split()
        stated = re.findall(r"(\w+) (?:food|of town|price range)", example.target)
        assert name in example.target and set(stated) <= set(facts), example


@pytest.mark.parametrize("name", ["relations", "word_problems"])
def test_a_constant_turns_the_seeds_off(name):
    def moved(*overrides):
        program = load_spec(SPECS / f"{name}.gen", overrides).link(lambda: REAL)
        return [
            len({tuple(step["samples"]) for step in seed["steps"]}) > 1
            for seed in seed_effects(program, program.written, samples=200)
        ]

    assert all(moved()) and not any(moved("seeded=0"))
