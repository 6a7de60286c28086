"""Compiled code against the plain enumerator, on random grammars."""

import math
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.enumerator import distribution, outcome
from support.grammars import grammars

import genc
from genc.compiler.example import Event
from genc.compiler.tuned import write_tuned
from genc.dsl.printing import quote
from genc.runtime.sampling.sampler import Sampler


def shaken(program, seed):
    random = Random(seed)
    odds = list(program.written.odds)
    for site in program.sites:
        if site.learnt:
            odds[site.slice] = [odd * random.uniform(0.3, 3) for odd in odds[site.slice]]
    return evolve(program.written, odds=odds)


def assert_frequencies_match(examples, expected):
    counts = Counter(map(outcome, examples))
    assert counts.keys() <= expected.keys()
    for made, probability in expected.items():
        mean = len(examples) * probability
        assert abs(counts[made] - mean) <= 5 * math.sqrt(mean) + 4, made


@settings(max_examples=150)
@given(grammars())
def test_frequencies_texts_values_and_spans_agree_with_enumeration(text):
    spec = genc.loads(text)
    assert_frequencies_match(spec.sample(1500), distribution(spec.program))


@given(grammars(), st.integers(0, 9))
def test_frequencies_follow_new_weights(text, seed):
    program = genc.loads(text).program
    sampler, weights = Sampler(program), shaken(program, seed)
    sampler.set_weights(weights)
    assert_frequencies_match(sampler.draw(1500, seed), distribution(program, weights.odds))


@given(grammars(), st.integers(-5, 5))
def test_a_seed_gives_one_stream_whatever_is_recorded(text, seed):
    program = genc.loads(text).program
    plain = Sampler(program, traced=False).draw(40, seed)
    traced = Sampler(genc.loads(text).program).draw(60, seed)[:40]
    observed = Sampler(program, observed=True).draw(40, seed)
    assert list(map(outcome, plain)) == list(map(outcome, traced)) == list(map(outcome, observed))
    for short, long in zip(traced, observed, strict=True):
        assert list(short.trace) == [step for step in long.trace if not isinstance(step, Event)]


@given(grammars(), st.integers(0, 9))
def test_a_tuned_spec_reloads_to_the_same_distribution(text, seed):
    spec = genc.loads(text)
    assume(spec.program.sites)
    weights = shaken(spec.program, seed)
    tuned = genc.loads(write_tuned(spec.compiled, spec.program, weights, Path()))
    expected = distribution(spec.program, weights.odds)
    assert distribution(tuned.program, tuned.program.written.odds) == pytest.approx(
        expected, rel=1e-4
    )


@given(st.lists(st.text(max_size=4), min_size=1, max_size=4), st.sampled_from([" ", " & "]))
def test_spans_slice_any_text_exactly(words, between):
    items = between.join(f"pick([{quote(word)}])@w{n}" for n, word in enumerate(words))
    [example] = genc.loads(f'start = "<" ({items})@all').sample(1)
    sliced = {span.label: example.text[span.start : span.end] for span in example.spans}
    assert sliced.pop("all", "") in example.text
    assert sliced == {f"w{n}": word for n, word in enumerate(words) if word}


@given(st.integers(2, 9), st.integers(0, 1))
def test_every_where_holds(top, remainder):
    spec = genc.loads(f"""
        start = let a ~ odd, b ~ between(0, {top})  where a > b  "{{a}} {{b}}" -> [a, b]
        odd = n:between(0, {top})  where n % 2 == {remainder}
    """)
    assert all(a > b and a % 2 == remainder for a, b in (e.target for e in spec.sample(100)))
