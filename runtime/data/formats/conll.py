"""CoNLL: a token and its tag on each line, and an empty line after each sentence.

Comments above a sentence, `# text = ...` and `# target = ...`, keep its spacing and its label.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, BinaryIO

from msgspec import DecodeError, json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.dsl.source import Source
from genc.runtime.data.bio import TAG, from_tags, to_tags
from genc.runtime.data.table import Row, Table, by_line

_COMMENT = re.compile(r"# *(\w[\w-]*) *[=:] ?([^\t]*)")
_BARE = re.compile(r'[^\s"\[{](?:[^\t\r\n]*\S)?')
"""A string that a comment can hold as it is. Every other value is written as JSON."""


def read_conll(source: Source) -> Table:
    rows = {numbers[0]: _sentence(source, numbers) for numbers in _paragraphs(source)}
    return by_line(source, {line: row for line, row in rows.items() if row["text"]})


def write_conll(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    for block in blocks:
        out.write("".join(line for example in block for line in _lines(example)).encode())


def _lines(example: Example) -> Iterator[str]:
    yield _comment("text", example.text)
    if example.target is not None:
        yield _comment("target", example.target)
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


def _sentence(source: Source, numbers: list[int]) -> Row:
    row: Row = {}
    tokens, tags = [], []
    for number in numbers:
        line = source.lines[number - 1].strip()
        columns = [column.strip() for column in line.split("\t" if "\t" in line else None)]
        if comment := _COMMENT.fullmatch(line):
            row[comment[1]] = _comment_value(comment[2].strip())
        elif len(columns) > 1 and TAG.fullmatch(columns[-1]):
            tokens.append(columns[0])
            tags.append(columns[-1])
        elif not line.startswith(("#", "-DOCSTART-")):
            fix = "write the token first and its tag last: `O`, `B-label` or `I-label`"
            raise error(
                "bad-conll", "this line does not end in a tag", source.whole_line(number), fix
            )
    if tokens == ["-DOCSTART-"]:
        return {"text": ""}
    example = from_tags(tokens, tags, text=str(row.get("text", "")))
    return row | {"text": example.text, "spans": example.spans}
