"""`auto` on small grammars whose flaws are known."""

from functools import cache
from pathlib import Path
from statistics import fmean

import pytest
import torch

import genc
from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tuning.auto import tune
from genc.runtime.tuning.shares import shares

PETS = """
cat = ("my" | "the" | "our") ("cat" | "kitten") ("purrs" | "miaows") when
dog = ("my" | "the" | "our") ("dog" | "puppy") ("barks" | "growls") when
when = "now" | "again" | "at night" | "all day"
right = cat -> "cat" | dog -> "dog"
"""


def drawn(text, rule, count, seed="real"):
    examples = Sampler(genc.loads(f"start = {rule}\n{text}").program).draw(count, seed)
    return [Example(each.text, each.target, each.spans) for each in examples]


def tuned(text, start, real, kind="classify", share=0.25, budget=600, vectors=None, **plan):
    program = genc.loads(f"start = {start}\n{text}").program
    task = TaskPlan(kind=kind, **plan)
    return program, tune(program, task, real, share=share, budget=budget, vectors=vectors)


def shares_of(program, result, name="start.choice"):
    return shares(next(site for site in program.sites if site.name == name), result.weights)


def hurting(program, result):
    options = [option for site in program.sites for option in site.options]
    return {options[number] for number, each in result.findings.items() if each.verdict == "hurt"}


def samples(program, result, count=500):
    sampler = Sampler(program)
    sampler.set_weights(result.weights)
    return sampler.draw(count, "after")


def test_the_equations_wrong_members_are_named_and_the_weight_goes_to_the_right_one():
    text = (Path(__file__).parents[3] / "specs" / "equation.gen").read_text()
    program, real = genc.loads(text).program, drawn(text.replace("start =", "all ="), "right", 40)
    result = tune(program, TaskPlan(kind="seq2seq"), real, share=0.25, budget=14_400)
    assert hurting(program, result) == {"swapped", "forgetful", "backwards"}
    assert shares_of(program, result)[0] > 0.95


def test_a_verdict_shows_the_branchs_example_and_the_real_one_that_it_misleads():
    program, result = tuned(PETS, '[2] right | cat -> "dog"', drawn(PETS, "right", 24))
    assert hurting(program, result) == {'cat -> "dog"'}
    assert shares_of(program, result)[1] < 0.01
    finding = next(each for each in result.findings.values() if each.verdict == "hurt")
    assert (finding.generated.target, finding.real.target) == ("dog", "cat")
    assert {"cat", "kitten"} & {*finding.generated.text.split()}
    when = next(site for site in program.sites if site.name == "when.choice")
    assert result.weights.odds[when.slice] == list(program.written.odds[when.slice])
    assert tuned(PETS, '[2] right | cat -> "dog"', drawn(PETS, "right", 24))[1] == result


def test_a_right_grammar_stays_exactly_as_written():
    program, result = tuned(PETS, "right", drawn(PETS, "right", 24))
    assert result.weights is program.written
    assert result.share == 0.25
    assert not hurting(program, result)


def test_right_examples_that_no_real_one_resembles_keep_their_weight():
    novel = 'novel = "a" between(1, 999) "year old" between(1, 999) "pound tabby" -> "cat"'
    program, result = tuned(PETS + novel, "[4] right | novel", drawn(PETS, "right", 24))
    assert shares_of(program, result) == pytest.approx([0.8, 0.2])


def test_a_fixed_choice_is_named_but_does_not_move():
    text = PETS + 'fixed mixed = [2] right | cat -> "dog"'
    program, result = tuned(text, "mixed", drawn(PETS, "right", 24))
    assert hurting(program, result) == {'cat -> "dog"'}
    assert shares_of(program, result, "mixed.choice") == pytest.approx([2 / 3, 1 / 3])


def test_a_wrong_slot_is_found_among_right_ones():
    text = """
    city = "oslo" | "lima" | "rome" | "kyiv"
    day = "monday" | "friday" | "today"
    right = ("fly" | "go" | "drive") "to" city@city ("on" day@day)?
    """.replace("\n    ", "\n")
    start = '[2] right | ("fly" | "go" | "drive") "to" city@city "on" day@city'
    program, result = tuned(text, start, drawn(text, "right", 30), "tag")
    assert [source[-8:] for source in hurting(program, result)] == ["day@city"]
    assert shares_of(program, result)[1] < 0.01


@pytest.mark.parametrize(
    ("kind", "cat", "dog"),
    [
        ("classify", '["pet", "cat"]', '["pet", "dog"]'),
        ("classify", '["cat"]', "[]"),
        ("tuples", '[("Ann", "cat")]', '[("Ann", "dog")]'),
        ("tuples", '[("pet", "cat")]', "[]"),
        ("seq2seq", '"a cat"', '"a dog"'),
    ],
)
def test_wrong_answers_of_every_kind_lose_their_weight(kind, cat, dog):
    text = f'{PETS}\nsaid = "Ann says" cat -> {cat} | "Ann says" dog -> {dog}'
    start = f'said | "Ann says" cat -> {dog}'
    program, result = tuned(text, start, drawn(text, "said", 30), kind)
    assert shares_of(program, result)[1] < 0.1


