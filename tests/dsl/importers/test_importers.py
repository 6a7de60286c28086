import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genc.dsl.diagnostics import GencError, error
from genc.dsl.formatter import format_source
from genc.dsl.importers import import_grammar
from genc.dsl.source import Source
from genc.runtime.checking import check_source
from genc.runtime.files import read_source
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text

FIXTURES = sorted((Path(__file__).parent / "grammars").iterdir())
PUBLIC = sorted(Path(os.environ.get("GENC_DATA_DIR", "/nowhere")).glob("grammars/*/*/**/*.*"))


def convert(suffix, text, files=None):
    def read(path, at):
        if path.as_posix() not in (files or {}):
            raise error("file-not-found", f"there is no file `{path}`", at)
        return Source(str(path), files[path.as_posix()])

    return import_grammar(Source(f"grammar.{suffix}", text), read)


def draw(imported, count=600):
    program = compile_text(Source("imported.gen", imported.text)).link(list)
    return Sampler(program, traced=False).draw(count, seed=0)


def marked(example):
    """The text with each span as `[text](label)`."""
    opening, closing = {}, {}
    for span in example.spans:
        opening[span.start] = opening.get(span.start, "") + "["
        closing[span.end] = f"]({span.label})" + closing.get(span.end, "")
    characters = enumerate([*example.text, ""])
    return "".join(closing.get(at, "") + opening.get(at, "") + each for at, each in characters)


def sentences(suffix, text, files=None):
    return {marked(example) for example in draw(convert(suffix, text, files))}


def shares(examples, key):
    return {k: n / len(examples) for k, n in Counter(map(key, examples)).items()}


def tracery(**symbols):
    return json.dumps(symbols, indent=1)


