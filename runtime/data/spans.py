"""Spans as annotation tools write them, checked against their text."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any
from unicodedata import normalize

from genc.compiler.example import Span
from genc.runtime.data.bio import TAG, spans_of_tags
from genc.runtime.data.table import BadRow
from genc.runtime.tasks.labels import list_in
from genc.runtime.tasks.tag import trimmed
from genc.runtime.tasks.task import is_label, label_text

_Written = tuple[Span, Any]
"""A span, and the text that its record says it marks."""

_STARTS = ("start", "start_offset", "startOffset", "start_char", "begin")
_ENDS = ("end", "end_offset", "endOffset", "end_char", "exclusive_end")
_LABELS = ("label", "labels", "entity", "slot", "entity_group", "type")
_WORD = re.compile(r"[^ \t]+")

_FORM = 'write spans as [{"start": 11, "end": 16, "label": "city"}]'
_OFFSETS = "count characters from 0, and leave the end out"


def read_spans(value: Any, text: str, tokens: Any = None) -> tuple[Span, ...]:
    """From offsets in any of their forms, or from a tag for each token."""
    if isinstance(value, str):
        value = _cell(value)
    if not value:
        return ()
    if isinstance(value, tuple):  # A reader made them, from tags.
        return tuple(span for each in value if (span := trimmed(each, text)).start < span.end)
    if plain := _plain(value, text):
        return plain
    if isinstance(value, list) and is_label(value[0]):
        spans = _from_tags(value, text, _cell(tokens) if isinstance(tokens, str) else tokens)
    else:
        spans = _checked(list(_written(value)), text)
    kept = [span for each in spans if (span := trimmed(each, text)).start < span.end]
    if len(kept) > 1:
        kept = sorted(dict.fromkeys(kept), key=lambda span: (span.start, -span.end))
    return tuple(kept)


def looks_like_spans(value: Any) -> bool:
    """Of a list, only the first item is looked at: a mistake further on deserves its error."""
    value = _cell(value) if isinstance(value, str) else value
    try:
        return bool(list(_written(value[:1] if isinstance(value, list) else value)))
    except BadRow:
        return False


def has_tags(value: Any, outside: bool = False) -> bool:
    """With `outside`, one of the tags must be `O`."""
    tags = _cell(value) if isinstance(value, str) else value
    if not isinstance(tags, list) or (outside and "O" not in tags):
        return False
    return all(isinstance(tag, str) and TAG.fullmatch(tag) for tag in tags)


def _plain(items: Any, text: str) -> tuple[Span, ...]:
    """Spans in genc's own form that need no change, as most are. Otherwise nothing."""
    spans, done = [], 0
    try:
        for item in items:
            start, end, label = item["start"], item["end"], item["label"]
            sound = len(item) == 3 and label and type(label) is str and done <= start < end
            if not sound or text[start].isspace() or text[end - 1].isspace():
                return ()
            spans.append(Span(start, end, label))
            done = end
    except (TypeError, LookupError):
        return ()
    return tuple(spans)


def _cell(cell: str) -> Any:
    """A cell holds a list in brackets, or items with spaces between them."""
    listed = list_in(cell.strip())
    return listed.split() if isinstance(listed, str) else listed


def _from_tags(tags: Sequence[Any], text: str, tokens: Any) -> Sequence[Span]:
    if not isinstance(tokens, list):
        if not has_tags(tags):
            raise _malformed(tags)
        # A no-break space may be part of a token.
        tokens = words if len(words := _WORD.findall(text)) == len(tags) else text.split()
    if not all(isinstance(tag, str) for tag in tags):
        fix = "write their names, such as `B-city`; `Dataset.to_parquet` keeps a ClassLabel's"
        raise BadRow("bad-span", "the spans' tags are numbers that the file does not name", fix)
    if len(tokens) != len(tags):
        message = f"there are {len(tokens)} tokens, but {len(tags)} tags"
        raise BadRow("bad-span", message, "give each token one tag")
    try:
        return spans_of_tags(text, tokens, [t if TAG.fullmatch(t) else f"I-{t}" for t in tags])
    except (ValueError, TypeError):
        fix = "name the tokens' column as the task's `input`"
        raise BadRow("bad-span", "the tokens are not those of the text", fix) from None


