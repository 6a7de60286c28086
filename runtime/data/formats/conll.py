"""CoNLL: a token and its tag on each line, and an empty line after each sentence.

Comments above a sentence, `# text = ...` and `# target = ...`, keep its spacing and its label.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice, pairwise
from typing import Any, BinaryIO, NamedTuple

from msgspec import DecodeError, json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.dsl.source import Source
from genc.runtime.data.bio import TAG, from_tags, to_tags
from genc.runtime.data.table import Row, Table, by_line
from genc.runtime.tasks.prediction import Prediction

_COMMENT = re.compile(r"# *(\w[\w-]*) *[=:] ?([^\t]*)")
_BARE = re.compile(r'[^\s"\[{](?:[^\t\r\n]*\S)?')
"""A string that a comment can hold as it is. Every other value is written as JSON."""
_NOT_KEY = re.compile(r"[^\w-]|^-")
_NUMBER = re.compile(r"[0-9]{1,18}")
_DOCUMENT = "-DOCSTART-"
_CHUNK_TAGS = {"B-NP", "I-NP"}
_LOOKAHEAD = 50


class _Sentence(NamedTuple):
    first_line: int
    comments: Row
    lines: dict[int, list[str]]


def read_conll(source: Source) -> Table:
    # The first sentences show the layout, so that the rest need not be held as cells.
    sentences = (
        each for numbers in _paragraphs(source) if (each := _sentence(source, numbers)).lines
    )
    sample = list(islice(sentences, _LOOKAHEAD))
    token = _token_column(sample)
    tag = _tag_column(sample) if token else -1
    rows = {}
    for first, comments, lines in chain(sample, sentences):
        for number, cells in lines.items():
            if not (len(cells) > max(token + 1, tag) and TAG.fullmatch(cells[tag])):
                fix = "write the token first and its tag last: `O`, `B-label` or `I-label`"
                at = source.whole_line(number)
                raise error("bad-conll", "this line does not end in a tag", at, fix)
        tokens, tags = ([cells[index] for cells in lines.values()] for index in (token, tag))
        example = from_tags(tokens, tags, text=str(comments.get("text", "")))
        rows[first] = comments | {"text": example.text, "spans": example.spans}
    return by_line(source, rows)


def is_conll(source: Source) -> bool:
    """Whether a file that could also hold a text on each line starts with tagged tokens."""
    lines = (line.strip() for line in source.lines[:_LOOKAHEAD])
    rows = [_cells(line) for line in lines if line and not line.startswith(("#", _DOCUMENT))]
    tagged = all(len(cells) > 1 and TAG.fullmatch(cells[-1]) for cells in rows)
    return tagged and any(cells[-1] == "O" for cells in rows)


def write_conll(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    for block in blocks:
        out.write("".join(line for example in block for line in _lines(example)).encode())


def _lines(example: Example) -> Iterator[str]:
    yield _comment("text", example.text)
    if example.target is not None:
        yield _comment("target", example.target)
    if isinstance(example, Prediction):
        extras = example.extras().items()
        yield from (_comment(_NOT_KEY.sub("_", key), v) for key, v in extras if v is not None)
    yield from (f"{token}\t{tag}\n" for token, tag in to_tags(example))
    yield "\n"


def _comment(key: str, value: object) -> str:
    bare = isinstance(value, str) and _BARE.fullmatch(value)
    return f"# {key} = {value if bare else json.encode(value).decode()}\n"


def _comment_value(text: str) -> Any:
    if not _BARE.fullmatch(text):
        with suppress(DecodeError, RecursionError):
            return json.decode(text)
    return text


def _paragraphs(source: Source) -> Iterator[list[int]]:
    numbers = range(1, len(source.lines) + 1)
    runs = groupby(numbers, key=lambda number: bool(source.lines[number - 1].strip()))
    return (list(run) for filled, run in runs if filled)


def _sentence(source: Source, numbers: list[int]) -> _Sentence:
    comments, lines = {}, {}
    for number in numbers:
        line = source.lines[number - 1].lstrip(" \t").rstrip()
        if not line.startswith("#"):
            if not line.startswith(_DOCUMENT):
                lines[number] = _cells(line)
        elif comment := _COMMENT.fullmatch(line):
            comments[comment[1]] = _comment_value(comment[2].strip())
        elif len(cells := _cells(line)) > 1 and TAG.fullmatch(cells[-1]):
            lines[number] = cells
    return _Sentence(numbers[0], comments, lines)


def _cells(line: str) -> list[str]:
    """Only tabs and plain spaces separate columns: a no-break space is part of its token."""
    if "\t" in line:
        return [cell.strip(" ") for cell in line.split("\t")]
    return [cell for cell in line.split(" ") if cell]


def _token_column(sentences: Sequence[_Sentence]) -> int:
    """The second, if the first counts the tokens of each sentence or of the file."""
    for sentence in sentences:
        rows = sentence.lines.values()
        if not all(len(cells) > 2 and _NUMBER.fullmatch(cells[0]) for cells in rows):
            return 0
        if any(int(after[0]) != int(before[0]) + 1 for before, after in pairwise(rows)):
            return 0
    return 1


def _tag_column(sentences: Sequence[_Sentence]) -> int:
    """In a numbered file, the first with entity tags: notes or nested entities may follow it."""
    rows = [cells for sentence in sentences for cells in sentence.lines.values()]
    for index in range(2, min(map(len, rows), default=0)):
        tags = {cells[index] for cells in rows}
        if all(map(TAG.fullmatch, tags)) and not tags & _CHUNK_TAGS:
            return index
    return -1
