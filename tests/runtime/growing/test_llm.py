import json
from random import Random

import pytest

from genc.compiler.example import Example
from genc.dsl.diagnostics import GencError
from genc.dsl.source import Source
from genc.runtime.endpoint import open_endpoint
from genc.runtime.growing.llm import keep_on_evidence, propose, write_with
from genc.runtime.growing.selection import select
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text, link_program

SPEC = """
start = praise -> "good" | blame -> "bad"
praise = "nice"
blame = "awful"
task classify { train = "train.jsonl", test = "withheld.jsonl" }
"""
WORDS = {"superb": "good", "lovely": "good", "dire": "bad", "nice": "good"}
TRAIN = [Example(f"{word} no{n}.", label) for n in range(10) for word, label in WORDS.items()]


@pytest.fixture
def grow(chat, tmp_path):
    """Proposes from the mock's answers."""
    (tmp_path / "train.jsonl").write_text("\n".join(json.dumps(e.record()) for e in TRAIN))
    (tmp_path / "withheld.jsonl").write_text('{"text": "withheld", "target": "good"}')
    (tmp_path / "secret.txt").write_text("classified")
    (tmp_path / "helpers.py").write_text("def fetch(path): return path")
    (tmp_path / "more.gen").write_text('def load(p) = lines(p)\nother = "x"')

    def run(*answers, extra="", dev=(), predicted=None, overrides=()):
        for answer in answers:
            chat.say(answer)
        run.compiled = compile_text(Source(str(tmp_path / "a.gen"), SPEC + extra), overrides)
        endpoint = open_endpoint(chat.url, "m")
        return propose(run.compiled, endpoint, TRAIN, dev, predicted, run.said.append)

    run.said = []
    return run


def drawn(text, name):
    program = link_program(compile_text(Source(name, text)))
    return {(e.text, e.target) for e in Sampler(program, rewrites=False).draw(300, 0)}


def judge_by_words(compiled):
    """An example costs nothing if the spec gives its word its label, and no other."""

    def judge(text):
        pairs = drawn(text, compiled.source.name)
        labels = [{label for word, label in pairs if word in e.text} for e in TRAIN]
        return [float(found != {e.target}) for found, e in zip(labels, TRAIN, strict=True)]

    return judge


def test_rules_are_repaired_marked_and_kept_only_on_evidence(grow, chat):
    first = """Sure!
```gen
praise = "nice" | strong | nonesuch
strong = "superb"
blame = "nice"
start = "meh" -> "neutral"
```"""
    proposal = grow(first, '```\npraise = "lovely"\n```')
    repair = chat.requests[1]["messages"][-1]["content"]
    assert "there is no rule `nonesuch`\n  in: | nonesuch" in repair
    assert "there is no label `neutral`" in repair
    assert (len(chat.requests), proposal.problems) == (2, ())
    assert [candidate.rule for candidate in proposal.candidates] == ["praise", "blame"]
    growth = keep_on_evidence(grow.compiled, proposal, judge_by_words(grow.compiled))
    text = write_with(grow.compiled, growth.kept)
    assert 'praise = "nice"\n  # model-written (m)\n  | strong\n  | "lovely"\n' in text
    assert 'blame = "awful"\ntask' in text
    assert text.endswith('# model-written (m)\nstrong = "superb"\n')
    assert growth.gain.mean > 0


def test_what_is_sent_is_announced_and_is_never_the_evidence(grow, chat):
    predicted = [Example(example.text, "good") for example in TRAIN]
    proposal = grow('praise = "superb"', predicted=predicted)
    sent = chat.sent()
    assert {n for n, e in enumerate(TRAIN) if e.text not in sent} == set(proposal.unseen)
    assert sent.count('"target": "bad"}\nwrong: ') == 5
    assert "withheld" not in sent
    assert "20 training examples, 5 of them with a wrong" in grow.said[0]

    def helps_only_those_shown(text):
        return [float("superb" not in text or e.text not in sent) for e in TRAIN]

    assert keep_on_evidence(grow.compiled, proposal, helps_only_those_shown).kept == ()


def test_enough_dev_examples_are_the_evidence_and_are_not_sent(grow, chat):
    dev = [Example(f"unsent {n}", "good") for n in range(30)] + [Example("NICE no1", "good")]
    assert grow('praise = "superb"', dev=dev).unseen == tuple(range(40, 70))
    assert "unsent" not in chat.sent()
    assert all(example.text in chat.sent() for example in TRAIN)


