"""Text with its spans, put together while sampling."""

from collections.abc import Iterable, Sequence

from genc.compiler.example import Span
from genc.dsl.spacing import ends_tight, gap, starts_tight

Spans = tuple[Span, ...]
Wording = tuple[str, Spans]


def join_spanned(items: Iterable[Wording]) -> Wording:
    parts, last, length = [], "", 0
    spans: list[Span] = []
    for text, own_spans in items:
        if text:
            parts.append(gap(last, text) + text)
            last, length = text, length + len(parts[-1])
            if own_spans:
                spans += shift(own_spans, length - len(text))
    return "".join(parts), tuple(spans)


def fill(parts: Sequence[str | Wording]) -> Wording:
    """A template from its own text and its holes. A space next to an empty hole may go."""
    text, after_empty, spare_space = "", False, False
    spans: list[Span] = []
    for part in parts:
        if isinstance(part, str):
            if after_empty and spare_space and starts_tight(part):
                text = text[:-1]
            elif after_empty and (not text or ends_tight(text)):
                part = part.removeprefix(" ")
            text += part
            after_empty, spare_space = False, part.endswith(" ")
        elif part[0]:
            spans += shift(part[1], len(text))
            text += part[0]
            after_empty = spare_space = False
        else:
            after_empty = True
    return text[:-1] if after_empty and spare_space else text, tuple(spans)


def shift(spans: Spans, offset: int) -> Spans:
    if not (spans and offset):
        return spans
    if len(spans) == 1:
        span = spans[0]
        return (Span(span.start + offset, span.end + offset, span.label),)
    return tuple([Span(span.start + offset, span.end + offset, span.label) for span in spans])
