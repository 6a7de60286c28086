"""What a draft holds for each kind of task."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from genc.compiler.example import Example, Span
from genc.dsl.printing import literal, quote
from genc.runtime.drafting.copies import copies_in_strings, copies_in_tuples
from genc.runtime.drafting.copying import copying_sentences, string_target, tuples_target
from genc.runtime.drafting.english import is_english
from genc.runtime.drafting.lexicons import MOST_LISTED, Lexicons, labelled
from genc.runtime.drafting.merging import Template, merge, remix
from genc.runtime.drafting.sentences import Hole, Sentence, Tokens, tokenise
from genc.runtime.drafting.sheet import Section, Sheet, weighted
from genc.runtime.tasks.tag import has_label, trimmed_spans
from genc.runtime.tasks.task import label_text

MOST_TEMPLATES = 300
"""How many examples become templates. The others are still drawn from `real`."""
_FEWEST_FOR_A_LABEL = 10
_MOST_FILLERS = 100


@frozen
class _Label:
    """The examples of one target, and the rule that is made from them."""

    rule: str
    target: object
    examples: Sequence[Example]


def draft_tag(sheet: Sheet, examples: Sequence[Example]) -> None:
    lexicons = Lexicons(sheet, is_english([example.text for example in examples]))
    labels = _labels(sheet, examples)
    mixture = ["[2] written", "[4] fillers(written, other_words)", "[1] noise(written)"]
    sheet.rows(Section.START, "start", [*mixture, "[1] augmented"])
    if lexicons.is_english:
        sheet.uses.append("use std.english as english")
        polite = ["[3] english.opening x:sentence -> x", "[1] x:sentence english.closing -> x"]
        sheet.rows(Section.START, "written", ["[20] sentence", *polite])
    _choose_label(sheet, "sentence" if lexicons.is_english else "written", labels)
    for label in labels:
        sentences = [_slotted(e, lambda span: sheet.names.of(span.label)) for e in label.examples]
        templates = merge(sentences, Template.is_alike)
        if remixed := remix(sentences):
            templates[remixed] = len(sentences) / 2
        sheet.rows(Section.TEMPLATES, label.rule, weighted(templates))
    values = _values(examples)
    for slot in _values(example for label in labels for example in label.examples):
        lexicons.slot(sheet.names.of(slot), slot, values[slot])
    lexicons.finish()
    others = "english.common_words" if lexicons.is_english else literal(_context_words(examples))
    sheet.add(Section.MADE_UP, f"const other_words = {others}")


def draft_classify(sheet: Sheet, examples: Sequence[Example]) -> None:
    """Spans are the arguments of a relation, so their values stay with their label."""
    labels = _labels(sheet, examples)
    sheet.rows(Section.START, "start", ["[1] written", "[1] noise(written)", "[1] varied"])
    sheet.rule(Section.START, "varied", ["let e ~ pick(real)  noise(e) -> e.target"])
    _choose_label(sheet, "written", labels)
    for label in labels:
        _draft_class(sheet, label)


def draft_seq2seq(sheet: Sheet, examples: Sequence[Example]) -> None:
    """Any word may bear on the target, so real examples are only misspelt."""
    some = _spread(examples, MOST_TEMPLATES)
    sheet.rows(Section.START, "start", ["[4] written", "[1] varied"])
    varied = "let e ~ pick(real)  typos(e, keep=quoted(e)) -> e.target"
    sheet.rule(Section.START, "varied", [varied])
    _write(sheet, copying_sentences(sheet, some, copies_in_strings(some), string_target))


def draft_tuples(sheet: Sheet, examples: Sequence[Example]) -> None:
    some = _spread(examples, MOST_TEMPLATES)
    sheet.rows(Section.START, "start", ["[2] written", "[1] augmented"])
    _write(sheet, copying_sentences(sheet, some, copies_in_tuples(some), tuples_target))


DRAFTERS = {
    "seq2seq": draft_seq2seq,
    "classify": draft_classify,
    "tag": draft_tag,
    "tuples": draft_tuples,
}


def _draft_class(sheet: Sheet, label: _Label) -> None:
    def rule(slot: str) -> str:
        return sheet.names.of(f"{label.rule}_{slot}", kind=label.rule)

    sentences = [_slotted(e, lambda span: rule(span.label), True) for e in label.examples]
    sheet.rows(Section.TEMPLATES, label.rule, weighted(merge(sentences, Template.keeps_meaning)))
    for slot, values in _values(label.examples).items():
        counts = dict(Counter(map(quote, values)).most_common(MOST_LISTED))
        sheet.rule(Section.SLOTS, rule(slot), [labelled(weighted(counts), slot)])


def _write(sheet: Sheet, sentences: Iterable[Sentence]) -> None:
    by_ending = defaultdict(list)
    for sentence in sentences:
        by_ending[sentence.ending].append(sentence.tokens)
    templates = {
        f"{source} {ending}": size
        for ending, alike in by_ending.items()
        for source, size in merge(alike, Template.keeps_meaning).items()
    }
    sheet.rows(Section.TEMPLATES, "written", weighted(templates))


def _labels(sheet: Sheet, examples: Iterable[Example]) -> list[_Label]:
    groups = defaultdict(list)
    for example in examples:
        groups[label_text(example.target) if has_label(example) else ""].append(example)
    most = max(_FEWEST_FOR_A_LABEL, MOST_TEMPLATES // len(groups))
    return [
        _Label(
            sheet.names.of(name or "unlabelled", kind="label", role="text"),
            members[0].target if name else None,
            _spread(members, most),
        )
        for name, members in sorted(groups.items())
    ]


def _choose_label(sheet: Sheet, name: str, labels: Iterable[_Label]) -> None:
    sizes = {f"{label.rule} -> {literal(label.target)}": len(label.examples) for label in labels}
    sheet.rows(Section.START, name, weighted(sizes))


def _spread(examples: Sequence[Example], most: int) -> Sequence[Example]:
    """Files are often sorted, so these come from all over."""
    count = min(most, len(examples))
    return [examples[i * len(examples) // count] for i in range(count)]


def _spans(example: Example) -> list[Span]:
    """Those with text, in order, and none that starts inside another."""
    kept: list[Span] = []
    for span in sorted(trimmed_spans(example), key=lambda s: (s.start, -s.end, s.label)):
        if span.start < span.end and (not kept or kept[-1].end <= span.start):
            kept.append(span)
    return kept


def _slotted(example: Example, rule: Callable[[Span], str], is_needed: bool = False) -> Tokens:
    holes = [Hole(span.start, span.end, rule(span), is_needed) for span in _spans(example)]
    return tokenise(example.text, holes)


def _values(examples: Iterable[Example]) -> dict[str, list[str]]:
    values = defaultdict(list)
    for example in examples:
        for span in _spans(example):
            values[span.label].append(example.text[span.start : span.end])
    return dict(sorted(values.items()))


def _context_words(examples: Iterable[Example]) -> list[str]:
    tokens = (token for example in examples for token in _slotted(example, lambda span: "slot"))
    words = Counter(token.text for token in tokens if token.is_word and token.text.isalpha())
    return [word for word, _ in words.most_common(_MOST_FILLERS)] or [""]