def test_a_wrong_label_that_swamps_the_right_one_is_dropped_with_shots_too():
    start = 'cat -> "cat" | dog -> "dog" | [9] cat -> "dog"'
    program, result = tuned(PETS, start, drawn(PETS, "right", 40), shots=20)
    assert hurting(program, result) == {'cat -> "dog"'}
    assert shares_of(program, result)[2] < 0.01


def test_the_wrong_branch_is_named_and_not_the_rule_or_the_words_that_go_with_it():
    text = PETS + 'said = right | [6] cat -> "dog"'
    program, result = tuned(text, "[9] said | right", drawn(PETS, "right", 40))
    assert hurting(program, result) == {'cat -> "dog"'}
    assert shares_of(program, result)[0] > 0.5


def test_a_seed_goes_to_real_values_far_from_it():
    text = """
seed size ~ normal(mean=40, sd=8)
fixed seed true_size ~ normal(mean=10, sd=3)
says(x) = let n = abs(round(x)), k ~ between(1, 9)  "{words(k)} by {words(n)}" -> "{k} x {n}"
"""
    program, result = tuned(
        text, "says(size)", drawn(text, "says(true_size)", 40), "seq2seq", budget=9000
    )
    sizes = [int(example.target.split()[-1]) for example in samples(program, result)]
    assert fmean(size < 18 for size in sizes) > 0.5  # As written, 0.003.


def test_slopes_that_must_go_together_are_found():
    text = """
seed mood ~ normal(1)
word by mood = "yes" | "no"
label by mood = "y" | "n"
truth = "yes" between(1, 9) -> "y" | "no" between(1, 9) -> "n"
"""
    program, result = tuned(text, "word between(1, 9) let y ~ label -> y", drawn(text, "truth", 40))
    assert fmean(e.text[0] == e.target for e in samples(program, result)) > 0.85


def test_a_generator_that_teaches_nothing_right_loses_its_share():
    _, result = tuned(
        PETS, 'wrong\nfixed wrong = cat -> "dog" | dog -> "cat"', drawn(PETS, "right", 40)
    )
    assert result.share == 1


def test_quotes_of_a_real_example_are_no_evidence_for_themselves():
    real = [Example(f"word{n} thing", "ab"[n * n % 7 % 2]) for n in range(40)]
    copies = " | ".join(f'"say {each.text}" -> "{each.target}"' for each in real)
    text = f'copies = {copies}\nother = "say" "thing"? -> "a" | "say" between(1, 40) -> "b"'
    program, result = tuned(text, "copies | other", real)
    assert result.weights is program.written


def test_recursion_stays_finite_and_examples_near_the_real_length():
    text = """
more = [3] "x" -> 1 | "x" a:more b:more -> a + b
truth = let n ~ between(6, 9)  "x"{n} -> "{n}"
"""
    real = drawn(text, "truth", 40)
    program, result = tuned(text, 'n:more -> "{n}"', real, "seq2seq")
    assert program.is_finite(result.weights)
    length = fmean(len(example.text) for example in samples(program, result))
    assert length < 2.5 * fmean(len(example.text) for example in real)


def test_no_weights_are_chosen_that_starve_a_where():
    text = PETS + 'bad = x:(cat -> "dog" | dog -> "cat") where x == "dog" -> x'
    program, result = tuned(text, "bad", drawn(PETS, "right", 40))
    assert len(samples(program, result, 2000)) == 2000


@pytest.mark.parametrize(
    ("start", "count"),
    [
        ('"always this" -> "cat"', 24),
        ("right", 1),
        ("right", 0),
        ('"" -> "cat"', 24),
        ("cat -> {a: 1}", 24),
    ],
)
def test_where_nothing_can_be_learnt_nothing_moves(start, count):
    program, result = tuned(PETS, start, drawn(PETS, "right", count))
    assert result.weights is program.written


def test_vectors_are_asked_for_no_more_texts_than_half_the_budget():
    asked = set()

    class Vectors:
        def sentences(self, texts):
            asked.update(texts)
            return torch.stack([vector(text) for text in texts])

    @cache
    def vector(text):
        return torch.tensor([float(word in text) for word in ("purr", "miaow", "bark", "growl")])

    text = PETS.replace('"now"', "[99] between(1, 9999)")
    real = drawn(text, "right", 24)
    program, result = tuned(text, '[2] right | cat -> "dog"', real, vectors=Vectors(), budget=900)
    assert hurting(program, result) == {'cat -> "dog"'}
    assert 200 < len(asked) <= 24 + 450
