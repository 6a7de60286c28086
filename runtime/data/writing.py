"""Writing a stream of examples, one block at a time, in constant memory."""

from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

from genc.compiler.example import Example, Traced
from genc.dsl.diagnostics import error
from genc.runtime.data.formats.conll import write_conll
from genc.runtime.data.formats.delimited import write_csv
from genc.runtime.data.formats.jsonl import write_chat, write_jsonl
from genc.runtime.data.formats.parquet import write_parquet
from genc.runtime.data.formats.rasa import write_rasa

FORMATS: dict[str, Callable[[Iterable[Sequence[Example]], BinaryIO], None]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "parquet": write_parquet,
    "conll": write_conll,
    "rasa": write_rasa,
    "chat": write_chat,
}


def write_examples(blocks: Iterable[Sequence[Example]], format: str, out: BinaryIO) -> None:
    try:
        FORMATS[format](map(untraced, blocks), out)
    except UnicodeEncodeError as problem:
        message = f"{problem.object[:80]!r} holds half of a surrogate pair, which is not text"
        raise error("unwritable", message, fix=r"write the whole character: \U0001F600") from None
    except TypeError as problem:
        if "ncoding objects of type" not in str(problem):
            raise
        fix = "make targets from strings, numbers, lists and records"
        raise error("unwritable", f"a target cannot be written: {problem}", fix=fix) from None


def untraced(block: Sequence[Example]) -> Sequence[Example]:
    """A block without its traces, which are no part of the data."""
    if block and isinstance(block[0], Traced):
        return [Example(example.text, example.target, example.spans) for example in block]
    return block
