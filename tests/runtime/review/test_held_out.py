"""Held-out predictions are what a fit without the example, and without its quotes, would give."""

import pytest
import torch

from genc.compiler.example import Example, Span
from genc.dsl.source import Source
from genc.runtime.data.splits import Splits
from genc.runtime.models.kernel import similarity
from genc.runtime.review.held_out import draw, held_out
from genc.runtime.review.quoting import leaving_with
from genc.runtime.review.ridge import Ridge
from genc.runtime.specs import compile_text


@pytest.mark.parametrize(("landmarks", "left_out"), [(30, 4), (8, 4), (8, 12)])
def test_leaving_rows_out_is_fitting_again(landmarks, left_out):
    inputs = torch.nn.functional.normalize(torch.randn(30, 6))
    wanted, penalties = torch.randn(30, 3), 0.05 + torch.rand(30)

    def fit(start):
        return Ridge(
            similarity, inputs[start:], wanted[start:], penalties[start:], inputs[:landmarks]
        )

    again = fit(left_out).scores(inputs[:left_out])
    assert torch.allclose(fit(0).scores_without(torch.arange(left_out)), again, atol=1e-3)


def test_with_every_row_a_landmark_it_is_kernel_ridge_regression():
    inputs, asked = torch.nn.functional.normalize(torch.randn(25, 20)).split(20)
    wanted, penalties = torch.randn(20, 2), torch.full((20,), 0.3)
    exact = similarity(asked, inputs) @ torch.linalg.solve(
        similarity(inputs, inputs) + penalties.diag(), wanted
    )
    found = Ridge(similarity, inputs, wanted, penalties, inputs).scores(asked)
    assert torch.allclose(found, exact, atol=1e-2)


def test_a_slot_or_a_near_copy_is_a_quote_though_no_word_is_rare():
    real = [
        Example("table for four", spans=(Span(10, 14, "people"),)),
        Example("table for four", spans=(Span(10, 14, "people"),)),
        Example("four stars for the table", spans=(Span(0, 4, "rating"),)),
    ]
    generated = [
        Example("give it four", spans=(Span(8, 12, "rating"),)),
        Example("a table for four"),
        Example("hello"),
    ]
    assert leaving_with(real, generated) == [{0, 1, 4}, {0, 1, 4}, {2, 3}]


@pytest.mark.parametrize("kind", ["classify", "tag"])
@pytest.mark.parametrize("pretrained", [False, True])
def test_a_rule_that_quotes_an_example_does_not_teach_it(checkpoints, kind, pretrained):
    def example(who, label):
        return Example(f"{who} likes", label, (Span(0, len(who), label),) * (kind == "tag"))

    common = [example(f"{who} {n}", who) for who in ("cat", "dog") for n in range(8)]
    odd = example("cat zebra", "dog")
    model = f'auto {{ name = "{(checkpoints / "bert").as_posix()}" }}' if pretrained else "lstm {}"
    mark = "@dog" * (kind == "tag")
    spec = f"""start = "cat zebra"{mark} "likes" between(1, 3) -> "dog"
task {kind} {{ train = "unread.jsonl" }}
model {model}"""
    judged = held_out(compile_text(Source("a.gen", spec)), Splits(common, [odd], None))
    assert judged.examples[-1] == odd
    assert judged.fit.predict([odd.text])[0].target == "dog"
    assert judged.predictions[-1].target == "cat"
    assert judged.losses[-1] == max(judged.losses)


def test_an_edit_changes_only_the_examples_that_meet_it():
    def texts(animals):
        spec = f'start = "a" between(1, 99) | "b" ({animals}) between(1, 99)'
        return [e.text for e in draw(compile_text(Source("a.gen", spec)).link(list), 50, 10_000)]

    before, after = texts('"cat"'), texts('"cat" | "dog"')
    assert before != after
    assert all(old == new for old, new in zip(before, after, strict=True) if old[0] == "a")


def test_much_data_is_fitted_in_parts(monkeypatch):
    monkeypatch.setattr("genc.runtime.review.held_out._PART_CHARACTERS", 300)
    labelled = [Example(f"{word} {n}", word) for n in range(50) for word in ("cat", "dog")]
    spec = 'start = "cat" -> "cat"\ntask classify { train = "unread.csv" }\nmodel lstm {}'
    judged = held_out(compile_text(Source("a.gen", spec)), Splits(labelled, [], None))
    assert judged.predictions == labelled
    assert len(judged.fit.held_out()) < 50
