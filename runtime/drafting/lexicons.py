"""Turns a slot's values into a rule that also makes values like them.

A slot whose values were mostly seen once will mostly meet new ones (Good and Turing's estimate),
so its rule makes up values too.
"""

import re
from collections import Counter
from collections.abc import Sequence

from attrs import define, field

from genc.dsl.printing import quote
from genc.dsl.spacing import WORD
from genc.runtime.drafting import english
from genc.runtime.drafting.sentences import Hole, items, tokenise
from genc.runtime.drafting.sheet import Section, Sheet, weighted

MOST_LISTED = 40
_MOST_WORDS = 100
_NEW_PER_SEEN = 2
_SHORTEST_SPLICED = 4


@define
class Lexicons:
    sheet: Sheet
    is_english: bool
    _open_words: Counter[str] = field(factory=Counter)

    def slot(self, name: str, label: str, values: Sequence[str]) -> None:
        """A rule for all the values of a label."""
        counts = Counter(values)
        options: dict[str, float] = {quote(value): n for value, n in counts.most_common()}
        if len(counts) > MOST_LISTED:
            options = {f"pick(values({quote(label)}))": len(values)}
        alike = {value: self._like(value) for value, _ in counts.most_common(MOST_LISTED)}
        for value, source in alike.items():
            if source:
                options[source] = options.get(source, 0) + _NEW_PER_SEEN * counts[value]
        new = [value for value, n in counts.items() if n == 1 and not alike.get(value)]
        if 2 * len(new) >= len(values):
            # Cubed, as a few values that all differ may yet belong to a small closed set.
            novelty = (len(new) / (len(values) + 1)) ** 3
            options[self._made_up(new)] = round(_NEW_PER_SEEN * len(new) * novelty, 1)
        self.sheet.rule(Section.SLOTS, name, [labelled(weighted(options), label)])

    def finish(self) -> None:
        """Writes the rule that makes up words, if a slot has asked for it."""
        if not (words := dict(self._open_words.most_common(_MOST_WORDS))):
            return
        long = [word for word in words if len(word) >= _SHORTEST_SPLICED]
        is_spliced = bool(long) and not self.is_english
        others = ["[3] english.pseudoword", "[0.5] english.particle"] * self.is_english
        spliced = ["[2] word_start & word_end"] * is_spliced
        self.sheet.rule(Section.MADE_UP, "made_up", ["seen_word", *others, *spliced])
        self.sheet.rule(Section.MADE_UP, "seen_word", map(quote, words))
        if is_spliced:
            starts = dict.fromkeys(word[: len(word) // 2] for word in long)
            ends = dict.fromkeys(word[len(word) // 2 :] for word in long)
            self.sheet.rule(Section.MADE_UP, "word_start", map(quote, starts))
            self.sheet.rule(Section.MADE_UP, "word_end", map(quote, ends))

    def _made_up(self, values: Sequence[str]) -> str:
        words = [WORD.findall(value) for value in values]
        self._open_words.update(word for value in words for word in value)
        sizes = sorted(map(len, words))
        least, most = max(1, sizes[0] - 1), sizes[len(sizes) * 9 // 10]
        most += most > 1
        is_titled = self.is_english and 2 * sum(v[0].isupper() for v in values) > len(values)
        word = "english.titled(made_up)" if is_titled else "made_up"
        return f"{word}{{{least},{most}}}" if least < most else word

    def _like(self, value: str) -> str | None:
        """Source for values of the same form, if this is a known kind or has one in it."""
        if self.is_english and (whole := english.rule_for(value, english.KINDS)):
            return whole
        words = ((word, self._like_word(word[0])) for word in re.finditer(r"\w+", value))
        holes = [Hole(*word.span(), source) for word, source in words if source]
        is_telling = 4 * sum(hole.end - hole.start for hole in holes) >= len(value)
        return " ".join(items(tokenise(value, holes))) if is_telling else None

    def _like_word(self, word: str) -> str | None:
        if self.is_english and (known := english.rule_for(word, english.PIECES)):
            return known
        if re.fullmatch(r"[0-9]{1,9}", word):
            return f"between({10 ** (len(word) - 1)}, {10 ** len(word) - 1})"
        return None


def labelled(alternatives: Sequence[str], label: str) -> str:
    mark = label if re.fullmatch(r"\w+(\.\w+)*", label) else quote(label)
    is_plain = len(alternatives) == 1 and alternatives[0].startswith('"')
    return f"{alternatives[0]}@{mark}" if is_plain else f"({' | '.join(alternatives)})@{mark}"
