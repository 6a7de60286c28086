from random import Random

import pytest
from attrs import evolve

import genc
from genc.compiler.sites import Gaussian
from genc.compiler.tuned import write_tuned

LEXICON = """
seed mood ~ normal(mean=1, sd=2)
city by mood = [2] "Paris" | "Rome" | pick(lines("towns.txt"))
"""
MAIN = """# A comment at the top.
use "lexicon.gen"
const top = 3
seed style ~ normal(2)

start by style = [3] "to" city?   # The usual way.
               | [sigmoid(style[0])] between(-1, top){1,2}
train { steps = 5 }
"""


def learnt(program, random):
    written = program.written
    return evolve(
        written,
        odds=[odd * random.uniform(0.1, 9) for odd in written.odds],
        slopes={
            name: [[random.gauss(0, 1) for _ in row] for row in rows]
            for name, rows in written.slopes.items()
        },
        gaussians=[Gaussian([0.5], [[3.0]]), Gaussian([1.0, -2.0], [[2.0, 0.0], [0.5, 0.25]])],
    )


def numbers(program, weights):
    plain = [site for site in program.sites if not site.weighed]  # See test_meaning.py for those.
    shares = [
        odd / sum(weights.odds[site.slice]) for site in plain for odd in weights.odds[site.slice]
    ]
    rows = [row for g in weights.gaussians for row in (g.mean, *g.scale)]
    rows += [row for matrix in weights.slopes.values() for row in matrix]
    return [*shares, *(number for row in rows for number in row)]


def test_every_kind_of_weight_survives_two_rounds_in_other_folders(tmp_path):
    (tmp_path / "lexicon.gen").write_text(LEXICON)
    (tmp_path / "towns.txt").write_text('Ely\nEly\nSt "{x}"\n7\n')
    (tmp_path / "main.gen").write_text(MAIN)
    spec = genc.load(tmp_path / "main.gen", set={"top": 4, "train.optimizer": "sgd"})
    for folder in (tmp_path / "runs/first", tmp_path / "second"):
        folder.mkdir(parents=True)
        weights = learnt(spec.program, Random(folder.name))
        text = write_tuned(spec.compiled, spec.program, weights, folder)
        (folder / "tuned.gen").write_text(text)
        tuned = genc.load(folder / "tuned.gen")
        assert numbers(tuned.program, tuned.program.written) == pytest.approx(
            numbers(spec.program, weights), rel=1e-4
        )
        assert "# A comment at the top." in text and "# The usual way." in text
        assert tuned.compiled.plan.train.optimizer == "sgd"
        spec = tuned


def test_written_weights_change_nothing(tmp_path):
    (tmp_path / "main.gen").write_text(text := 'start = [3] "a"? | between(1, 9)\n')
    spec = genc.load(tmp_path / "main.gen")
    assert write_tuned(spec.compiled, spec.program, spec.program.written, tmp_path) == text
