"""What lasts from one linking of a spec to the next: names, weights and paths."""

import pickle
import sys

import pytest
from attrs import evolve

import genc
from genc.compiler.codegen.module import emit
from genc.compiler.example import Example, Span
from genc.compiler.link.carrying import carry_weights
from genc.compiler.sites import BySite, Gaussian
from genc.compiler.tuned import write_tuned
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import link_program


def shares(program, weights):
    def of(site):
        odds = weights.odds[site.slice]
        return [odd / sum(odds) for odd in odds]

    return BySite({site: of(site) for site in program.sites})


def test_sites_keep_their_names_when_the_grammar_grows():
    before = genc.loads('start = "so"? ("" | "a" | "b") ","? ","? pick(["x y", "z"]) "ß"{1,2}')
    after = genc.loads("""
        start = "now"? ("c" | "d") pick([1, 2]) "e"{1,2}
              | [2] "so"? ([3] "" | [2] "a" | "b" | "f"?) ","? ","? pick(["x y", "z", "w"]) "ß"{1,2}
    """)
    begins = {site.name: site.at.text[:2] for site in before.program.sites}
    assert " ".join(name.removeprefix("start.") for name in begins) == (
        "optional_so choice_a optional_comma optional_comma_2 pick_x_y repeat_ß"
    )
    grown = {site.name: site.at.text.replace("[3] ", "")[:2] for site in after.program.sites}
    assert begins.items() <= grown.items()


def test_a_site_is_also_found_by_its_position():
    rules = 'start = "a"? "b"?\n'
    program = genc.loads(rules + "weights { start.optional2 = [1, 3] }").program
    found = shares(program, program.written)
    assert found["start.optional2"] == found["start.optional_b"] == [0.25, 0.75]
    with pytest.raises(genc.GencError, match="twice"):
        genc.loads(rules + "weights { start.optional2 = [1, 3], start.optional_b = [1, 2] }")


def test_a_tuned_spec_outlasts_additions_to_its_lexicon(tmp_path):
    (tmp_path / "words.gen").write_text('word = "a" | "b" "c"?')
    (tmp_path / "main.gen").write_text('use "words.gen"\nstart = word\ntrain { real = 0.1 }')
    spec = genc.load(tmp_path / "main.gen")
    weights = evolve(spec.program.written, odds=[1, 3, 1, 4])
    text = write_tuned(spec.compiled, spec.program, weights, tmp_path, {"train.real": 0.4})
    (tmp_path / "tuned.gen").write_text(text)
    (tmp_path / "words.gen").write_text('word = "d"? | "a" | "b" "c"?')
    tuned = genc.load(tmp_path / "tuned.gen")
    found = shares(tuned.program, tuned.program.written)
    assert found["words.word.choice"] == pytest.approx([0.2, 0.2, 0.6])
    assert found["words.word.optional_c"] == pytest.approx([0.2, 0.8])
    assert tuned.compiled.plan.train.real == 0.4


def test_weights_carry_over_to_more_real_examples():
    compiled = genc.loads('seed s ~ normal(1)\nstart by s = pick(values("city"))').compiled

    def linked(*cities):
        return compiled.link(lambda: [Example(c, None, (Span(0, len(c), "city"),)) for c in cities])

    old, new = linked("Ely", "Rome"), linked("Oslo", "Rome", "Ely", "Rome")
    slopes = {"start.pick_values_city": [[-1.0], [2.0]]}
    learnt = evolve(old.written, odds=[1, 3], slopes=slopes, gaussians=[Gaussian([4], [[2]])])
    carried = carry_weights(learnt, old, new)
    assert shares(new, carried)["start.pick"] == pytest.approx([7 / 28, 9 / 28, 3 / 28, 9 / 28])
    assert carried.slopes["start.pick_values_city"] == [[0], [2], [-1], [2]]
    assert carried.gaussians == learnt.gaussians
    assert shares(old, carry_weights(learnt, old, old)) == shares(old, learnt)


def test_carried_weights_never_make_recursion_endless():
    old = genc.loads('start = [9] "a" | "b" start').program
    new = genc.loads('start = [9] "a" | "b" start | start start start').program
    assert new.is_finite(carry_weights(evolve(old.written, odds=[1, 9]), old, new))


def test_a_compiled_spec_works_from_another_folder(tmp_path, monkeypatch):
    files = {
        "main.gen": """use "words.gen"\nuse python "help.py"\nstart = word "{loud()}" """
        """pick(real)\ntask classify { train = "train.csv", dev = "dev.csv" }""",
        "words.gen": 'word = pick(lines("words.txt"))',
        "words.txt": "hello",
        "help.py": "def loud():\n    import beside_help\n    return beside_help.WORD",
        "beside_help.py": "from further_beside import WORD",
        "further_beside.py": "WORD = 'THERE'",
        "unasked_for.py": "",
        "train.csv": "text,target\nfriend,a\n",
        "dev.csv": "text,target\nfoe,a\n",
    }
    (tmp_path / "project").mkdir()
    for name, text in files.items():
        (tmp_path / "project" / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    spec, search_path = genc.load("project/main.gen"), list(sys.path)
    assert spec.sample()[0].text == "hello THERE friend"
    sent = pickle.dumps(spec.compiled)
    monkeypatch.chdir(tmp_path.parent)
    compiled = pickle.loads(sent)
    assert Sampler(link_program(compiled)).draw(1, 0)[0].text == "hello THERE friend"
    assert [m.file.source.name for m in compiled.grammar.modules.all] == [
        "project/words.gen",
        "project/main.gen",
    ]
    assert sys.path == search_path
    with pytest.raises(ModuleNotFoundError):
        import unasked_for  # noqa: F401


@pytest.mark.parametrize("nested", ['("a" ', '("a" | ', 'shuffle("a", '])
def test_a_deeply_nested_spec_pickles(nested):
    compiled = genc.loads(f'start = {nested * 48}"b"{")" * 48}').compiled
    assert pickle.loads(pickle.dumps(compiled)).start().name == "start"


def test_emitting_changes_nothing_and_is_done_once():
    spec = genc.loads('start = n:between(1, 9) where n > 1  "{n + 1}"')
    before = pickle.dumps(spec.compiled.grammar.places)
    assert emit(spec.program, "observed") is emit(spec.program, "observed")
    assert pickle.dumps(spec.compiled.grammar.places) == before
