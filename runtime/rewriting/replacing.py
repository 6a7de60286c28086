"""Replacing marked text, so that spans and numbers survive or the text stays as it was."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random

from attrs import frozen

from genc.compiler.example import Example, Span
from genc.compiler.grammar import Grammar
from genc.dsl.diagnostics import error
from genc.runtime.rewriting.marks import BLANK, PREFIX, is_mark, named_models
from genc.runtime.rewriting.suggesting import suggestions
from genc.runtime.text.numerals import numerals
from genc.runtime.text.words import split

_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|without|cannot)\b|n['’]t\b", re.IGNORECASE)
_LETTERS = "XYZWVUTSRQPNMLKJHGFEDCB"

Stretch = tuple[int, int]


def rewrite(examples: Sequence[Example], seed: int | str, grammar: Grammar) -> None:
    """Rewrites in place, and removes the marks. Each round takes every example's last mark, which
    has no other inside it."""
    folder, models = grammar.main.located_folder, named_models(grammar)
    while jobs := [job for n, example in enumerate(examples) if (job := _last_job(example, n))]:
        by_label = defaultdict(list)
        for job in jobs:
            by_label[job.mark.label].append(job)
        for label, group in by_label.items():
            action, _, name = label.removeprefix(PREFIX).partition(":")
            if action not in ("paraphrase", "fill") or (models is not None and name not in models):
                message = f"the span label `{label}` was not made by a rule of `std.neural`"
                raise error("reserved-label", message, fix=f"start no label with `{PREFIX}`")
            drafts = [_fill(job) if action == "fill" else _paraphrase(job) for job in group]
            found = suggestions(action, name, folder, [draft.prompt for draft in drafts])
            for job, draft in zip(group, drafts, strict=True):
                usable = [text for text in found[draft.prompt] if draft.allows(text)]
                rng = Random(f"{seed}/{job.number}/{job.index}")
                _apply(job, draft, rng.choice(usable) if usable else None)


@frozen
class _Job:
    example: Example
    number: int
    index: int
    """That of the mark, among the example's spans."""

    @property
    def mark(self) -> Span:
        return self.example.spans[self.index]

    @property
    def inner(self) -> list[Span]:
        return [span for span in self.example.spans[self.index + 1 :] if span.start < self.mark.end]


def _last_job(example: Example, number: int) -> _Job | None:
    indices = [index for index, span in enumerate(example.spans) if is_mark(span)]
    return _Job(example, number, indices[-1]) if indices else None


@frozen
class _Draft:
    prompt: str
    original: str
    """The marked text, with a stand-in for each stretch that must survive."""
    kept: dict[str, Stretch]

    def allows(self, text: str) -> bool:
        words, old_words = split(text).texts, split(self.original).texts
        return (
            _gist(text) not in ("", _gist(self.original))
            and all(words.count(stand_in) == 1 for stand_in in self.kept)
            and not set(words) & set(_LETTERS) - set(old_words)
            and sorted(numerals(split(text)).values())
            == sorted(numerals(split(self.original)).values())
            and bool(_NEGATION.search(text)) == bool(_NEGATION.search(self.original))
        )


def _gist(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


def _paraphrase(job: _Job) -> _Draft:
    """The model sees `fly to X at 17`, so one answer serves every city and every hour."""
    text, place, parts, kept = job.example.text, job.mark.start, [], {}
    taken = set(split(text[job.mark.start : job.mark.end]).texts)
    letters = (name for name in _letter_names() if name not in taken)
    numbers = map(str, count(17, 6))
    for start, end in _protected(job):
        stand_in = next(numbers if text[start:end].isdecimal() else letters)
        kept[stand_in] = start, end
        parts += [text[place:start], stand_in]
        place = end
    original = "".join([*parts, text[place : job.mark.end]])
    return _Draft(original, original, kept)


def _letter_names() -> Iterator[str]:
    return (letter * length for length in count(1) for letter in _LETTERS)


def _protected(job: _Job) -> Iterator[Stretch]:
    """The outermost spans within the mark, and the numbers between them."""
    digits = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,:/]\d+)*")
    text, place = job.example.text, job.mark.start
    for span in job.inner:
        if span.start >= place:
            yield from (found.span() for found in digits.finditer(text, place, span.start))
            yield span.start, span.end
            place = span.end
    yield from (found.span() for found in digits.finditer(text, place, job.mark.end))


def _fill(job: _Job) -> _Draft:
    """A single word has no room for a span, so a mark with one inside it is never rewritten."""
    text, mark = job.example.text, job.mark
    prompt = text[: mark.start] + BLANK + text[mark.end :]
    return _Draft(prompt, text[mark.start : mark.end], _paraphrase(job).kept)


def _apply(job: _Job, draft: _Draft, suggestion: str | None) -> None:
    example, mark, inner = job.example, job.mark, job.inner
    before, after = example.spans[: job.index], example.spans[job.index + 1 + len(inner) :]
    if suggestion is None:
        example.spans = (*before, *inner, *after)
        return
    text, inner = _restored(job, draft, suggestion)
    growth = len(text) - (mark.end - mark.start)
    around = (Span(s.start, s.end + growth * (s.end >= mark.end), s.label) for s in before)
    example.spans = (*around, *inner, *(_moved(span, growth) for span in after))
    example.text = example.text[: mark.start] + text + example.text[mark.end :]


def _restored(job: _Job, draft: _Draft, suggestion: str) -> tuple[str, list[Span]]:
    """The suggestion with the text behind each stand-in, and the spans that came with it."""
    words, text, spans = split(suggestion), "", []
    for gap, word in zip(words.gaps(), words.texts, strict=True):
        text += gap
        if word in draft.kept:
            start, end = draft.kept[word]
            shift = job.mark.start + len(text) - start
            spans += [_moved(span, shift) for span in job.inner if start <= span.start < end]
            word = job.example.text[start:end]
        text += word
    return text, spans


def _moved(span: Span, shift: int) -> Span:
    return Span(span.start + shift, span.end + shift, span.label)
