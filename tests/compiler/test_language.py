"""What `docs/language.md` says, one small spec at a time."""

import json
from collections import Counter

import pytest

import genc
from genc import GencError, Span
from genc.compiler.example import Seeds


def one(text):
    return genc.loads(text).sample(1)[0]


def texts(text, count=300):
    return {example.text for example in genc.loads(text).sample(count)}


def share(text, wanted, count=4000):
    return Counter(example.text for example in genc.loads(text).sample(count))[wanted] / count


@pytest.mark.parametrize(
    ("items", "text"),
    [
        ('"a" "" "b"', "a b"),
        ('"a" "," "b" "." "c" "?"', "a, b. c?"),
        ('"costs" "$" "5" "(" "or" "9" "%" ")"', "costs $5 (or 9%)"),
        ('"about" ".5"', "about .5"),
        ('"Ann" "\'s" "is" "n\'t" "\'sup" "n\'ta"', "Ann's isn't 'sup n'ta"),
        ('"猫" "が" "cat" "！" "ok"', "猫がcat！ok"),
        ('"안녕" "하세요"', "안녕 하세요"),
        ('"a\\n" "b" " c"', "a\nb c"),
        ('"un" & "do" "it"', "undo it"),
        ('let e = ""  "{e} a {e} b {e}, c{e} d {e}"', "a b, c d"),
        ('"{{x}} \\"q\\" \\u00e9 \\N{BULLET} # no comment"', '{x} "q" é • # no comment'),
        ('"{3.14159:.2f} {7:03d} {"a":>{1 + 2}}"', "3.14 007   a"),
        ('"{join(["a", "b"], ", ")} {join([1, 2], \'-\')}"', "a, b 1-2"),
        (
            '"{true} {[1, "a", ","]} { {name: "Ann", age: 3} } {none} {1e-7}"',
            "true 1 a, Ann 0.0000001",
        ),
        ('"x"{3} sep ","', "x, x, x"),
        ('for a, b in zip([1, 2], "xy") a & b sep "and"', "1x and 2y"),
        ('for w in ["a", "", "b"] w sep ","', "a, b"),
    ],
)
def test_text(items, text):
    assert one(f"start = {items}").text == text


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 ** 2 - -4 // 3 % 5", 1 + 2 * 3**2 - -4 // 3 % 5),
        ("-2 ** 2 + 7 / 2", -0.5),
        ("10 - 3 + 2 - 1", 8),
        (
            "[1 < 2 <= 2, 3 not in [1], not 0 or 1, 0 and 1, none is none]",
            [True, True, True, 0, True],
        ),
        ('("a" if 0 else "b", (1,), ())', ("b", (1,), ())),
        ('["abcd"[1:3], [1, 2, 3][::-1], [1, 2][-1]]', ["bc", [3, 2, 1], 2]),
        ("[a * b for a in range(3) if a for b in [1, 10]]", [1, 10, 2, 20]),
        ('[{in: 1, "b c": 2}.in, {a: 1}["a"], {1: "x"}[1]]', [1, 1, "x"]),
        (
            "[abs(-1), min(2, 1), max([2, 3]), sum(x for x in [1, 2]), round(2.567, 1)]",
            [1, 1, 3, 3, 2.6],
        ),
        (
            '[floor(1.5), ceil(1.5), int("7"), float(1), exp(0), log(1), sigmoid(0)]',
            [1, 2, 7, 1, 1, 0, 0.5],
        ),
        ("[words(-21), ordinal(2), sigmoid(-9999)]", ["minus twenty-one", "second", 0]),
        ("words(2050101)", "two million, fifty thousand, one hundred and one"),
        ("[words(-0.05), words(2.0)]", ["minus zero point zero five", "two"]),
        ("[ordinal(40), ordinal(1012)]", ["fortieth", "one thousand and twelfth"]),
        (
            '[str(true), len("ab"), lower("A"), upper("a"), cap("iPod x")]',
            ["true", 2, "a", "A", "IPod x"],
        ),
        (
            '[json({a: [1, none, "é"]}), split("a b"), replace("aba", "a", "c")]',
            ['{"a": [1, null, "é"]}', ["a", "b"], "cbc"],
        ),
        ('[plural("apple", 1), plural("box", 2), plural("child")]', ["apple", "boxes", "children"]),
        (
            '[article("owl"), article("user"), article("hours"), article("8")]',
            ["an owl", "a user", "an hours", "an 8"],
        ),
        (
            '[sorted(["bb", "c"], key=len), sorted([1, 2], reverse=true), reversed([1, 2])]',
            [["c", "bb"], [2, 1], [2, 1]],
        ),
        (
            "[unique([[1], [1], 2]), flatten([[1, [2]], 3]), enumerate([5])]",
            [[[1], 2], [1, [2], 3], [(0, 5)]],
        ),
        ("[any([0]), all([]), distinct(1, 2, 1), distinct([1, 2])]", [False, True, False, True]),
        ('[keys({b: 1, a: 2}), put({a: 1}, "b", 2)]', [["b", "a"], {"a": 1, "b": 2}]),
    ],
)
def test_expression(expression, value):
    assert one(f"start = -> {expression}").target == value


