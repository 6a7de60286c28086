"""Chatito: sentences of text, `~[aliases]` and `@[slots]`, with `*[weights]`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from attrs import define, evolve, field, frozen

from genc.dsl.diagnostics import error
from genc.dsl.importers import blocks, model
from genc.dsl.importers.blocks import ALIAS, INTENT, SLOT, Block, Blocks, Unit
from genc.dsl.importers.cursor import Cursor
from genc.dsl.importers.draft import Draft, not_defined
from genc.dsl.importers.model import Choice, Item, Option, Ref, Rule, Text
from genc.dsl.source import Location

_NAME = r"(?P<sigil>[%~@])\[(?P<name>(?<=@\[)[^]?#]+|[^]?]+)(?:#(?P<variation>[^]?#]+))?"
_MOST_SENTENCES = 1e100


@frozen
class _Sentence:
    item: Item
    weight: float | None
    is_percent: bool


def read(draft: Draft) -> None:
    found = Blocks(draft, comment=r"(?://|#)(.*)", inclusion=r"import (.+)").read()
    _Chatito(draft).read(found)


@define
class _Chatito:
    draft: Draft
    _blocks: dict[Unit, Block] = field(factory=dict)
    _settings: dict[Unit, dict[str, str]] = field(factory=dict)

    def read(self, found: Sequence[Block]) -> None:
        for block in found:
            self._declare(block)
        units = {unit.rule_name(self.draft): unit for unit in self._blocks}
        sentences = {name: list(self._sentences(unit)) for name, unit in units.items()}
        for name, unit in units.items():
            body, block = model.any_of(each.item for each in sentences[name]), self._blocks[unit]
            self.draft.rules[name] = Rule(body, block.header, comments=block.comments)
        sizes = self._sizes()
        for name, unit in units.items():
            self._weigh(name, sentences[name], self._settings[unit], sizes)
        intents = [self._intent(unit) for unit in self._blocks if unit.sigil == INTENT]
        blocks.start_with_intents(self.draft, intents)

    def _declare(self, block: Block) -> None:
        header = Cursor.over(block.header)
        unit = Unit(**header.expect(_NAME, "a name in square brackets").groupdict(""))
        header.expect(r"\]", "`]`")
        if unit.sigil == INTENT and block.header.source is not self.draft.source:
            return  # Chatito imports only aliases and slots.
        if unit in self._blocks:
            raise blocks.defined_twice(unit, block.header, self._blocks[unit].header)
        self._blocks[unit] = block
        self._settings[unit] = blocks.settings(header.expect(r"\s*(\(.*\))?$", "`(`")[0])
        if self._settings[unit].get("synonym") == "true":
            blocks.warn_of_synonyms(self.draft, block.header)

    def _intent(self, unit: Unit) -> tuple[str, Item, int | None]:
        at = self._blocks[unit].header
        count = blocks.training_count(self._settings[unit], at)
        return unit.name, Ref(unit.rule_name(self.draft), at), count

    def _sentences(self, unit: Unit) -> Iterator[_Sentence]:
        sigils = ALIAS if unit.sigil == SLOT else ALIAS + SLOT
        for line in self._blocks[unit].lines:
            cursor = Cursor.over(line)
            weight = cursor.take(r"\*\[([0-9]{1,15}(?:\.[0-9]+)?)(%?)\]\s*")
            item = model.words(self._words(cursor, sigils))
            yield _Sentence(item, float(weight[1]) if weight else None, bool(weight and weight[2]))

    def _words(self, cursor: Cursor, sigils: str) -> Iterator[Item]:
        while not cursor.done:
            pieces: list[Item] = []
            while not (cursor.take(r"\s+") or cursor.done):
                text = cursor.take(rf"(?:(?![{sigils}]\[)\S)+")
                pieces.append(Text(text[0]) if text else self._reference(cursor))
            yield model.joined(pieces)

    def _reference(self, cursor: Cursor) -> Item:
        start = cursor.position
        unit = Unit(**cursor.expect(_NAME, "a name in square brackets").groupdict(""))
        is_optional = cursor.expect(r"\??\]", "`]`")[0] == "?]"
        item = self._item(unit, cursor.since(start))
        if not is_optional:
            return item
        # To Chatito, leaving it out is one more of the definition's sentences.
        count = len(self._blocks[unit].lines) if unit in self._blocks else 1
        return Choice((Option(item, count), Option(model.NOTHING)))

    def _item(self, unit: Unit, at: Location) -> Item:
        if unit in self._blocks:
            ref = Ref(unit.rule_name(self.draft), at)
            return model.Span(ref, unit.name) if unit.sigil == SLOT else ref
        if unit.sigil == ALIAS:
            return Text(" ".join(unit.name.split()))  # An undefined alias says its own name.
        raise not_defined(at, str(unit), map(str, self._blocks))

    def _sizes(self) -> dict[str, float]:
        """How many sentences each rule makes."""
        sizes: dict[str, float] = {}
        try:
            for name in TopologicalSorter(model.calls(self.draft.rules)).static_order():
                sizes[name] = _size(self.draft.rules[name].body, sizes)
        except CycleError as cycle:
            at = self.draft.rules[cycle.args[1][0]].at
            message = "this definition contains itself, which Chatito forbids"
            raise error("import-syntax", message, at, "remove the reference to it") from None
        return sizes

    def _weigh(
        self,
        name: str,
        sentences: Sequence[_Sentence],
        settings: Mapping[str, str],
        sizes: Mapping[str, float],
    ) -> None:
        """Unless told to be even, Chatito favours the sentences that have more variants."""
        rule, is_even = self.draft.rules[name], settings.get("distribution") == "even"
        shares = [1 if is_even else _size(sentence.item, sizes) for sentence in sentences]
        if any(sentence.is_percent for sentence in sentences):
            weights = _percentages(sentences, shares, rule.at)
        else:
            pairs = zip(sentences, shares, strict=True)
            weights = _reduced([share * (each.weight or 1) for each, share in pairs])
        options = map(Option, (sentence.item for sentence in sentences), weights)
        self.draft.rules[name] = evolve(rule, body=Choice(tuple(options)))


def _size(item: Item, sizes: Mapping[str, float]) -> float:
    if isinstance(item, Ref):
        return sizes[item.name]
    inner = [_size(part, sizes) for part in model.parts(item)]
    return min(
        sum(inner) if isinstance(item, Choice) else math.prod(inner, start=1.0), _MOST_SENTENCES
    )


def _percentages(sentences: Sequence[_Sentence], shares: list[float], at: Location) -> list[float]:
    """The sentences without a percentage share what is left of 100."""
    left = 100 - sum(sentence.weight or 0 for sentence in sentences)
    if left < -1e-9 or any(each.weight and not each.is_percent for each in sentences):
        fix = "use either weights, or percentages that add up to at most 100"
        raise error("import-syntax", "the `*[...]` of this definition do not add up", at, fix)
    pairs = list(zip(sentences, shares, strict=True))
    unweighted = sum(share for sentence, share in pairs if not sentence.weight)
    return [each.weight or _rounded(max(left, 0) * share / unweighted) for each, share in pairs]


def _reduced(weights: list[float]) -> list[float]:
    """The same proportions in small numbers: whole ones if possible, else percentages."""
    if all(weight % 1 == 0 for weight in weights):
        divisor = math.gcd(*map(int, weights))
        weights = [weight / divisor for weight in weights]
    total = sum(weights)
    return weights if max(weights) < 1000 else [_rounded(100 * each / total) for each in weights]


def _rounded(weight: float) -> float:
    return float(f"{weight:.3g}")