def _written(value: Any) -> Iterator[_Written]:
    """From a list of spans, or from a record that has a span or a list of them for each label."""
    if isinstance(value, list):
        for item in value:
            yield from _item(item, None)
    elif isinstance(value, dict):
        for label, inner in value.items():
            for item in inner if isinstance(inner, list) else [inner] if inner else []:
                yield from _item(item, label)
    else:
        raise _malformed(value)


def _item(item: Any, label: Any) -> list[_Written]:
    marked = None
    match item:
        case dict():
            offsets = _offsets(item)
            label, marked = _first(item, _LABELS, label), item.get("text")
        case [first, last, label] | [first, last, label, str()]:
            offsets = first, last
        case [first, last]:
            offsets = first, last
        case _:
            raise _malformed(item)
    start, end = map(_whole, offsets)
    labels = label if isinstance(label, list) and label else [label]
    if start is None or end is None or not all(map(is_label, labels)):
        raise _malformed(item)
    return [(Span(start, end, label_text(each)), marked) for each in labels]


def _offsets(record: dict[str, Any]) -> tuple[Any, Any]:
    for part in record, *(inner for inner in record.values() if isinstance(inner, dict)):
        if "endIndex" in part:  # Protocol buffers leave out a zero.
            return part.get("startIndex") or 0, part["endIndex"]
        if (end := _first(part, _ENDS)) is not None:
            return _first(part, _STARTS), end
        match _first(part, ("span", "offsets")):
            case [start, end]:
                return start, end
    return None, None


def _first(record: dict[str, Any], keys: Sequence[str], default: Any = None) -> Any:
    return next((record[key] for key in keys if key in record), default)


def _whole(value: Any) -> int | None:
    if type(value) is int:
        return value
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def _malformed(item: Any) -> BadRow:
    message = f"the spans are malformed: {item!r:.80} lacks a start, an end or a label"
    return BadRow("bad-span", message, _FORM)


def _checked(written: Sequence[_Written], text: str) -> list[Span]:
    """Offsets count UTF-16 units, as in a browser, if only then each span marks its own text."""
    if problem := _misplaced(written, text):
        written = _from_utf16(written, text)
        if not written or _misplaced(written, text):
            raise BadRow("bad-span", problem, _OFFSETS)
    return [span for span, _ in written]


def _misplaced(written: Sequence[_Written], text: str) -> str | None:
    for span, marked in written:
        if not 0 <= span.start < span.end <= len(text):
            return f"{_place(span)}, in a text of {len(text)} characters"
        if isinstance(marked, str):
            found = text[span.start : span.end]
            if found != marked and _bare(found) != _bare(marked):
                return f"{_place(span)}, which is {found!r:.60}, but its `text` is {marked!r:.60}"
    return None


def _place(span: Span) -> str:
    return f"the span `{span.label}` runs from {span.start} to {span.end}"


def _bare(text: str) -> str:
    """Label Studio writes a line break in a span's text as a backslash and an `n`."""
    return "".join(normalize("NFC", text).replace("\\n", "").casefold().split())


def _from_utf16(written: Sequence[_Written], text: str) -> list[_Written]:
    """Nothing, unless every span has a text to check the result against."""
    units = accumulate((1 + (character > "\uffff") for character in text), initial=0)
    at = {unit: index for index, unit in enumerate(units)}
    if not all(isinstance(marked, str) and s.start in at and s.end in at for s, marked in written):
        return []
    return [(Span(at[span.start], at[span.end], span.label), marked) for span, marked in written]