@pytest.mark.parametrize(
    ("symbols", "expected"),
    [
        ({"origin": "#if# #2 b#!", "if": ["a", 1], "2 b": "{b}"}, "a {b}!|1 {b}!"),
        (
            {"origin": "a #x#dog #x# .", "x": ["", "big "]},
            "a dog  .|a big dog  .|a dog big  .|a big dog big  .",
        ),
        ({"origin": "\\#1 \\[x\\] \\\\ :]"}, "#1 [x] \\ :]"),
        ({"origin": "#x.a#", "x": ["owl", "unit", "urn", "hour"]}, "an owl|a unit|an urn|a hour"),
        ({"origin": "#x.s#", "x": ["fox", "pony", "day", "cat"]}, "foxes|ponies|days|cats"),
        ({"origin": "#x.ed#", "x": ["bake", "try", "play"]}, "baked|tried|played"),
        ({"origin": "#x.firstS.capitalizeAll#", "x": "man-o 2nd war"}, "Man-Os 2nd War"),
        ({"origin": "#x.replace(.,!).uppercase.inQuotes.comma#", "x": "a.b"}, '"A!B",'),
        ({"origin": "[x:#y#]#x##z#", "y": ["a", "b"], "z": "#x.capitalize#"}, "aA|bB"),
        ({"origin": "#[x:a,b]z#", "z": "#x##x#"}, "aa|ab|ba|bb"),
        ({"origin": "#[x:a]z##x#", "z": "#x#", "x": "b"}, "ab"),
        ({"origin": "[x:a][x:b]#x#[x:POP]#x#"}, "ba"),
        ({"origin": "[#set#]#x##y#", "set": ["[x:a][y:b]", "[x:c][y:d]"]}, "ab|cd"),
        ({"origin": "[x:a]#set##x#", "set": ["#deeper#", "-"], "deeper": "+[x:b]"}, "+b|-a"),
        ({"origin": "#x##x#", "x": "[x:#y#]#x#", "y": ["a", "b"]}, "aa|bb"),
        ({"origin": "#missing# #tag"}, "((missing)) tag"),
    ],
)
def test_tracery(symbols, expected):
    assert sentences("json", json.dumps(symbols)) == set(expected.split("|"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%[i]\n    ~[a?]  b ~[c?] ?", "b ?|a b ?|b c ?|a b c ?"),
        ("%[i]\n    ~[a?] ~[,?] b~[s?]", "b|bs|a b|a bs|, b|, bs|a , b|a , bs"),
        ("%[i]\n\t$ @[n]% // off\n@[n]\n\t5", "$ [5](n)% // off"),
        ("%[i]\n    去 @[to city#x?] 吧\n@[to city#x]\n    北京", "去 吧|去 [北京](to city) 吧"),
        ("// a\n%[i]\n    ~[a#b]\n# b\n~[a#b]\n    {x}\n\n    y", "{x}|y"),
    ],
)
def test_chatito(text, expected):
    assert sentences("chatito", text) == set(expected.split("|"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%[i]\n a [b?]c", "ac|a bc"),
        ("%[i]\n [&i]['d| would]", "i'd|I'd|i would|I would"),
        ("%[i]\n [a?x] b [c?x] [d?!x]", "a b c|b d"),
        ("%[i]\n {a/b?} c\\[ \\; \\? ; gone", "c[ ; ?|a c[ ; ?|b c[ ; ?"),
        ("%[i]\n ~[a] ~[a#y]\n~[a]\n p\n~[a#y]\n q", "p q|q q"),
        ("%[i]\n ~[a$1]\n~[a$N]\n $N/~[b$$N]\n~[b$M]\n #$M", "1/#1"),
        (
            "%[&i]\n [go?] @[s],ok\n@[s]\n a b = c",
            "go [a b](s),ok|Go [a b](s),ok|[a b](s),ok|[A b](s),ok",
        ),
        ("%[i]\n @[&s]\n@[s]\n ßa", "[ßa](s)|[SSa](s)"),
    ],
)
def test_chatette(text, expected):
    assert sentences("chatette", text) == set(expected.split("|"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("S->A \"'s\" '.' # end\nA -> 'a' |\n", "a 's .|'s ."),
        ("A -> 'a'\n% start S/NP\nS/NP -> A \\\n  A", "a a"),
        ("S -> A | B\nA -> 'a' | A C\nB -> B", "a"),
        (
            "S -> N[n=?n] V[n=?n]\nN[n=1] -> 'a'\nN[n=2] -> 'b'\nV[n=1] -> 'c'\nV -> 'd'",
            "a c|a d|b d",
        ),
        ("S -> A[+x, y=[z=1]]\nA[+x] -> 'a'\nA[-x] -> 'b'\nA[y=[z=2]] -> 'c'", "a"),
        ("S[+s] -> A/B\nA/?x -> 'a' B/?x\nB/B ->\nA -> 'b'", "a"),
    ],
)
def test_nltk(text, expected):
    assert sentences("cfg", text) == set(expected.split("|"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('public <a> = [x] "y; \\"z" /* c */ o\'clock; // d', "y; \"z o'clock|x y; \"z o'clock"),
        ("public <a> = (x {in} y) {out\\}} | <NULL> z | <VOID> | /0/ w;", "[[x](in) y](out})|z"),
        ("#JSGF V1.0;\ngrammar p.g;\npublic <a> = <g.b> <p.g.b> ?;\n<b> = x;", "x x ?"),
    ],
)
def test_jsgf(text, expected):
    assert sentences("gram", text) == set(expected.split("|"))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("(dim:1 | bright:0.5!float){level}", "[dim](level)|[bright](level)"),
        ("the (back door):door_2 now", "the back door now"),
        ("[the:] den:(living room) :added", "den|the den"),
        ("(on){state:1} (ten){n!int} two!int (:){domain:light}", "[on](state) [ten](n) two"),
        ("(2..6,2){n}", "[2](n)|[4](n)|[6](n)"),
    ],
)
def test_rhasspy_keeps_what_is_spoken_and_warns(rule, expected):
    assert sentences("gram", f"public <a> = {rule};") == set(expected.split("|"))
    assert len(convert("gram", f"public <a> = {rule};").warnings) == 1


def test_colons_of_standard_jsgf_stay():
    imported = convert("gram", 'public <a> = at 10:30 "to:" hey! $5 x {out = "a:b"};')
    assert marked(draw(imported)[0]) == 'at 10:30 to: hey! $5 [x](out = "a:b")'
    assert not imported.warnings


@pytest.mark.parametrize(
    ("suffix", "text", "code"),
    [
        ("gram", "public <a> = play $films;", "import-slot-list"),
        ("pcfg", "S -> 'a' [1.0] | 'b'", "import-no-weight"),
    ],
)
def test_what_is_missing_gets_a_warning(suffix, text, code):
    assert [warning.code for warning in convert(suffix, text).warnings] == [code]


