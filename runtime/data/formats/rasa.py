"""Rasa's YAML training data, in which the target is the intent and spans are entities."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from msgspec import json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.runtime.data.bio import stretches
from genc.runtime.data.formats.jsonl import as_text

# Rasa has no escapes: it takes brackets like these for an entity, and YAML refuses control codes.
_UNWRITABLE = re.compile(r"\[[^\]]+\][({\[]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


def write_rasa(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    """Groups each block by intent. Rasa merges the entries of an intent that is listed again."""
    out.write(b'version: "3.1"\nnlu:\n')
    for block in blocks:
        by_intent = defaultdict(list)
        for example in block:
            by_intent[as_text(example.target)].append(f"    - {_annotated(example)}\n")
        for intent, lines in by_intent.items():
            out.write(b"- intent: %b\n  examples: |\n" % json.encode(intent))
            out.write("".join(lines).encode())


def _annotated(example: Example) -> str:
    parts = list(stretches(example))
    brackets = example.spans and any("[" in text or "]" in text for text, _ in parts)
    if brackets or _UNWRITABLE.search(example.text):
        message = f"Rasa's format cannot hold the brackets or control codes in {example.text!r}"
        raise error("unwritable", message, fix="use another format, such as jsonl")
    marked = "".join(text if label is None else _entity(text, label) for text, label in parts)
    return " ".join(marked.split())


def _entity(text: str, label: str) -> str:
    if re.fullmatch(r"[\w.-]+", label):
        return f"[{text}]({label})"
    return f"[{text}]{json.encode({'entity': label}).decode()}"
