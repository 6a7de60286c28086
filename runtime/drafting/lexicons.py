"""Turns a slot's values into a rule that also makes values like them.

A slot whose values were mostly seen once will mostly meet new ones (Good and Turing's estimate),
so its rule makes up values too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from attrs import define, field

from genc.dsl.letters import is_word, letters
from genc.dsl.printing import quote
from genc.dsl.spacing import WORD
from genc.runtime.drafting import english
from genc.runtime.drafting.formats import formats_of, is_number, numbers_like
from genc.runtime.drafting.sheet import Section, Sheet, weighted

MOST_LISTED = 40
_MOST_WORDS = 100
_NEW_PER_SEEN = 2
_SHORTEST_SPLICED = 4
_TIMES = ("any_day", "clock", "delay")
_ROLE = re.compile(
    r"\b(from|to)(loc)?\b|\b(source|origin|destination|start|end|depart\w*|arriv\w+|leaving"
    r"|return|pick ?up|drop ?off|check ?(in|out))\b"
)
_STRUCTURED = re.compile(r"[\d@/_]|\w\.\w")

Options = defaultdict[str, float]


def sibling_slots(labels: Iterable[str]) -> dict[str, list[str]]:
    """For each slot, the others whose names differ only in a role: `from_city` and `to_city`."""
    things = {label: _ROLE.sub("", english.name_words(label)).split() for label in labels}
    return {a: [b for b in things if a != b and things[a] == things[b]] for a in things}


@define
class Lexicons:
    sheet: Sheet
    is_english: bool
    values: Mapping[str, Sequence[str]]
    """All the values of each slot."""
    siblings: Mapping[str, Sequence[str]] = field(init=False)
    _kinds: dict[str, dict[str, list[str]]] = field(init=False)
    _holes: dict[tuple[str, str], list[str]] = field(factory=dict)
    _open_words: Counter[str] = field(factory=Counter)

    def __attrs_post_init__(self) -> None:
        self.siblings = sibling_slots(self.values)
        self._kinds = {
            label: english.kinds_of(label, self._pooled(label)) if self.is_english else {}
            for label in self.values
        }

    def rule_for(self, label: str, value: str, before: str) -> str:
        """The rule that can stand where this value does, after the text `before`.

        Not every value fits every place: "[4] people" and "on the [3rd]" need their own rules.
        """
        form = ""
        if is_number(value) and not all(map(is_number, self.values[label])):
            form = "number"
        elif "any_day" in self._kinds[label] and before.lower().split()[-1:] == ["the"]:
            form = "nth" if value[0].isdigit() else ""
        self._holes.setdefault((label, form), []).append(value)
        return self._name(label, form)

    def write(self) -> None:
        """Writes the rules that `rule_for` has named."""
        for (label, form), values in sorted(self._holes.items()):
            options = self._like(values) if form else self._lexicon(label)
            if form == "nth":
                options[_cased("day_and_month", self.values[label])] += len(values)
            alternatives = weighted(
                {source: round(n, 1) for source, n in options.items() if n > 0.05}
            )
            self.sheet.rule(Section.SLOTS, self._name(label, form), [labelled(alternatives, label)])
        if self._open_words:
            self._write_made_up()

    def _name(self, label: str, form: str) -> str:
        return self.sheet.names.of(f"{label}_{form}" if form else label, kind=form or None)

    def _pooled(self, label: str) -> list[str]:
        """Siblings share their values, so that only the context tells them apart."""
        return [v for slot in (label, *self.siblings[label]) for v in self.values[slot]]

    def _lexicon(self, label: str) -> Options:
        pooled = self._pooled(label)
        values = [value for value in pooled if not is_number(value)] or pooled
        options, size = self._like(values), len(values)
        for slot in label, *self.siblings[label]:
            real = f"values({quote(slot)})"
            options[f"if {real}  pick({real})"] = len(self.values[slot]) / len(pooled) * size / 2
        known = set[str]()
        for kind, found in self._kinds[label].items():
            known.update(found)
            for source, share in _sources(kind, found).items():
                options[source] += _NEW_PER_SEEN * len(found) * share
        counts = Counter(values)
        new = [v for v, n in counts.items() if n == 1 and not (v in known or _is_structured(v))]
        if 2 * len(new) >= size:
            # Cubed, as a few values that all differ may yet belong to a small closed set.
            weight = _NEW_PER_SEEN * len(new) * (len(new) / (size + 1)) ** 3
            for source, share in self._made_up(new).items():
                options[source] += weight * share
        elif "city" in self._kinds[label]:
            options[_cased("made_up_name", values)] += size / 2
        return options

    def _like(self, values: Sequence[str]) -> Options:
        """The commonest values themselves, and others in their formats."""
        counts, options = dict(Counter(values).most_common(MOST_LISTED)), Options(float)
        options.update({quote(value): n for value, n in counts.items()})
        listed = [value for value in values if value in counts]
        if all(map(is_number, values)):
            for source, share in numbers_like(values, self.is_english).items():
                options[source] += _NEW_PER_SEEN * len(values) * share
        else:
            for source, members in formats_of(listed, self.is_english).items():
                options[source] += _NEW_PER_SEEN * len(members) * len(values) / len(listed)
        return options

    def _made_up(self, values: Sequence[str]) -> dict[str, float]:
        words = [WORD.findall(value) for value in values]
        self._open_words.update(filter(is_word, (w for value in words for w in value)))
        if not self._open_words:
            return {}
        sizes = sorted(map(len, words))
        least, most = max(1, sizes[0] - 1), sizes[len(sizes) * 9 // 10]
        most += most > 1
        word = "english.titled(made_up)" if self.is_english and _are_titled(values) else "made_up"
        source = f"{word}{{{least},{most}}}" if least < most else word
        if self.is_english and sizes[len(sizes) // 2] > 1:
            return {source: 0.6, _cased("title", values): 0.4}
        return {source: 1}

    def _write_made_up(self) -> None:
        words = [word for word, _ in self._open_words.most_common(_MOST_WORDS)]
        long = [ls for ls in map(letters, words) if len(ls) >= _SHORTEST_SPLICED]
        others = []
        if self.is_english:
            others = ["[1.5] english.pseudoword", "english.noun", "[0.5] english.adjective"]
            others.append("[0.4] english.particle")
        elif long:
            others = ["[2] word_start & word_end"]
        self.sheet.rule(Section.MADE_UP, "made_up", ["seen_word", *others])
        self.sheet.rule(Section.MADE_UP, "seen_word", map(quote, words))
        if long and not self.is_english:
            starts = dict.fromkeys("".join(ls[: len(ls) // 2]) for ls in long)
            ends = dict.fromkeys("".join(ls[len(ls) // 2 :]) for ls in long)
            self.sheet.rule(Section.MADE_UP, "word_start", map(quote, starts))
            self.sheet.rule(Section.MADE_UP, "word_end", map(quote, ends))


def _is_structured(value: str) -> bool:
    """A number, a code or an address, whose words cannot be rearranged."""
    return is_number(value) or _STRUCTURED.search(value) is not None


def _sources(kind: str, values: Sequence[str]) -> dict[str, float]:
    """Sources for a known kind in the style of these values, with their shares."""
    if kind == "full_name":
        single = sum(" " not in value for value in values) / len(values)
        shares = {"full_name": 1 - single, "first_name": single / 2, "last_name": single / 2}
        return {_cased(rule, values): share for rule, share in shares.items()}
    if kind == "city":
        with_state = sum(bool(re.search(r", \w\w$", value)) for value in values) / len(values)
        is_lower = all(value == value.lower() for value in values)
        both = '"{lower(english.city_and_state)}"' if is_lower else "english.city_and_state"
        return {_cased(kind, values): 1 - with_state, both: with_state}
    return {_cased(kind, values): 1}


def _cased(rule: str, values: Sequence[str]) -> str:
    """Source for a rule of `std.english`, in the letter case of these values."""
    source = f"english.{rule}"
    if all(value == value.lower() for value in values):
        return source
    if rule == "us_state_code" or (rule != "clock" and all(v == v.upper() for v in values)):
        return f'"{{upper({source})}}"'
    if rule in (*_TIMES, "day_and_month"):
        cased = f"english.capitalised({source})"
        return f"({cased} | {source})" if rule == "clock" else cased
    return f"english.titled({source})" if _are_titled(values) else source


def _are_titled(values: Sequence[str]) -> bool:
    return 2 * sum(value[0].isupper() for value in values) > len(values)


def labelled(alternatives: Sequence[str], label: str) -> str:
    mark = label if re.fullmatch(r"\w+(\.\w+)*", label) else quote(label)
    is_plain = len(alternatives) == 1 and alternatives[0].startswith('"')
    return f"{alternatives[0]}@{mark}" if is_plain else f"({' | '.join(alternatives)})@{mark}"