def test_jsgf_repeats_have_no_bound():
    made = sentences("gram", "public <a> = x* (y z)+;")
    assert all(re.fullmatch("(x )*y z( y z)*", text) for text in made)
    assert {"y z", "x x x x y z", "y z y z y z y z"} <= made


def test_jsgf_imports_keep_each_grammars_names_apart():
    files = {
        "p/one.gram": "grammar p.one; public <b> = <c>; <c> = x;",
        "two.jsgf": "public <c> = y;",
    }
    text = "import <p.one.b>; public <a> = <b> <c> <two.c>; <c> = z;"
    assert sentences("gram", text, files) == {"x z y"}


def test_included_files_are_read_once_from_beside_their_includer():
    files = {
        "lib/a.chatette": "|b.chatette\n~[a]\n ~[b]",
        "lib/b.chatette": "|../lib/a.chatette\n~[b]\n x",
    }
    assert sentences("chatette", "|lib/a.chatette // all\n%[i]\n ~[a]", files) == {"x"}


@pytest.mark.parametrize(
    ("suffix", "text", "share"),
    [
        ("json", tracery(origin=["a", "a", "b", "a"]), 0.75),
        ("chatito", "%[i]\n    *[70%] a\n    b\n    c", 0.7),
        ("chatito", "%[i]\n    *[2] a\n    ~[x]\n~[x]\n    b\n    c\n    d", 0.4),
        ("chatito", "%[i]('distribution': 'even')\n    a\n    ~[x]\n~[x]\n    b\n    c", 0.5),
        ("chatito", "%[i]('training': '10')\n    a\n%[j]('training': '40')\n    b", 0.2),
        ("chatito", "%[i]\n    a ~[b?]", 0.5),
        ("chatito", "%[i]\n    a @[x?]\n@[x]\n    *[9] b\n    c\n    d\n    e", 0.2),
        ("chatito", "%[i]\n    a ~[x?]\n~[x]\n    ~[y]\n~[y]\n    b\n    c\n    d", 0.5),
        ("pcfg", "S -> [0.2] 'a' | 'b' [0.1] 'c' [0.8]", 0.2),
        ("pcfg", "S -> 'a' [1.0] | 'b'\nS -> 'c'", 1),
        ("chatette", "%[i]\n a[b?/10]", 0.9),
        ("chatette", "%[i](1)\n a\n%[j](train: 3)\n b", 0.25),
        ("pcfg", "S -> 'a' [0.15] | 'b' [.85]", 0.15),
        ("gram", "public <s> = /1.5/ a | /3.5f/ b;", 0.3),
    ],
)
def test_weights_are_kept(suffix, text, share):
    examples = draw(convert(suffix, text), 4000)
    assert shares(examples, lambda example: example.text)["a"] == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("chatito", "%[to a]\n    x\n%[b]\n    y"),
        ("chatette", "%[to a]\n x\n%[b#1]\n y\n%[b#2]\n y"),
        (
            "fcfg",
            "S[SEM=(to + ?m + ?n)] -> A[SEM=?m] B[SEM=?n]\nS[SEM=b] -> 'y'\n"
            "A[SEM=''] ->\nB[SEM=a] -> 'x'",
        ),
    ],
)
def test_intents_and_meanings_become_targets(suffix, text):
    assert {(e.text, e.target) for e in draw(convert(suffix, text))} == {("x", "to a"), ("y", "b")}


def test_several_public_rules_become_targets():
    examples = draw(convert("gram", "public <on> = x; public <off> = y;"))
    assert {(e.text, e.target) for e in examples} == {("x", "on"), ("y", "off")}


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("cfg", "S -> S S | 'a'"),
        ("cfg", "S -> B | A A\nB -> S S S\nA -> 'a' | S"),
        ("gram", "public <s> = a [<s> <s> <s>];"),
        ("json", tracery(origin=["a", "#origin# #origin# #origin#"])),
    ],
)
def test_endless_recursion_gets_lower_weights(suffix, text):
    imported = convert(suffix, text)
    assert [warning.code for warning in imported.warnings] == ["import-recursion"]
    assert len({example.text for example in draw(imported)}) > 3


