"""Merges sentences that share words into templates, which also make every mixture of them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from attrs import frozen

from genc.runtime.drafting.sentences import Token, Tokens, items

_LEAST_SHARED = 0.3
"""Of the tokens of the longest sentence in a template."""
_LEAST_SHARED_FOR_MEANING = 0.4
_LONGEST_MERGED = 60
"""In tokens. Aligning takes quadratic time, and long texts do not mix well."""
_DECISIVE = re.compile(r"no|not|never|without|.*n['’]t|.*[0-9].*|\s.*", re.IGNORECASE)


@frozen
class Template:
    sentences: tuple[Tokens, ...]
    places: tuple[Sequence[int], ...]
    """For each sentence, where the tokens stand that all of them share."""

    @property
    def shared(self) -> Tokens:
        return tuple(self.sentences[0][place] for place in self.places[0])

    @property
    def overlap(self) -> float:
        return len(self.shared) / max(map(len, self.sentences))

    def keeps_slots(self) -> bool:
        """Enough for tagging: each slot comes after words that came before that same slot."""
        if self.overlap < _LEAST_SHARED or len(self.shared) < 2:
            return False
        return not any(token.slots or token.is_paired for token in self._varying())

    def keeps_meaning(self) -> bool:
        """Whether its mixtures are likely to mean what its sentences do."""
        if self.overlap < _LEAST_SHARED_FOR_MEANING or not self.keeps_slots():
            return False
        varying = self._varying()
        has_moved = len(set(varying)) < len(varying)
        is_story = any(token.is_stop for tokens in self.sentences for token in tokens[:-1])
        return not (has_moved or is_story or any(_DECISIVE.fullmatch(t.text) for t in varying))

    def may_take(self, sentence: Tokens) -> bool:
        """A quick test that spares most alignments."""
        if len(sentence) > _LONGEST_MERGED:
            return False
        shared = set(self.shared)
        return sum(token in shared for token in sentence) >= _LEAST_SHARED * len(sentence)

    def adding(self, sentence: Tokens) -> "Template":
        blocks = SequenceMatcher(None, self.shared, sentence, autojunk=False).get_matching_blocks()
        pairs = [(ours + i, theirs + i) for ours, theirs, size in blocks for i in range(size)]
        kept = ([places[ours] for ours, _ in pairs] for places in self.places)
        return Template((*self.sentences, sentence), (*kept, [theirs for _, theirs in pairs]))

    @property
    def source(self) -> str:
        written: list[str] = []
        run: Tokens = ()
        for index, options in enumerate(self._gaps()):
            if any(options):
                written += [*items(run), either(options)]
                run = ()
            run += self.shared[index : index + 1]
        return " ".join([*written, *items(run)])

    def _varying(self) -> list[Token]:
        return [token for gap in self._gaps() for token in set[Token]().union(*gap)]

    def _gaps(self) -> Iterable[Sequence[Tokens]]:
        """Before each shared token and after the last: what each sentence has there."""
        rows = (
            [tokens[left + 1 : right] for left, right in pairwise([-1, *places, len(tokens)])]
            for tokens, places in zip(self.sentences, self.places, strict=True)
        )
        return zip(*rows, strict=True)


def merge(sentences: Iterable[Tokens], is_sound: Callable[[Template], bool]) -> dict[str, float]:
    """Each template's source and size. A sentence joins the one that it shares most with."""
    templates: list[Template] = []
    counts = Counter(sentences)
    for sentence in sorted(counts, key=len):
        grown = {i: t.adding(sentence) for i, t in enumerate(templates) if t.may_take(sentence)}
        if overlaps := {i: template.overlap for i, template in grown.items() if is_sound(template)}:
            best = max(overlaps, key=overlaps.__getitem__)
            templates[best] = grown[best]
        else:
            templates.append(Template((sentence,), (range(len(sentence)),)))
    return {t.source: sum(counts[sentence] for sentence in t.sentences) for t in templates}


def either(options: Iterable[Tokens]) -> str:
    """One item that makes any of these."""
    counts = Counter(options)
    written = [items(option) for option in counts if option]
    is_single = len(written) == len(written[0]) == 1 and " & " not in written[0][0]
    source = " | ".join(map(" ".join, written))
    return (source if is_single else f"({source})") + "?" * (() in counts)