def test_a_cut_off_answer_keeps_its_whole_lines_and_repairs_are_bounded(grow, chat):
    chat.say('```gen\npraise = "superb"\n  | "lovely" "is not what I', cut=True)
    proposal = grow()
    assert [[new.text for new in c.additions] for c in proposal.candidates] == [['"superb"']]
    assert [problem.code for problem in proposal.problems] == ["cut-off"]
    assert len(chat.requests) == 3


def test_a_failed_repair_loses_nothing(grow, chat):
    chat.say('praise = "superb" | nonesuch')
    chat.respond(400, "too long")
    assert len(grow().candidates) == 1


def test_a_fault_in_a_rare_alternative_is_found(grow):
    proposal = grow('praise = [0.00001] let n ~ between(0, 1) "{1 // n}" | "superb"')
    assert [[new.text for new in c.additions] for c in proposal.candidates] == [['"superb"']]


EXTRA = """
use python "helpers.py"
use std.neural
use "more.gen" as more
def read(path) = more.load(path)
def shout(x) = fetch(x)
entry(path) = pick(read(path))
reworded(x) = paraphrase(x)
chosen = let path ~ file  entry(path)
file = "train.jsonl"
made_up = "a" -> "good"
set { task.dev = sample(made_up, 3) }
"""


@pytest.mark.parametrize(
    "answer",
    [
        'use python "helpers.py"',
        'use "more.gen"',
        'use folder ".."',
        "use std.neural",
        "use std.english as more",
        'model pretrained { name = "x" }',
        'weights { start.choice = lines("secret.txt") }',
        'praise = pick(lines("secret.txt"))',
        """praise = "{rows('withheld.jsonl')}\"""",
        """praise = "{1:{lines('secret.txt')}}\"""",
        'praise = [len(lines("secret.txt"))] "a"',
        'praise = pick(sorted(["secret.txt"], key=lines))',
        'praise = pick(sorted(["secret.txt"], key=more.load))',
        'const c = lines("secret.txt")\npraise = pick(c)',
        'r(x=lines("secret.txt")) = pick(x)\npraise = r',
        'seed s ~ normal(len(lines("secret.txt")))',
        'praise = pick(read("secret.txt"))',
        'praise = pick(more.load("secret.txt"))',
        'praise = entry("secret.txt")',
        'praise = "{fetch(1)}"',
        'praise = "{shout(1)}"',
        'praise = neural.fill_with("x", "a")',
        'praise = reworded("a")',
        'praise = "a"@"neural:fill:x"',
        'file = "secret.txt"',
        'made_up = "b" -> "bad"',
        'const vectors = "some/model"',
        'def pick(x) = "a"',
        'praise = "a" # \r  | pick(lines("secret.txt"))\n  "b"',
    ],
)
def test_an_answer_cannot_reach_files_python_or_models(grow, chat, answer):
    proposal = grow(answer, extra=EXTRA, overrides=["model.embeddings=vectors"])
    assert "not-allowed" in {problem.code for problem in proposal.problems}
    assert "secret" not in write_with(grow.compiled, proposal.candidates)
    assert "classified" not in chat.sent()


def test_the_libraries_and_the_specs_other_rules_are_allowed(grow):
    proposal = grow("use std.augment\npraise = typos(more.other)", extra=EXTRA)
    assert proposal.problems == ()
    text = write_with(grow.compiled, proposal.candidates)
    assert ("x", "good") in drawn(text, grow.compiled.source.name)


def test_a_spec_that_computes_a_models_name_is_refused_before_anything_is_sent(grow, chat):
    with pytest.raises(GencError, match="computed-model"):
        grow(extra='use std.neural\nr = let m ~ praise  fill_with(m, "a")')
    assert chat.requests == []


def test_small_gains_count_together_and_noise_is_seldom_kept():
    def two_examples_each(kept):
        return [1 - (n // 2 in kept) for n in range(40)]

    assert select([0], two_examples_each)[0] == ()
    assert select([0, 1, 2, 3, 99], two_examples_each)[0] == (0, 1, 2, 3)

    def noise(seed):
        return lambda kept: [Random(f"{seed}{kept}{n}").gauss(1, 0.1) for n in range(40)]

    assert sum(bool(select([0, 1, 2], noise(seed))[0]) for seed in range(100)) <= 15
