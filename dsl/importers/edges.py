"""Works out where the language's own spacing would differ from a plain space between items."""

import re
from collections.abc import Mapping
from functools import reduce
from unicodedata import east_asian_width

from attrs import frozen

from genc.dsl.importers import model
from genc.dsl.importers.model import Item, Rules


@frozen
class Edges:
    """What an item may do, in any of the ways to say it."""

    empty: bool = False
    clings_left: bool = False
    """It starts with something that takes no space before it, such as a comma."""
    clings_right: bool = False

    def either(self, other: "Edges") -> "Edges":
        return Edges(
            self.empty or other.empty,
            self.clings_left or other.clings_left,
            self.clings_right or other.clings_right,
        )

    def then(self, other: "Edges") -> "Edges":
        return Edges(
            self.empty and other.empty,
            self.clings_left or (self.empty and other.clings_left),
            other.clings_right or (other.empty and self.clings_right),
        )


EMPTY = Edges(empty=True)


def edges_of_rules(rules: Rules) -> dict[str, Edges]:
    return model.settle(
        model.calls(rules), Edges(), lambda name, known: edges_of(rules[name].body, known)
    )


def edges_of(item: Item, rules: Mapping[str, Edges]) -> Edges:
    inner = (edges_of(part, rules) for part in model.parts(item))
    match item:
        case model.Text(text):
            return _edges_of_text(text) if text else EMPTY
        case model.Ref():
            return rules[item.name]
        case model.Hole():
            return Edges(item.may_be_empty)
        case model.Let():
            return EMPTY
        case model.Choice():
            return reduce(Edges.either, inner, Edges())
    return reduce(Edges.then, inner, EMPTY)


def _edges_of_text(text: str) -> Edges:
    return Edges(
        clings_left=bool(re.match(r"[.,;:!?)\]%]|'s\b|n't\b", text, re.I)) or _is_wide(text[0]),
        clings_right=text[-1] in "([$" or _is_wide(text[-1]),
    )


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in "WFH" and not "가" <= character <= "힣"
