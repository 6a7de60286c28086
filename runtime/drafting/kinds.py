"""What a draft holds for each kind of task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from genc.compiler.example import Example
from genc.runtime.drafting.classifying import draft_classify
from genc.runtime.drafting.copies import copies_in_strings, copies_in_tuples
from genc.runtime.drafting.copying import copying_sentences, string_target, tuples_target
from genc.runtime.drafting.examples import MOST_TEMPLATES, is_short, spread
from genc.runtime.drafting.merging import Template, merge
from genc.runtime.drafting.sentences import Sentence
from genc.runtime.drafting.sheet import Section, Sheet, weighted
from genc.runtime.drafting.tagging import draft_tag


def draft_seq2seq(sheet: Sheet, examples: Sequence[Example]) -> None:
    """Any word may bear on the target, so real examples are only misspelt."""
    some = _quotable(examples)
    sheet.rows(Section.START, "start", ["[4] written", "[1] varied"] if some else ["varied"])
    varied = "let e ~ pick(short_real)  typos(e, keep=quoted(e)) -> e.target"
    sheet.rule(Section.START, "varied", [varied])
    _write(sheet, copying_sentences(sheet, some, copies_in_strings(some), string_target))


def draft_tuples(sheet: Sheet, examples: Sequence[Example]) -> None:
    some = _quotable(examples)
    sheet.rows(Section.START, "start", ["[2] written", "[1] augmented"] if some else ["augmented"])
    _write(sheet, copying_sentences(sheet, some, copies_in_tuples(some), tuples_target))


DRAFTERS = {
    "seq2seq": draft_seq2seq,
    "classify": draft_classify,
    "tag": draft_tag,
    "tuples": draft_tuples,
}


def _quotable(examples: Sequence[Example]) -> Sequence[Example]:
    short = [e for e in examples if is_short(e.text) and is_short(str(e.target))]
    return spread(short, MOST_TEMPLATES)


def _write(sheet: Sheet, sentences: Iterable[Sentence]) -> None:
    by_ending = defaultdict(list)
    for sentence in sentences:
        by_ending[sentence.ending].append(sentence.tokens)
    templates = {
        f"{source} {ending}": size
        for ending, alike in by_ending.items()
        for source, size in merge(alike, Template.keeps_meaning).items()
    }
    if templates:
        sheet.rows(Section.TEMPLATES, "written", weighted(templates))
