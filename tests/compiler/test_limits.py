"""Specs come from other people: each gives a program or a diagnostic, and reaches nothing else."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.grammars import grammars

import genc
from genc.dsl.printing import quote
from genc.dsl.source import Source
from genc.runtime.checking import check_source


def chain(line, last, length=60):
    return "\n".join(
        [*(line.format(this=n, next=n + 1) for n in range(length)), last.format(this=length)]
    )


TOO_MUCH = {
    "power": 'start = "{10 ** 10 ** 10}"',
    "range": "start = pick(range(10 ** 12))",
    "string": 'start = "{"a" * 10 ** 12}"',
    "list": "start = -> [0] * 10 ** 12",
    "nested list": "start = -> [[0] * 1000000] * 1000000",
    "product": 'def f(n, x) = x if n == 0 else f(n - 1, x * x)\nstart = "{f(60, 3)}"',
    "doubling": 'def f(n, x) = x if n == 0 else f(n - 1, x + x)\nstart = "{f(60, "ab")}"',
    "sharing": "def f(n, x) = x if n == 0 else f(n - 1, [x, x])\nstart = -> f(60, 1)",
    "many strings": 'start = -> ["a" * 999999 + str(n) for n in range(999999)]',
    "replace": 'const a = "a" * 999999\nstart = "{replace(a, "a", a)}"',
    "join": 'const a = "a" * 999999\nstart = "{join(a, a)}"',
    "width": 'start = "{1:999999999999}"',
    "precision": 'start = "{1.5:.999999999f}"',
    "comprehension": "const r = range(999999)\nstart = -> [0 for a in r for b in r if false]",
    "search": "const r = range(999999)\nstart = -> [-1 in r for a in r]",
    "slow function": 'def f(n) = 1 if n < 2 else f(n - 1) + f(n - 2)\nstart = "{f(99)}"',
    "endless function": 'def f(n) = f(n + 1)\nstart = "{f(0)}"',
    "repeat": 'start = "a"{1000000000000}',
    "computed repeat": 'start = let n = 10 ** 12  "a"{n}',
    "nested repeats": 'start = ((""{999999}){999999}){999999}',
    "long repeat": 'start = let a = "a" * 999999  a{999999}',
    "kept strings": 'start = let a = "a" * 400000  (let b ~ "{a}{a}" -> b){999999}',
    "doubling rules": "start = r0\n" + chain("r{this} = r{next} r{next}", 'r{this} = ""'),
    "doubling text": "start = r0\n" + chain("r{this} = x:r{next} x", 'r{this} = "ab"'),
    "doubling spans": "start = r0\n"
    + chain("r{this} = x:r{next} & x@a@b@c@d@e@f@g@h", 'r{this} = "a"'),
    "guarded tree": 'start = t(99)\nt(n) = if n > 0 t(n - 1) t(n - 1) | else ""',
    "nested where": "start = r0\n"
    + chain("r{this} = r{next} n:between(1, 99) where n == 1", 'r{this} = ""', 9),
    "groups": "start = " + "(" * 5000 + '"a"' + ")" * 5000,
    "lists": "start = -> " + "[" * 5000 + "]" * 5000,
    "holes": "start = " + '"{' * 5000 + "1" + '}"' * 5000,
    "suffixes": 'start = "a"' + "?" * 5000,
    "loops": "start = " + "(" * 24 + '"a"' + "){1}" * 24,
    "sum": "start = -> " + " + ".join(["1"] * 5000),
    "number": "start = -> " + "9" * 5000,
    "seed": 'seed s ~ normal(1000000)\nstart by s = "a" | "b"',
    "spec": "#" * 9_000_000,
}

# Cheap to build, as the halves of each level are one value, and endless to walk.
SHARED = """
def f(n, x="a" * 999999) = x if n == 0 else f(n - 1, (x, x))
const a = f(60)
const b = f(60)
"""
WALKS = """a == b; [a] < [b]; 1 < 2 != a == b; a in [b]; a not in [1, b]; a in [b] == true
    {x: 1}[a]; put({}, a, 1); sorted([a, b]); max(a, b); min([60, 60], key=f); unique([a])
    distinct(a, b); json(a); str(a); lines(a); values(a)"""
for walk in re.split(r"; |\n +", WALKS):
    TOO_MUCH[walk.replace(":", "")] = f"{SHARED}start = -> [{walk}][:0]"
TOO_MUCH["shared entry"] = SHARED + 'const c = 1\nsweep { c = [a] }\nstart = "{c}"'
TOO_MUCH["long strings"] = 'def s() = "a" * 999999\nstart = -> s() in [s()] * 999999'
TOO_MUCH["wide elements"] = f"start = -> len([[{'n, ' * 999}] for n in range(999999)])"

UNDER_A_CAP = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
import genc
for name, text in json.load(sys.stdin).items():
    try:
        genc.loads(text).sample(1)
        print(name, "ran", sep=":", flush=True)
    except genc.GencError as problem:
        print(name, problem.diagnostics[0].code, sep=":", flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_what_is_past_a_limit_is_refused_under_a_cap_on_memory_and_time():
    command = [sys.executable, "-c", UNDER_A_CAP]
    done = subprocess.run(command, input=json.dumps(TOO_MUCH), capture_output=True, text=True)
    codes = dict(line.split(":") for line in done.stdout.splitlines())
    assert list(codes) == list(TOO_MUCH), done.stderr[-2000:]
    refusals = {"too-large", "too-much-work", "too-nested", "too-deep", "bad-number", "bad-seed"}
    assert {name: code for name, code in codes.items() if code not in refusals} == {}


def test_a_message_shows_only_the_start_of_an_endless_value():
    with pytest.raises(genc.GencError, match=r"a tuple, \({40}"):
        genc.loads(SHARED + "start = let c = a -> c.name").sample(1)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("[p.nme for p in [{name: 1}] if p]", "no field `nme`\n.*did you mean `name`"),
        ("[[q[2] for q in p] for p in [[[1]]]]", "index 2 is outside a list, \\[1\\]"),
        ("{a: {b: 1}}.a.b.c", "expected a record with a field `c`, found `1`"),
        ("none[0]", "expected a list, a string or a record, found `none`"),
        ("{a: 1}[:2]", "expected a list or a string, found a record"),
        ("sorted([{a: 1}], key=first)", "no field `0`"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_failed_lookup_names_its_cause(expression, message):
    with pytest.raises(genc.GencError, match=message):
        genc.loads(f"def first(x) = x[0]\nstart = -> {expression}").sample(1)


def test_samplers_do_not_share_their_steps():
    environment = genc.loads('start = "a"').program.environment
    first, second = environment.fork(), environment.fork()
    first.names["spend"](4_000_000)
    second.names["spend"](4_000_000)
    with pytest.raises(genc.GencError, match="too-much-work"):
        first.names["spend"](4_000_000)


def test_large_specs_below_the_limits_run():
    templates = " | ".join(f'"w{n}" x:word "{{x}}"@a' for n in range(1500))
    assert genc.loads(f'start = {templates}\nword = "a" | "b"').sample(1)[0].spans
    assert genc.loads("start = r0\n" + chain('r{this} = "a" r{next}', 'r{this} = "z"', 190)).sample(
        1
    )
    assert len(genc.loads("start = " + '"a"@b? ' * 1500).sample(1)[0].spans) > 600
    assert genc.loads("start = between(1, 10 ** 30)").sample(1)[0].target > 10**20


@pytest.mark.parametrize(
    "expression",
    [
        '"".__class__',
        "[].append",
        "real.__globals__",
        '__import__("os")',
        "__builtins__",
        'eval("1")',
        "meter",
        "b_len([])",
        "T",
        "sorted([1], key=open)",
        '"{1:{len}}"',
        '"%s" % 1',
        "{a: 1}.keys()",
    ],
)
def test_python_is_out_of_reach(expression):
    with pytest.raises(genc.GencError):
        genc.loads(f"start = -> {expression}").sample(1)


def test_text_that_looks_like_code_stays_text():
    text = '\'); import os #1\n\\ {0.__class__} """'
    spec = genc.loads(f"start = x:{quote(text)}@{quote(text)} -> {{{quote(text)}: x}}")
    [example] = spec.sample(1)
    assert (example.text, example.spans[0].label, example.target) == (text, text, {text: text})


SEEDS = [
    path.read_text()
    for path in sorted((Path(__file__).parents[1] / "mistakes/specs").glob("*.gen"))
]
TOKEN = re.compile(r'"[^"{\n]*"|\w+|->|\s+|.')
SPARE = sorted(
    {
        token
        for text in SEEDS
        for token in TOKEN.findall(text)
        if "/" not in token and len(token) < 8
    }
)


@settings(max_examples=300)
@given(st.sampled_from(SEEDS) | grammars(), st.randoms(use_true_random=True))
def test_a_mutated_spec_gives_a_program_or_a_diagnostic(text, random):
    tokens = TOKEN.findall(text)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(tokens) + 1)
        tokens[at : at + random.randint(0, 2)] = random.sample(
            random.choice([SPARE, tokens or SPARE]), 1
        )
    source = Source("mutant.gen", "".join(tokens))
    for diagnostic in check_source(source):
        assert diagnostic.at is None or 0 <= diagnostic.at.start <= len(diagnostic.at.source.text)
        assert (
            "is not defined" not in diagnostic.message
            and "local variable" not in diagnostic.message
        )
