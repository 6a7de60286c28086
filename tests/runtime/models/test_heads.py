import itertools
import random

import pytest
import torch
from fitting import built, fitted, score
from hypothesis import given
from hypothesis import strategies as st

from genc.compiler.example import Example, Span
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.models.building import assemble_network, survey
from genc.runtime.models.heads.chain import OUTSIDE, Chain, is_inside
from genc.runtime.models.numbers import likeliest, survey_answers
from genc.runtime.text.words import split


@given(st.text(), st.booleans())
def test_words_and_gaps_make_up_the_text(text, characters):
    words = split(text, characters)
    assert [text[a:b] for a, b in zip(words.starts, words.ends, strict=True)] == list(words.texts)
    rebuilt = "".join(gap + word for gap, word in zip(words.gaps(), words.texts, strict=True))
    assert text.startswith(rebuilt)
    assert not text.removeprefix(rebuilt).strip()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("At 5pm, $1,200.50!", "At 5 pm , $ 1,200.50 !"),
        ("去北京see नमस्ते", "去 北 京 see नमस्ते"),
        ("ไป api_call", "ไ ป api_call"),
    ],
)
def test_split(text, words):
    assert list(split(text).texts) == words.split()


def test_the_chain_agrees_with_enumeration():
    torch.manual_seed(0)
    chain, scores = Chain(slots=2), 2 * torch.randn(1, 4, 5)
    torch.nn.init.normal_(chain.learnt)
    paths = [
        path
        for path in itertools.product(range(5), repeat=3)
        if all(not is_inside(b) or a in (b - 1, b) for a, b in itertools.pairwise((OUTSIDE, *path)))
    ]
    totals = torch.stack(
        [
            sum(scores[0, i, b] + chain.learnt[a, b] for i, (a, b) in enumerate(steps))
            for steps in (itertools.pairwise((OUTSIDE, *path)) for path in paths)
        ]
    )
    mask = torch.tensor([[True, True, True, False]])
    tags = torch.tensor([(*path, OUTSIDE) for path in paths])
    found = chain(scores.expand(len(paths), -1, -1), tags, mask)
    assert torch.allclose(found, totals.log_softmax(0), atol=1e-4)


def test_targets_come_back_with_their_own_spacing():
    targets = ["X = -3 - 2", "f(a,b)", 'a:\n  "b"  c', "東京へ go", ""]
    examples = [Example(text, target) for text, target in zip("vwxyz", targets, strict=True)]
    model = fitted(built("seq2seq", examples, hidden=32), examples)
    assert [example.target for example in model.predict(examples)] == targets


def test_new_words_are_copied():
    def greetings(count, rng):
        names = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(count)]
        forms = itertools.cycle(["i am {}", "{} is my name", "call me {} please"])
        return [Example(next(forms).format(name), f"hi({name})") for name in names]

    seen, new = greetings(48, random.Random(0)), greetings(12, random.Random(1))
    assert score(fitted(built("seq2seq", seen), seen), new) == 1
    assert score(fitted(built("seq2seq", seen, copy=False), seen, steps=20), new) == 0


def test_a_word_problem_is_solved_for_any_numbers():
    def problems(a, b):
        return [
            Example(f"Ann has {a} figs and eats {b}. How many now?", f"X = {a}.0 - {b}"),
            Example(f"{a} boxes hold {b} dozen. How many?", f"X = {a} * {b} * 12"),
        ]

    seen = problems(9, 4) + problems(30, 7)
    model = fitted(built("seq2seq", seen, "value"), seen)
    predicted = model.predict(problems("1,000", "two") + problems(1, "0.000010")[:1])
    assert [example.target for example in predicted] == [
        "X = 1000 - 2",
        "X = 1000 * 2 * 12",
        "X = 1 - 0.00001",
    ]


def test_equations_with_one_value_vote_together_and_odd_answers_lose():
    answers = survey_answers([Example("4 5", "4 + 5")] * 100)
    assert likeliest("2 3", ["2 * 3", "2 + 3", "3 + 2"], [-1, -1.2, -1.3], answers) == "2 + 3"
    assert likeliest("2 3", ["2 - 3", "2 / 3", "2 +", "3 - 2"], [0, -1, -1, -3], answers) == "3 - 2"
    assert likeliest("2 3", ["2 + 2 + 3", "3", "3 + 2"], [0, -1, -3], answers) == "3 + 2"


@pytest.mark.parametrize(
    "examples",
    [
        [Example("我去北京吧", None, (Span(2, 4, "city"),)), Example("我去吧")],
        [Example("서울에서 왔다", None, (Span(0, 2, "city"),)), Example("집에서 왔다")],
    ],
    ids=["no spaces", "inside a word"],
)
def test_spans_need_no_spaces_around_them(examples):
    assert fitted(built("tag", examples), examples).predict(examples) == examples


def test_classify_ignores_spans_that_real_text_will_not_have():
    generated = [Example("to Rome", "go", (Span(3, 7, "city"),))]
    model = assemble_network(
        survey(
            TaskPlan(kind="classify"), ModelPlan(kind="lstm"), [Example("hi", "greet")], generated
        )
    )
    with_spans, without = model.eval()(model.batch([*generated, Example("to Rome", "go")]))
    assert with_spans.item() == pytest.approx(without.item())


def test_tuples_that_differ_in_their_last_field_can_both_hold():
    examples = [
        Example("x", [("topic", "art"), ("topic", "law")]),
        Example("y", [("topic", "art")]),
    ]
    assert score(fitted(built("tuples", examples), examples), examples) == 1


def test_word_dropout_is_on_by_default_and_only_in_training():
    examples = [Example("a b c d e f g h " * 8, "x")]
    model = built("classify", examples)
    assert (model.batch(examples).inputs["features"] == 0).any()
    assert (model.eval().batch(examples).inputs["features"] != 0).all()


def test_a_memory_follows_a_story():
    def story(rng):
        moves = [(rng.choice(["Ann", "Bob", "Cy"]), rng.choice("wxyz")) for _ in range(4)]
        who = rng.choice(moves)[0]
        facts = " ".join(f"{name} went to {room}." for name, room in moves)
        return Example(f"{facts} Where is {who}?", dict(moves)[who])

    rng = random.Random(0)
    seen, new = ([story(rng) for _ in range(count)] for count in (200, 50))
    assert score(fitted(built("classify", seen, model="memory", hidden=32), seen), new) >= 0.9


def test_a_pretrained_encoder_reads_a_long_text_to_its_end(checkpoints):
    start = "the cat likes fish " * 25
    examples = [Example(start + "red", "r"), Example(start + "blue", "b")]
    model = built("classify", examples, model="pretrained", name=str(checkpoints / "bert")).eval()
    inputs = model.batch(examples).inputs
    assert len(inputs["pieces"]) > 2
    assert inputs["places"].unique().numel() == 2 * 101
    red, blue = model.encoder(inputs).states
    assert torch.allclose(red[0], blue[0], atol=1e-5)
    assert not torch.allclose(red[-1], blue[-1], atol=1e-2)
