import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genc.compiler.example import Example, Span
from genc.dsl.source import Source
from genc.runtime.harvesting.rules import why_not_extensible, with_harvest
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text, link_program

SPEC = """start = "to" town -> "go"  # A comment.
town = ("Bern" | "Riga")@town
unused = pick(lines("missing.txt"))@town
"""


def marked(before, value, after, target="go", slot="town"):
    span = Span(len(before), len(before) + len(value), slot)
    return Example(before + value + after, target, (span,))


def drawn(harvest, text=SPEC, rule="model_labelled", name="a.gen", count=300):
    grown = with_harvest(compile_text(Source(name, text)), harvest, saw_dev=False)
    program = link_program(compile_text(Source(name, grown)), rule)
    return [Example(e.text, e.target, e.spans) for e in Sampler(program).draw(count, 0)]


def texts(examples):
    return {example.text for example in examples}


def test_templates_take_the_values_of_their_label_and_of_the_specs_own_rule():
    harvest = [marked("fly to ", "Oslo", ""), marked("", "Lima", " it is")]
    found = drawn([*harvest, marked("leave ", "Doha", "", "quit")])
    assert texts(e for e in found if e.target == "go") == {
        template.format(town)
        for template in ("fly to {}", "{} it is")
        for town in ("Oslo", "Lima", "Bern", "Riga")
    }
    assert marked("fly to ", "Lima", "") in found


def test_a_bare_number_and_a_phrase_do_not_swap_places():
    harvest = [marked("", "4", " people", None, "size"), marked("for ", "us two", "", None, "size")]
    assert texts(drawn(harvest)) == {"4 people", "for us two"}


ODD = st.text(st.sampled_from("{}\"'\\#|@\n\r\t\0 \u2028é中a1")) | st.text()


@settings(max_examples=25)
@given(ODD, ODD.map(str.strip).filter(bool), ODD, ODD.filter(bool), ODD.filter(bool))
def test_any_text_label_and_slot_come_back_as_they_were(before, value, after, label, slot):
    example = marked(before, value, after, label, slot)
    assert drawn([example], count=1) == [example]


@pytest.mark.parametrize("target", [None, 3, True, [], ["a", "b"], "labelled", "start"])
def test_every_kind_of_target_survives_and_no_name_clashes(target):
    example = marked("see ", "it", "", target, "start")
    taken = 'found_start = "x"\nfound_labelled = "x"\nstart_start = "x"\n'
    assert drawn([example], SPEC + taken, count=1) == [example]


def test_lines_keep_their_numbers_and_the_share_grows_with_the_harvest():
    weighted = SPEC.replace('"to" town', '[0.01] "at" town -> "go" | [0.01] "to" town')
    harvest = [Example(f"text {n}", "go") for n in range(300)]
    grown = with_harvest(compile_text(Source("a.gen", weighted)), harvest, saw_dev=False)
    assert grown.splitlines()[1:3] == SPEC.splitlines()[1:]
    for size, share in (300, 0.375), (10, 0.024):
        found = drawn(harvest[:size], weighted, "start", count=2000)
        assert sum(not e.spans for e in found) / 2000 == pytest.approx(share, abs=0.03)


def test_a_start_from_another_file_is_extended_too(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "base.gen").write_text(SPEC)
    found = drawn(
        [Example("new", "go")] * 300, 'use "parts/base.gen"', "start", f"{tmp_path}/a.gen"
    )
    assert texts(found) == {"new", "to Bern", "to Riga"}


def test_a_start_that_makes_the_real_data_is_left_alone():
    def reason(rule):
        return why_not_extensible(
            compile_text(Source("a.gen", f"{SPEC}task tag {{ train = sample({rule}, 9) }}"))
        )

    assert "real data" in reason("start") and reason("town") is None
