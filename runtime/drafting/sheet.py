"""A spec being written: its sections, and the names that it has given out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum

from attrs import define, field

from genc.dsl.importers.draft import Names

_OWN = """written varied made_up seen_word word_start word_end other_words sentence aside no_slots
    telling_words named both reword substitute unique a b word
    augmented noise fillers typos quoted english real short_real values between words n e x"""
"""The names that a draft defines or calls, whatever its data."""


class Section(Enum):
    START = "The mixture to train on. Tuning moves these weights, and all others."
    TEMPLATES = "The examples, merged where they share words. Add other ways to say the same."
    NAMES = "Each label's name, as one more way to say it."
    PHRASES = "Slots with the words that lead up to them, which may follow in any order."
    SLOTS = "The values of each slot. Adding real ones is the quickest way to a better model."
    COPIES = "What the target copies from the text."
    MADE_UP = "Words that no example has, so that the model learns to find a slot by its context."


def _names() -> Names:
    names = Names()
    for name in _OWN.split():
        names.of(name, kind="own")
    return names


@define
class Sheet:
    names: Names = field(factory=_names)
    uses: list[str] = field(factory=lambda: ["use std.augment"])
    _sections: defaultdict[Section, list[str]] = field(factory=lambda: defaultdict(list))

    def add(self, section: Section, definition: str) -> None:
        self._sections[section].append(definition)

    def rule(self, section: Section, name: str, alternatives: Iterable[str]) -> str:
        self.add(section, f"{name} = {' | '.join(alternatives)}")
        return name

    def rows(self, section: Section, name: str, alternatives: Iterable[str]) -> str:
        """A rule with each alternative on a line of its own."""
        self.add(section, "\n  | ".join([f"{name} =", *alternatives]) + "\n")
        return name

    @property
    def source(self) -> str:
        sections = ([f"# {s.value}", *self._sections[s]] for s in Section if self._sections[s])
        return "\n\n".join(map("\n".join, sections))


def weighted(weights: Mapping[str, float]) -> list[str]:
    is_even = len(set(weights.values())) == 1
    return [item if n == 1 or is_even else f"[{n:.3g}] {item}" for item, n in weights.items()]
