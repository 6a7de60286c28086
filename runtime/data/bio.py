"""Spans as one tag per token, and back."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from genc.compiler.example import Example, Span
from genc.dsl.diagnostics import error

TAG = re.compile(r"O|([BIESLU])[-_](.+)", re.IGNORECASE)
"""Covers IOB1, IOB2, BIOES and BILOU."""

_TOKEN = re.compile(r"""[^\s.,;:!?()\[\]"]+(?:[.,:]\d+)*|\S""")


def from_tags(
    tokens: Sequence[str], tags: Sequence[str], target: object = None, text: str | None = None
) -> Example:
    """An example from tags that match `TAG`. `text` is used if it holds exactly these tokens."""
    if text is None or "".join(text.split()) != "".join(tokens):
        text = " ".join(tokens)
    return Example(text, target, spans_of_tags(text, tokens, tags))


def spans_of_tags(text: str, tokens: Sequence[str], tags: Sequence[str]) -> tuple[Span, ...]:
    """Raises `ValueError` if the text does not hold the tokens in their order."""
    spans: list[Span] = []
    end, unfinished = 0, None
    for token, tag in zip(tokens, tags, strict=True):
        start = text.index(token, end)
        end = start + len(token)
        role, label = tag[0].upper(), tag[2:]
        if role in "IEL" and label == unfinished:
            start = spans.pop().start
        if label:
            spans.append(Span(start, end, label))
        unfinished = label if role in "BI" else None
    return tuple(spans)


def to_tags(example: Example) -> Iterator[tuple[str, str]]:
    """Each token with its IOB2 tag. A span that ends inside a word cuts the word."""
    for text, label in stretches(example):
        for index, token in enumerate(_TOKEN.findall(text)):
            yield token, "O" if label is None else f"{'I' if index else 'B'}-{label}"


def stretches(example: Example) -> Iterator[tuple[str, str | None]]:
    """The text, cut into its spans with their labels and what lies between them."""
    if pair := overlap(example.spans):
        message = f"the spans `{pair[0].label}` and `{pair[1].label}` overlap in {example.text!r}"
        raise error("unwritable", message, fix="use a format that can hold that, such as jsonl")
    done = 0
    for span in example.spans:
        yield example.text[done : span.start], None
        yield example.text[span.start : span.end], span.label
        done = span.end
    yield example.text[done:], None


def overlap(spans: Sequence[Span]) -> tuple[Span, Span] | None:
    """The first two spans that share a character, among spans in order of their start."""
    return next(((a, b) for a, b in pairwise(spans) if b.start < a.end), None)
