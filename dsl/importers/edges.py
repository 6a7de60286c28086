"""Works out where the language's own spacing would differ from a plain space between items."""

from collections.abc import Mapping
from functools import reduce

from attrs import frozen

from genc.dsl.importers import model
from genc.dsl.importers.model import Item, Rules
from genc.dsl.spacing import ends_tight, starts_tight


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
            return Edges(False, starts_tight(text), ends_tight(text)) if text else EMPTY
        case model.Ref():
            return rules[item.name]
        case model.Hole():
            return Edges(item.may_be_empty)
        case model.Let():
            return EMPTY
        case model.Choice():
            return reduce(Edges.either, inner, Edges())
    return reduce(Edges.then, inner, EMPTY)
