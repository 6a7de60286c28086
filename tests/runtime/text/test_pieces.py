import subprocess
import sys

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from genc.compiler.example import Example
from genc.runtime.text.pieces import cut_passages
from genc.runtime.text.words import Passage, split

PIECES = ["?", "<", ">", "a", "b", "##b", "a-b"]


def tokenizer(template):
    made = Tokenizer(models.WordPiece({p: n for n, p in enumerate(PIECES)}, unk_token="?"))
    made.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    made.post_processor = processors.TemplateProcessing(
        template, special_tokens=[("<", 1), (">", 2)]
    )
    made.enable_truncation(3)
    made.enable_padding(length=9)
    return made


def passage(text, marked=()):
    return Passage(Example(text), split(text), marked)


def test_windows_places_depths_and_marks():
    passages = [passage("abb b a", ((range(1, 2), 5),)), passage("a-b"), passage("")]
    pieces = cut_passages(tokenizer("< $A >"), passages, 5)
    windows = [" ".join(PIECES[n] for n in window) for window in pieces.windows]
    assert windows == ["< a ##b ##b >", "< b a >", "< a-b >", "< >"]
    assert pieces.marks == [[0] * 5, [0, 5, 0, 0], [0] * 3, [0] * 2]
    assert pieces.places == [[1, 6, 7], [10, 10, 10], [12]]
    assert pieces.depths == [[0, 0, 0], [0, 1, 2], [0]]


@pytest.mark.parametrize("template", ["$A", "$A > <", "< $A >"])
def test_every_word_of_a_long_text_has_its_own_piece(template):
    text = "a b b " * 100
    pieces = cut_passages(tokenizer(template), [passage(""), passage(text)], 9)
    joined = [PIECES[n] for window in pieces.windows for n in window]
    assert [joined[place] for place in pieces.places[1]] == text.split()
    assert len(set(pieces.places[1])) == 300
    assert all(1 <= len(window) <= 9 for window in pieces.windows)


def test_it_needs_neither_torch_nor_transformers():
    code = "import sys, genc.runtime.text.pieces\n"
    code += "assert not {'torch', 'transformers'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
