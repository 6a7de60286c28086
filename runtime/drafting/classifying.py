"""The draft of a `classify` task."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from genc.compiler.example import Example
from genc.dsl.printing import quote
from genc.runtime.drafting import english
from genc.runtime.drafting.examples import Group, by_target, flat_spans, slot_values
from genc.runtime.drafting.labels import Templates, joined, rule_of, write_sentences
from genc.runtime.drafting.lexicons import MOST_LISTED, labelled
from genc.runtime.drafting.merging import Template, merge
from genc.runtime.drafting.sentences import Hole, tokenise
from genc.runtime.drafting.sheet import Section, Sheet, weighted


def draft_classify(sheet: Sheet, examples: Sequence[Example]) -> None:
    groups = by_target(examples)
    is_english = english.is_english([e.text for group in groups for e in group.examples])
    varied = "let e ~ pick(real)  noise(e) -> e.target"
    if not groups:
        sheet.rule(Section.START, "start", [varied])
        return
    sheet.rows(Section.START, "start", ["[1] written", "[1] noise(written)", "[1] varied"])
    sheet.rule(Section.START, "varied", [varied])
    ways = ["sentence"]
    if isinstance(groups[0].target, list):
        ways.append(joined("sentence", "sentence", is_english))
    if is_english:
        sheet.uses.append("use std.english as english")
    sheet.rows(Section.START, "written", ways)
    write_sentences(sheet, groups, partial(_templates, sheet))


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