def test_a_name_carries_text_spans_and_value():
    example = one("""
        start = n:two "and {n}," again(n) "{n + 1}" -> [n, text(n), pieces(n)]
        again(x) = "{x}" x -> x
        two = "just" "two"@number -> 2
    """)
    assert example.text == "just two and just two, just two just two 3"
    assert [example.text[span.start : span.end] for span in example.spans] == ["two"] * 4
    pieces = [
        {"text": "just", "label": None, "before": ""},
        {"text": "two", "label": "number", "before": " "},
    ]
    assert example.target == [2, "just two", pieces]


def test_a_rule_in_a_larger_hole_stands_for_its_value():
    assert (
        one('start = "{plural(noun)} {noun} {n(1):02d}"\nnoun = "a cat" -> "box"\nn(x) = -> x').text
        == "boxes a cat 01"
    )


def test_labels():
    example = one('start = let l = "x"  ("a"@from.city "b"@"B-LOC" ""@gone)@(l + "y") "c"@in')
    assert example.spans == (
        Span(0, 3, "xy"),
        Span(0, 1, "from.city"),
        Span(2, 3, "B-LOC"),
        Span(4, 5, "in"),
    )


def test_an_absent_item_binds_none():
    assert {e.target for e in genc.loads('start = c:"x"@dest? "go" -> c').sample(50)} == {"x", None}


def test_shuffle_keeps_values_in_the_order_written():
    examples = genc.loads('start = shuffle("a", "b", "c")').sample(200)
    assert len({example.text for example in examples}) == 6
    assert all(example.target == ["a", "b", "c"] for example in examples)


def test_else_takes_part_only_when_no_guard_holds():
    rule = '\nr(n) = if n > 0 "if" | else "else" | "always"'
    assert texts("start = r(1)" + rule) == {"if", "always"}
    assert texts("start = r(0)" + rule) == {"else", "always"}


def test_where_leaves_its_alternative_its_weight():
    assert share(
        'start = let n ~ between(1, 9) where n == 1 "rare" | "other"', "rare"
    ) == pytest.approx(0.5, abs=0.03)


def test_a_large_weighted_rule_keeps_its_weights():
    rule = " | ".join(f'[{999 if n == 500 else 1}] "w{n}"' for n in range(1000))
    spec = genc.loads(f"start = {rule}")
    counts = Counter(example.text for example in spec.sample(4000))
    assert counts["w500"] / 4000 == pytest.approx(0.5, abs=0.03)
    assert spec.sample(300) == genc.loads(f"start = {rule}").sample(4000)[:300]


def test_bindings_shadow_definitions_which_shadow_built_ins():
    assert one('start = sum words:"b" words "{sum}"\nsum = "a"\nwords = "unused"').text == "a b b a"


def test_keywords_can_name_rules():
    assert one('start = model seed task\nmodel = "a"\nseed = "b"\nfixed task = "c"').text == "a b c"


def test_functions_recurse_and_have_defaults():
    assert one(
        "def f(n, by=2) = 1 if n == 0 else by * f(n - 1, by=by)\nstart = -> [f(3), f(2, 5)]"
    ).target == [8, 25]


def test_recursion_keeps_spans_and_values():
    spec = genc.loads("""
        start = [3] n:between(0, 9)@digit -> n | "(" a:start "+" b:start ")" -> a + b
    """)
    for example in spec.sample(200):
        assert sum(int(example.text[s.start : s.end]) for s in example.spans) == example.target


def test_depth_is_limited_to_200_rules():
    rule = '\ndown(n) = if n > 0 down(n - 1) | else "end"'
    assert one("start = down(198)" + rule).text == "end"
    assert texts('start = down(199) | "short"' + rule, 20) == {"short"}


