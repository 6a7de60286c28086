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
_DECISIVE = re.compile(r"no|not|never|without|.*n['’]t|.*[0-9].*|\s+", re.IGNORECASE)
_STOPS = frozenset(".!?。！？")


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

    def is_alike(self) -> bool:
        """Enough for tagging, where each span carries its own label wherever it goes."""
        return self.overlap >= _LEAST_SHARED and len(self.shared) > 1

    def keeps_meaning(self) -> bool:
        """Whether its mixtures are likely to mean what its sentences do."""
        if not self.is_alike() or self.overlap < _LEAST_SHARED_FOR_MEANING:
            return False
        varying = [token for gap in self._gaps() for token in set[Token]().union(*gap)]
        has_moved = len(set(varying)) < len(varying)
        is_story = any(token.text in _STOPS for tokens in self.sentences for token in tokens[:-1])
        is_decisive = any(token.is_needed or _DECISIVE.fullmatch(token.text) for token in varying)
        return not (has_moved or is_story or is_decisive)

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
                written += [*items(run), _group(options)]
                run = ()
            run += self.shared[index : index + 1]
        return " ".join([*written, *items(run)])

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
    for sentence in sorted(dict.fromkeys(sentences), key=len):
        grown = {i: template.adding(sentence) for i, template in enumerate(templates)}
        if overlaps := {i: template.overlap for i, template in grown.items() if is_sound(template)}:
            best = max(overlaps, key=overlaps.__getitem__)
            templates[best] = grown[best]
        else:
            templates.append(Template((sentence,), (range(len(sentence)),)))
    return {template.source: len(template.sentences) for template in templates}


def remix(sentences: Iterable[Tokens]) -> str | None:
    """A template of the words up to any sentence's first hole, then up to any later holes."""
    firsts, laters, lasts = [], [], []
    for tokens in sentences:
        if cuts := [place + 1 for place, token in enumerate(tokens) if not token.is_word]:
            first, *later = (tokens[start:end] for start, end in pairwise([0, *cuts]))
            firsts.append(first)
            laters += later
            lasts.append(tokens[cuts[-1] :])
    if len(firsts) < 2 or not laters:
        return None
    most = max(1, round(2 * len(laters) / len(firsts)))
    rows = [_group(firsts), f"{_group(laters)}{{0,{most}}}"]
    return "\n    ".join([*rows, _group(lasts)] if any(lasts) else rows)


def _group(options: Iterable[Tokens]) -> str:
    """One item that makes any of these."""
    counts = Counter(options)
    written = [items(option) for option in counts if option]
    is_single = len(written) == len(written[0]) == 1 and " & " not in written[0][0]
    either = " | ".join(map(" ".join, written))
    return (either if is_single else f"({either})") + "?" * (() in counts)
