"""What the formats have in common: rules of text, references, choices and spans."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from attrs import evolve, field, frozen

from genc.dsl.source import Location

T = TypeVar("T")


@frozen
class Text:
    text: str


@frozen
class Ref:
    """A draw of a rule. Its arguments are expressions, as source."""

    name: str
    at: Location = field(eq=False)
    arguments: tuple[str, ...] = ()


@frozen
class Hole:
    """The text of an expression."""

    code: str
    may_be_empty: bool = False


@frozen
class Words:
    """Items with exactly one space between those that are not empty."""

    items: tuple[Item, ...]


@frozen
class Joined:
    """Items with nothing between them."""

    items: tuple[Item, ...]


@frozen
class Span:
    item: Item
    label: str


@frozen
class Changed:
    """An item passed through a function or rule; `call` is source with `{}` for the item."""

    item: Item
    call: str
    is_rule: bool = False


@frozen
class Let:
    """Emits nothing. Binds a draw of the item, or with `computed` the value of its Hole."""

    item: Item
    name: str
    computed: bool = False


@frozen
class Bound:
    """An item of Words that is said, and bound to a name."""

    item: Item
    name: str


@frozen
class Option:
    """`guard` (`if ...` or `else`) and `value` are source."""

    item: Item
    weight: float = 1
    guard: str = ""
    value: str = ""


@frozen
class Choice:
    """With no options, it can never be said."""

    options: tuple[Option, ...]


@frozen
class Rule:
    body: Choice
    at: Location
    parameters: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()


Item = Text | Ref | Hole | Words | Joined | Span | Changed | Let | Bound | Choice
Rules = Mapping[str, Rule]

NOTHING = Text("")


def words(items: Iterable[Item]) -> Item:
    return _sequence(Words, " ", items)


def joined(items: Iterable[Item]) -> Item:
    return _sequence(Joined, "", items)


def _sequence(kind: type[Words | Joined], separator: str, items: Iterable[Item]) -> Item:
    merged: list[Item] = []
    for item in items:
        for part in item.items if isinstance(item, kind) else [item] * (item != NOTHING):
            if merged and isinstance(part, Text) and isinstance(last := merged[-1], Text):
                merged[-1] = Text(last.text + separator + part.text)
            else:
                merged.append(part)
    return kind(tuple(merged)) if len(merged) > 1 else next(iter(merged), NOTHING)


def any_of(items: Iterable[Item]) -> Choice:
    return Choice(tuple(map(Option, items)))


def maybe(item: Item, percent: float = 50) -> Choice:
    return Choice((Option(item, percent), Option(NOTHING, 100 - percent)))


def parts(item: Item) -> tuple[Item, ...]:
    match item:
        case Words() | Joined():
            return item.items
        case Choice():
            return tuple(option.item for option in item.options)
        case Span() | Changed() | Let() | Bound():
            return (item.item,)
    return ()


def with_parts(item: Item, change: Callable[[Item], Item]) -> Item:
    """`item` with `change` applied to each of its parts."""
    match item:
        case Words():
            return words(map(change, item.items))
        case Joined():
            return joined(map(change, item.items))
        case Choice():
            return with_options(item, change)
        case Span() | Changed() | Let() | Bound():
            return evolve(item, item=change(item.item))
    return item


def with_options(choice: Choice, change: Callable[[Item], Item]) -> Choice:
    return Choice(tuple(evolve(option, item=change(option.item)) for option in choice.options))


def references(item: Item) -> Iterator[Ref]:
    if isinstance(item, Ref):
        yield item
    for part in parts(item):
        yield from references(part)


def calls(rules: Rules) -> dict[str, list[str]]:
    return {name: [ref.name for ref in references(rule.body)] for name, rule in rules.items()}


def settle(
    uses: Mapping[str, Iterable[str]], initial: T, update: Callable[[str, Mapping[str, T]], T]
) -> dict[str, T]:
    """A value for each name, updated from those of the names it uses until none changes."""
    users = defaultdict(list)
    for name, used in uses.items():
        for other in dict.fromkeys(used):
            users[other].append(name)
    values = dict.fromkeys(uses, initial)
    stale = dict.fromkeys(uses)
    while stale:
        names, stale = stale, {}
        for name in names:
            if (value := update(name, values)) != values[name]:
                values[name] = value
                stale.update(dict.fromkeys(users[name]))
    return values
