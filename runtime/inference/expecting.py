"""For a text that does not parse: how far the grammar follows it, and what could come next."""

from collections.abc import Iterable, Iterator

from attrs import frozen

from genc.dsl.printing import quote
from genc.runtime.inference.chart import Chart
from genc.runtime.inference.intervals import SeedText
from genc.runtime.inference.parts import Integers, Part, Words

MOST_EXPECTED = 8


@frozen
class Stuck:
    position: int
    expected: tuple[str, ...]
    """The first few, in words; strings are quoted."""
    others: int = 0
    """How many more could come."""

    def __str__(self) -> str:
        listed = [*self.expected, *[f"{self.others:,} others"] * bool(self.others)] or ["nothing"]
        return " or ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))


def find_stuck(root: Part, text: str) -> Stuck:
    chart = Chart(root, text, initials=None)
    literal = {*chart.missed, *_lexicon_entries(chart)}
    wanted = [(*_shared_words(words, text, start), True) for words, start in literal]
    wanted += [(node.end, "the end of the text", False) for node in chart.prefixes]
    wanted += [
        (start, f"a whole number from {part.low} to {part.high}", False)
        for part, start in chart.attempts
        if isinstance(part, Integers)
    ]
    wanted += [
        (start, f"a text computed from a seed, such as {quote(part.typical)}", False)
        for part, start in chart.attempts
        if isinstance(part, SeedText)
    ]
    wanted = [(at + text.startswith(" ", at), words, is_text) for at, words, is_text in wanted]
    position = max((at for at, words, _ in wanted if words), default=0)
    if misspaced := [start for start, end in chart.misspaced if end >= position and start < end]:
        start = max(misspaced)
        return Stuck(start, ("no space" if text[start] == " " else "a space",))
    there = sorted({(is_text, words) for at, words, is_text in wanted if at == position and words})
    shown = (quote(words) if is_text else words for is_text, words in there[:MOST_EXPECTED])
    return Stuck(position, tuple(shown), len(there[MOST_EXPECTED:]))


def _lexicon_entries(chart: Chart) -> Iterator[tuple[str, int]]:
    """Of a lexicon tried before the last position, only entries with the right first word count."""
    tried = [(part, start) for part, start in chart.attempts if isinstance(part, Words)]
    last = max((start for _, start in tried), default=0)
    for part, start in tried:
        entries: Iterable[str] = part.ways
        if start < last:
            first_word = chart.text[start:].partition(" ")[0] + " "
            entries = (entry for entry in entries if entry.startswith(first_word))
        yield from ((e, start) for e in entries if not chart.text.startswith(e, start))


def _shared_words(words: str, text: str, start: int) -> tuple[int, str]:
    """The position after the whole words that match, and the words that remain."""
    ahead = text[start : start + len(words)] + " "
    shared = words.rfind(" ") + 1
    while not ahead.startswith(words[:shared]):
        shared = words.rfind(" ", 0, shared - 1) + 1
    return min(start + shared, len(text)), words[shared:].strip()
