from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import GencError
from genc.runtime.tasks import for_examples, get_task
from genc.runtime.tasks.equations import solve
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.tuples import Ranked


def task(kind, metric=None):
    return get_task(TaskPlan(kind=kind, metric=metric))


def targets(*values):
    return [Example("text", value) for value in values]


def test_an_unknown_metric_gets_a_suggestion():
    with pytest.raises(GencError, match="did you mean `macro_f1`"):
        task("classify", "macro-f1")


@pytest.mark.parametrize(
    ("kind", "metric", "example", "cause"),
    [
        ("seq2seq", None, Example("a", 3), "a string, but is 3"),
        ("seq2seq", "value", Example("a", "3 +"), "arithmetic"),
        ("classify", None, Example("a"), "is missing"),
        ("classify", None, Example("a", [["x"]]), "a list of labels"),
        ("tag", None, Example("a", {"k": 1}), "labels or `none`"),
        ("tuples", None, Example("a", ("x", "y")), "a list of tuples"),
        ("tuples", None, Example("a", [("x", None)]), "a list of tuples"),
    ],
)
def test_misfits_name_their_cause(kind, metric, example, cause):
    assert cause in task(kind, metric).misfit(example)


@pytest.mark.parametrize(
    ("kind", "example", "labels"),
    [
        ("seq2seq", Example("a", ""), []),
        ("classify", Example("a", False), ["false"]),
        ("tag", Example("ab", "ab", (Span(0, 1, "x"), Span(1, 2, "y"))), ["x", "y"]),
        ("tag", Example("ab", "intent"), ["intent"]),
        ("tuples", Example("Soho is dear", [["Soho", "price", "high"]]), ["high", "price"]),
        ("tuples", Example("a", []), []),
    ],
)
def test_examples_that_fit_and_their_labels(kind, example, labels):
    assert task(kind).misfit(example) is None
    assert list(task(kind).labels(example)) == labels


def test_labels_are_compared_as_text():
    scores = task("classify").scores(targets(1, 1, 1, "b"), targets("1", "1", "b", "b"))
    assert scores == pytest.approx({"accuracy": 3 / 4, "macro_f1": (4 / 5 + 2 / 3) / 2})


def test_macro_f1_counts_a_label_that_is_only_predicted():
    assert task("classify", "macro_f1").score(targets("a", "b"), targets("a", "a")) == 1 / 3


def test_several_labels_to_a_text():
    gold, plan = targets(["a", "b"], [], ["b"]), TaskPlan(kind="classify")
    several = get_task(plan, gold)
    assert several == get_task(for_examples(plan, gold)) != get_task(plan, targets("a"))
    assert (several.metric, several.multilabel) == ("f1", True)
    scores = several.scores(targets(["b", "a"], ["c"], None), gold)
    assert scores == pytest.approx({"f1": 4 / 6, "accuracy": 1 / 3, "macro_f1": (1 + 2 / 3) / 3})
    assert [several.target_labels(example) for example in gold] == [("a", "b"), (), ("b",)]
    assert {several.stratum(example) for example in gold} == {""}


def test_tag_scores_several_labels_beside_its_spans():
    gold = [Example("ab", ["x", "y"], (Span(0, 1, "s"),)), Example("c", [])]
    predicted = [Example("ab", ["x"], (Span(0, 1, "s"),)), Example("c", [])]
    scores = get_task(TaskPlan(kind="tag"), gold).scores(predicted, gold)
    assert scores == {"f1": 1, "accuracy": 1 / 2, "label_accuracy": 1 / 2, "label_f1": 2 / 3}


def test_tuples_are_not_several_labels():
    assert not get_task(TaskPlan(kind="tuples"), targets([("a", "b")])).multilabel


def test_tagging_nothing_scores_nothing():
    assert task("tag").score(targets(None), targets(None)) == 0


def test_gold_spans_that_overlap_are_scored_as_they_are():
    gold = Example("noon", None, (Span(0, 4, "time"), Span(0, 4, "meal")))
    assert task("tag").misfit(gold) is None
    assert task("tag").score([Example("noon", None, gold.spans[:1])], [gold]) == 2 / 3


