"""The words and labels that a grammar has, as far as its source and a sample show."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from genc.compiler import ir
from genc.compiler.program import Program
from genc.dsl.graphs import reachable
from genc.dsl.spacing import WORD
from genc.runtime.inference.parser import Parser
from genc.runtime.inference.statistics import Survey

_BARE = re.compile(r"\w+(?:['’]\w+)*")


def known_words(parser: Parser, survey: Survey) -> set[str]:
    return set(count_words([*survey.texts, *_written(parser.program), *parser.strings()]))


def known_labels(survey: Survey) -> set[str]:
    return {*survey.labels.targets, *survey.labels.spans, *_labels(survey.program)}


def count_words(texts: Iterable[str]) -> Counter[str]:
    """In lower case, and without punctuation."""
    spaced: Counter[str] = Counter()
    for text in texts:
        spaced.update(text.lower().split())
    words: Counter[str] = Counter()
    for chunk, count in spaced.items():
        for word in _BARE.findall(" ".join(WORD.findall(chunk))):
            words[word] += count
    return words


def _parts(program: Program) -> Iterator[ir.Part]:
    for symbol in reachable([program.start], program.grammar.callees):
        yield from ir.walk(program.grammar.rules[symbol].body)


def _written(program: Program) -> Iterator[str]:
    """Words that a sample may be too small to show, and that may stand where no parser reads."""
    for site in program.elements:
        yield from site.options
    parts = list(_parts(program))
    values = [part.value for part in parts if isinstance(part, ir.Sequence) and part.value]
    unspoken = {part for value in values for part in ir.walk(value)}
    yield from (part.text for part in parts if isinstance(part, ir.Text) and part not in unspoken)


def _labels(program: Program) -> Iterator[str]:
    """Labels that a sample may be too small to show."""
    for part in _parts(program):
        match part:
            case ir.Labelled(label=str(label)) | ir.Sequence(value=ir.Text(label)):
                yield label