@pytest.mark.parametrize(
    ("suffix", "text", "line", "cause"),
    [
        ("json", '{"origin": [\n"a",]}', 2, "not JSON"),
        ("json", "[]", 1, "no symbols"),
        ("json", tracery(a="b", origin="#a.beeSpeak#"), 3, "the modifier `.beeSpeak`"),
        ("json", tracery(origin="[x:a]#b#", b="[x:POP]"), 3, "`POP` of what another"),
        ("json", tracery(origin=[{"if": "a"}]), 2, "not a string"),
        ("json", tracery(origin="#origin#"), 2, "never leads to words"),
        ("json", tracery(origin="[a:" * 99 + "]" * 99), 2, "nested"),
        ("chatito", "%[i]\n    a @[s]", 2, "`@[s]` is never defined"),
        ("chatito", "%[i]\n    ~[a\n", 2, "expected `]`"),
        ("chatito", "%[i]\n    a\nb", 3, "belongs to no definition"),
        ("chatito", "%[i]\n    a\n%[i]\n    b", 3, "defined twice"),
        ("chatito", "%[i]\n    *[80%] a\n    *[30%] b", 1, "do not add up"),
        ("chatito", "~[a]\n    ~[a]", 1, "contains itself"),
        ("chatito", "\nimport gone.chatito", 2, "no file"),
        ("chatette", "%[i]\n [a|b", 2, "expected `]`"),
        ("chatette", "%[i]\n ~[a#b]\n~[a]\n x", 2, "`~[a#b]` is never defined"),
        ("chatette", "%[i]\n " + "[" * 999, 2, "nested"),
        ("cfg", "S -> A\nA 'a'", 2, "expected `->`"),
        ("cfg", "S -> 'a' B", 1, "`B` is never defined"),
        ("fcfg", "S -> A\nA[x=(1)[y=1], z->(1)] -> 'a'", 2, "numbered link"),
        ("fcfg", "S[x=1] -> 'a'\nS[x=[y=?x]] -> S[x=?x]", 2, "too many combinations"),
        ("fcfg", "S -> A[x=1]\nA[x=2] -> 'a'", 1, "no sentence"),
        ("gram", "public <a> = x\n<b> = y;", 2, "expected `;`"),
        ("gram", "public <a> = x;\n<b> = <c>;", 2, "`<c>` is never defined"),
        ("gram", "\nimport <gone.*>; <a> = x;", 2, "no file for the grammar `gone`"),
        ("txt", "hello", 1, "no grammar that genc knows"),
    ],
)
def test_refusals_name_the_cause_and_its_line(suffix, text, line, cause):
    with pytest.raises(GencError) as refusal:
        convert(suffix, text)
    [diagnostic] = refusal.value.diagnostics
    assert cause in diagnostic.message
    assert (diagnostic.at.source.name, diagnostic.at.line) == (f"grammar.{suffix}", line)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_the_output_is_formatted_and_as_recorded(path, snapshot):
    text = import_grammar(read_source(path), read_source).text
    assert text == snapshot
    assert format_source(Source("imported.gen", text)) == text


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_the_format_is_told_from_the_text(path):
    unnamed = Source(str(path.with_suffix(".txt")), path.read_text("utf-8"))
    by_text, by_suffix = (
        import_grammar(each, read_source) for each in (unnamed, read_source(path))
    )
    assert by_text.text.split("\n")[1:] == by_suffix.text.split("\n")[1:]


def assert_converts_or_refuses(source):
    try:
        text = import_grammar(source, read_source).text
    except GencError as refusal:
        assert all(
            each.at and "(converted)" not in each.at.source.name for each in refusal.diagnostics
        )
    else:
        assert [
            str(d) for d in check_source(Source("imported.gen", text)) if d.severity == "error"
        ] == []


@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: "/".join(path.parts[-2:]))
def test_public_grammars(path):
    assert_converts_or_refuses(read_source(path))


@given(st.sampled_from(FIXTURES), st.randoms(use_true_random=True))
def test_a_damaged_grammar_gives_a_spec_or_a_message(path, rng):
    tokens = re.findall(r"\w+|\W", path.read_text("utf-8"))
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(tokens))
        tokens[start : start + rng.randint(0, 2)] = rng.sample(tokens, rng.randint(0, 1))
    assert_converts_or_refuses(Source(str(path), "".join(tokens)))