@pytest.mark.parametrize(
    ("kind", "wrong"),
    [("tag", Example("a", [], (Span(0, 1, "x"),))), ("tuples", Example("a", [("x",)]))],
)
def test_where_there_is_nothing_to_find_only_nothing_is_right(kind, wrong):
    nothing = Example("a", [])
    assert task(kind).is_right(nothing, nothing)
    assert not task(kind).is_right(wrong, nothing)


def test_abstaining():
    spans = (Span(0, 1, "x"), Span(1, 2, "y"))
    unsure = Prediction("ab", "t", spans, confidence=0.5, span_confidences=(0.25, 0.75))
    assert unsure.abstaining(0.25) == unsure
    assert unsure.abstaining(0.5).target == "t"
    assert unsure.abstaining(0.6).record() == {
        "text": "ab",
        "target": None,
        "spans": [{"start": 1, "end": 2, "label": "y", "confidence": 0.75}],
        "confidence": 0.5,
    }


def test_semeval_merges_directions_punishes_the_wrong_one_and_leaves_out_other():
    gold = targets("A(e1,e2)", "A(e2,e1)", "B(e1,e2)", "Other", "Other")
    predicted = targets("A(e1,e2)", "A(e1,e2)", "B(e1,e2)", "B(e2,e1)", "Other")
    assert task("classify", "semeval").score(predicted, gold) == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_a_span_needs_both_ends_and_its_label():
    text = "to New York at ten"
    gold = [Example(text, None, (Span(2, 11, "city"), Span(15, 18, "time")))]
    spans = (Span(0, 2, "city"), Span(3, 11, "city"), Span(15, 18, "day"))
    assert task("tag").scores([Example(text, None, spans)], gold) == {"f1": 2 / 5, "accuracy": 0}


def test_tuples_ignore_order_and_repeats():
    gold = targets([("a", 1), ("b", 2)], [])
    scores = task("tuples").scores(targets([["b", "2"], ("a", 1), ("a", 1)], [("c", 3)]), gold)
    assert scores == {"f1": 4 / 5, "accuracy": 1 / 2}


def test_sentihood_scores():
    gold = [
        Example("L1 and L2", [("L1", "price", "+"), ("L1", "safety", "-"), ("L2", "price", "-")]),
        Example("L1", [("L1", "price", "+")]),
        Example("L1", []),
    ]
    undetected = [("L1", "price", "+"), ("L1", "price", "-")]
    predicted = [
        Example("", [("L1", "price", "-"), ("L2", "price", "-"), ("L2", "safety", "+")]),
        Ranked("", [], ranking=undetected),
        Example("", [("L1", "price", "+")]),
    ]
    scores = task("tuples", "aspect_f1").scores(predicted, gold)
    assert scores["aspect_f1"] == pytest.approx((1 + 1 / 2 + 0) / 3)
    assert scores["aspect_f1_multi"] == pytest.approx(3 / 4)
    assert scores["sentiment_accuracy"] == pytest.approx(2 / 4)
    assert scores["sentiment_accuracy_multi"] == pytest.approx(1 / 3)


def test_equations_are_scored_by_value():
    gold = targets("X = 3 + 4", "1 / 3", "2", "5")
    predicted = targets("4+3", "x * 3 = 1", "1 / 0", "5")
    assert task("seq2seq", "value").scores(predicted, gold) == {"accuracy": 1 / 4, "value": 3 / 4}


@pytest.mark.parametrize(
    ("equation", "value"),
    [("X=(70.0-27.0)", 43), ("1,000 / 08", 125), ("3 + x = 7", 4), ("x = -.5", -0.5)],
)
def test_solve(equation, value):
    assert solve(equation) == value


@pytest.mark.parametrize(
    "text",
    ["", "9 ** 9 ** 9", "exit()", "x * x = 4", "x = x", "x = y", "1 = 1", "2 (3)", "(" * 400, "()"],
)
def test_what_is_not_arithmetic_has_no_value(text):
    assert solve(text) is None


def combine(left, sign, right):
    (a, x), (b, y) = left, right
    return f"({a} {sign} {b})", {"+": x + y, "-": x - y, "*": x * y}[sign]


@given(
    st.recursive(
        st.integers(-99, 99).map(lambda n: (str(n), Fraction(n))),
        lambda part: st.builds(combine, part, st.sampled_from("+-*"), part),
        max_leaves=6,
    )
)
def test_solve_agrees_with_exact_arithmetic(expression):
    text, value = expression
    assert solve(f"X = {text} / 7") == pytest.approx(float(value / 7))
