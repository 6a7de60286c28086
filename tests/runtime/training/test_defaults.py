"""What `model auto` and the unwritten entries of `train` come to."""

import pytest

import genc
from genc import Example, Span
from genc.runtime.data.splits import Splits
from genc.runtime.training.defaults import ENGLISH, MULTILINGUAL, settled

LABELS = [Example("where is my card", "card"), Example("I want to close it", "close")]
SPANS = [Example("fly to Oslo", None, (Span(7, 11, "city"),)), Example("that is all")]
RELATIONS = [Example("it is in the box", "in", (Span(0, 2, "e1"), Span(13, 16, "e2")))]


def plan_for(kind, examples, blocks=""):
    plan = genc.loads(f'start = "a"\ntask {kind} {{}}\n{blocks}').compiled.plan
    found = settled(plan, Splits(examples, examples[:1], None))
    assert settled(found, Splits(examples, examples[:1], None)) == found
    return found


@pytest.mark.parametrize(
    ("kind", "examples", "blocks", "expected"),
    [
        ("classify", LABELS, "", ("kernel", ENGLISH)),
        ("classify", [Example("où est ma carte", "carte")], "", ("kernel", MULTILINGUAL)),
        ("classify", [Example("我的卡在哪里", "卡")], "", ("kernel", MULTILINGUAL)),
        ("classify", LABELS, 'model auto { name = "mine" }', ("kernel", "mine")),
        ("classify", LABELS, "train { lr = 0.001 }", ("pretrained", ENGLISH)),
        ("classify", LABELS, "tune genere {}", ("pretrained", ENGLISH)),
        ("classify", LABELS, "set { model.hidden = 9 }", ("lstm", None)),
        ("classify", LABELS * 7000, "", ("pretrained", ENGLISH)),
        ("classify", RELATIONS, "", ("pretrained", ENGLISH)),
        ("tag", SPANS, "", ("pretrained", ENGLISH)),
        ("seq2seq", LABELS, "", ("lstm", None)),
    ],
)
def test_the_model(kind, examples, blocks, expected):
    model = plan_for(kind, examples, blocks).model
    assert (model.kind, model.name) == expected


def test_a_tagger_gets_a_classifier_only_for_data_with_labels():
    assert plan_for("tag", SPANS + LABELS).model.kernel_labels
    assert not plan_for("tag", SPANS).model.kernel_labels


def test_more_data_trains_for_longer_and_has_a_larger_share():
    few, many = (plan_for("seq2seq", LABELS * n).train for n in (10, 8000))
    assert (few.steps, few.real) == (600, 0.25)
    assert many.steps >= 2400 and many.real > 0.8
    assert plan_for("seq2seq", LABELS * 8000, "train { steps = 600 }").train.steps == 600


@pytest.mark.parametrize(
    ("kind", "blocks", "cause"),
    [("tag", "", "labels of `classify`"), ("classify", "tune genere {}", "`genere` needs")],
)
def test_a_kernel_is_refused_where_it_cannot_serve(kind, blocks, cause):
    with pytest.raises(genc.GencError, match=cause):
        plan_for(kind, LABELS, f"model kernel {{}}\n{blocks}")