def test_seeds_follow_their_gaussians():
    spec = genc.loads("""
        seed size ~ normal(mean=10, sd=4)
        seed pair ~ normal(cov=[[1, 0.8], [0.8, 1]])
        start = -> [size, pair[0] * pair[1]]
    """)
    examples = spec.sample(4000, trace=True)
    sizes, products = zip(*(example.target for example in examples), strict=True)
    assert sum(sizes) / 4000 == pytest.approx(10, abs=0.2)
    assert sum((size - 10) ** 2 for size in sizes) / 4000 == pytest.approx(16, rel=0.1)
    assert sum(products) / 4000 == pytest.approx(0.8, abs=0.08)
    assert isinstance(seeds := examples[0].trace[0], Seeds) and seeds.values[0] == sizes[0]


def test_slopes_make_choices_go_together():
    assert texts("""
        seed style ~ normal(1)
        start = greeting thanks
        greeting by style = "hey" | "hello"
        thanks by style = "cheers" | "thanks"
        weights { greeting.choice.by = [[-1e6], [1e6]], thanks.choice.by = [[-1e6], [1e6]] }
    """) == {"hey cheers", "hello thanks"}


def test_which_choices_are_sites():
    program = genc.loads("""
        start = ("a" | "b") "c"? "d"{1,2} n:between(1, 3) between(1, n)
                pick([1, 2]) pick([n]) pinned
        fixed pinned = "e" | "f"
    """).program
    assert [(site.name, site.size, site.learnt) for site in program.sites] == [
        ("start.choice_a", 2, True),
        ("start.optional_c", 2, True),
        ("start.repeat_d", 2, True),
        ("start.between_1", 3, True),
        ("start.pick_1", 2, True),
        ("pinned.choice", 2, False),
    ]


def test_weights_that_make_the_size_infinite_are_told_apart():
    program = genc.loads('start = [2] "x" | pair\npair = start start').program
    assert program.is_finite(program.written)
    assert not program.is_finite(type(program.written)([1, 1], {}, []))


def test_files_imports_and_helpers(tmp_path):
    (tmp_path / "lex").mkdir()
    (tmp_path / "lex/cities.txt").write_bytes(b"\xef\xbb\xbfParis\r\n\r\n")
    (tmp_path / "lex/places.gen").write_text(
        'city = pick(lines("cities.txt"))\nconst n = 2\ndef twice(x) = 2 * x'
    )
    (tmp_path / "people.csv").write_text("name,he\nAnn,she\n")
    (tmp_path / "helpers.py").write_text(
        "def shout(text, end=''):\n    return text.upper() + end\n"
    )
    (tmp_path / "main.gen").write_text(
        'use "lex/places.gen" as lex\nuse python "helpers.py"\n'
        'start = who:pick(rows("people.csv")) lex.city\n'
        '  "{shout(who.he, end="!")} {lex.twice(lex.n)}"'
    )
    assert genc.load(tmp_path / "main.gen").sample(1)[0].text == "Ann Paris SHE! 4"


def test_real_and_values_see_only_train(tmp_path):
    spans = [{"start": 3, "end": 7, "label": "city"}]
    for split, city in {"train": "Rome", "dev": "Oslo", "test": "Bern"}.items():
        (tmp_path / f"{split}.jsonl").write_text(
            json.dumps({"text": f"to {city}", "target": "go", "spans": spans})
        )
    (tmp_path / "main.gen").write_text(
        'start = e:pick(real) pick(values("city")) -> [e.target, pieces(e)[1].label]\n'
        'task tag { train = "train.jsonl", dev = "dev.jsonl", test = "test.jsonl" }'
    )
    examples = genc.load(tmp_path / "main.gen").sample(30)
    assert {(e.text, *e.target) for e in examples} == {("to Rome Rome", "go", "city")}


def test_overrides():
    spec = genc.loads(
        'const n = 1\nconst m = n + 1\nstart = "{m}"\n'
        "sweep { n = [1, 2], train.real = [0, 1 / 2] }",
        set={"n": 5, "train.steps": 7, "model.kind": "gru"},
    )
    plan = spec.compiled.plan
    assert (spec.sample(1)[0].text, plan.train.steps, plan.model.kind) == ("6", 7, "gru")
    assert plan.sweep == {"train.real": ["0", "1 / 2"]}
    with pytest.raises(GencError, match="did you mean `steps`"):
        genc.loads('start = "a"', set={"train.stpes": 1})


def test_a_guard_protects_constant_arguments():
    assert texts('const n = 0\nstart = if n > 0 between(1, n) pick(range(n)) | else "none"') == {
        "none"
    }


def test_a_clitic_that_runs_into_the_next_item_is_no_whole_word():
    assert genc.loads('start = "a" ("n\'t" "n\'t")').sample()[0].text == "a n'tn't"
