import pytest

from genc.dsl.diagnostics import GencError
from genc.dsl.source import Source
from genc.runtime.growing.editing import NewAlternative, NewDefinition, write_grown
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text, link_program, load_spec


def compiled(text):
    return compile_text(Source("a.gen", text))


def texts(spec):
    return {example.text for example in Sampler(link_program(spec)).draw(2000, 0)}


def test_additions_go_in_place_and_the_rest_stays():
    before = """# Top.
start = [0.2] a -> (1 + 1)  # Stays here.
      | [0.8] b -> (
  2
)
# About a.
a = "a"  # One line.
b = "b\""""
    c = NewDefinition('c = "c"', "harvested")
    additions = [
        NewAlternative("a", '"x"', "two\nlines"),
        NewAlternative("start", "c\n-> 3", "harvested"),
        NewAlternative("start", '[4] "d"', "harvested"),
        NewAlternative("b", '"y"'),
        c,
        c,
    ]
    after = write_grown(compiled(before), additions)
    assert (
        after
        == """# Top.
start = [0.2] a -> (1 + 1)  # Stays here.
      | [0.8] b -> (
  2
)
      # harvested
      | [0.5] c
      -> 3
      | [4] "d"
# About a.
a = "a"  # One line.
  # two
  # lines
  | "x"
b = "b"
  | "y"

# harvested
c = "c"
"""
    )
    assert texts(compiled(after)) == set("abcdxy")


def test_paths_stay_right_from_folder_to_folder(tmp_path):
    (tmp_path / "words.txt").write_text("a\n")
    (tmp_path / "more.gen").write_text('more = "b"')
    path = tmp_path / "a.gen"
    path.write_text('use "more.gen"\nstart = pick(lines("words.txt")) | more')
    for word, folder in ("c", tmp_path / "x/y"), ("d", tmp_path / "z"), ("e", tmp_path):
        folder.mkdir(parents=True, exist_ok=True)
        text = write_grown(load_spec(path), [NewAlternative("start", f'"{word}"')], folder)
        path = folder / "grown.gen"
        path.write_text(text)
        assert texts(load_spec(path)) == {letter for letter in "abcde" if letter <= word}
    assert "use folder" not in text


def test_a_rule_of_another_file_takes_no_alternatives():
    with pytest.raises(GencError, match="does not itself define a rule `noise`"):
        write_grown(compiled('use std.augment\nstart = "a"'), [NewAlternative("noise", "x")])
