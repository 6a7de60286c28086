"""The draft of a `classify` task."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from genc.compiler.example import Example
from genc.dsl.printing import quote
from genc.runtime.drafting import english
from genc.runtime.drafting.examples import Group, by_target, flat_spans, slot_values
from genc.runtime.drafting.labels import (
    Templates,
    rule_of,
    ways_to_join,
    write_names,
    write_sentences,
)
from genc.runtime.drafting.lexicons import MOST_LISTED, labelled
from genc.runtime.drafting.merging import Template, merge
from genc.runtime.drafting.sentences import Hole, tokenise
from genc.runtime.drafting.sheet import Section, Sheet, weighted


def draft_classify(sheet: Sheet, examples: Sequence[Example]) -> None:
    """Dropped words change what a text means to a sentence encoder, so noise is only typos."""
    groups = by_target(examples)
    is_english = bool(groups) and english.is_english([e.text for g in groups for e in g.examples])
    varied = ["[1] let e ~ pick(short_real)  typos(e, rate=0.05) -> e.target"]
    if is_english:
        sheet.uses.append("use std.english as english")
        varied.insert(0, "[3] let e ~ pick(short_real)  reword(e, english.synonyms) -> e.target")
    sheet.rows(Section.START, "start", ["[4] written", "[1] varied"] if groups else ["varied"])
    sheet.rows(Section.START, "varied", varied)
    if groups:
        sheet.rows(Section.START, "written", _ways_to_write(sheet, groups, is_english))
        write_sentences(sheet, groups, partial(_templates, sheet))


def _ways_to_write(sheet: Sheet, groups: Sequence[Group], is_english: bool) -> list[str]:
    if any(example.spans for group in groups for example in group.examples):
        return ["sentence"]  # A label is then about the spans of one text.
    if isinstance(groups[0].target, list):
        return ways_to_join(sheet, groups, is_english)
    return ["[9] sentence", "[1] named"] if write_names(sheet, groups) else ["sentence"]


def _templates(sheet: Sheet, group: Group) -> Templates:
    """Spans are the arguments of a relation, so their values stay with their label."""
    stem, rules = rule_of(sheet, group), {}
    for slot, values in slot_values(group.examples).items():
        rules[slot] = sheet.names.of(f"{stem}_{slot}", kind=stem)
        counts = dict(Counter(map(quote, values)).most_common(MOST_LISTED))
        sheet.rule(Section.SLOTS, rules[slot], [labelled(weighted(counts), slot)])
    sentences = [
        tokenise(e.text, [Hole(s.start, s.end, rules[s.label], s.label) for s in flat_spans(e)])
        for e in group.examples
    ]
    return merge(sentences, Template.keeps_meaning)
