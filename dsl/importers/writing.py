"""Writes a draft as source, choosing for each sequence the plainest form that spaces it right."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import assert_never

from attrs import define, evolve, field

from genc.dsl.importers import model
from genc.dsl.importers.draft import Draft, Names
from genc.dsl.importers.edges import EMPTY, Edges, edges_of, edges_of_rules
from genc.dsl.importers.model import NOTHING, Choice, Item, Option, Rule, Text
from genc.dsl.printing import escape, quote


def write(draft: Draft) -> str:
    edges = edges_of_rules(draft.rules)
    rules = [_rule(name, rule, _Writer(draft.names, edges)) for name, rule in draft.rules.items()]
    return "\n\n".join([*rules, *draft.helpers.values()])


def _rule(name: str, rule: Rule, writer: "_Writer") -> str:
    comments = "".join(f"# {line}\n" for line in rule.comments)
    parameters = f"({', '.join(rule.parameters)})" if rule.parameters else ""
    return f"{comments}{name}{parameters} = {writer.alternatives(rule.body)}"


@define
class _Writer:
    """Writes one rule."""

    names: Names
    rules: Mapping[str, Edges]
    _bindings: list[str] = field(factory=list)
    """What the alternative being written has to bind first."""
    _drawn: int = 0

    def alternatives(self, choice: Choice) -> str:
        is_even = len({option.weight for option in choice.options}) == 1
        options = (evolve(option, weight=1) if is_even else option for option in choice.options)
        return " | ".join(map(self._alternative, options))

    def _alternative(self, option: Option) -> str:
        inner = _Writer(self.names, self.rules, drawn=self._drawn)
        items = " ".join(inner._items(option.item)) or ("" if option.value else '""')
        weight = f"[{option.weight:.10g}]" if option.weight != 1 else ""
        let = f"let {', '.join(inner._bindings)}" if inner._bindings else ""
        value = option.value and f"-> {option.value}"
        return " ".join(filter(None, [weight, option.guard, let, items, value]))

    def _items(self, item: Item) -> list[str]:
        """Source for an item, as any number of items in a row."""
        match item:
            case model.Let():
                self._bind(item)
                return []
            case model.Words():
                return self._words(self._without_lets(item.items))
            case model.Joined():
                return self._joined(self._without_lets(item.items))
            case Choice(options=[Option(guard="", value="") as only]):
                return self._items(only.item)
        return [] if item == NOTHING else [self._suffixed(item)]

    def _suffixed(self, item: Item) -> str:
        """Source for an item that `?` or `@` may follow."""
        match item:
            case Text(text):
                return quote(text)
            case model.Ref():
                return self._code(item)
            case model.Hole(code):
                return f'"{{{code}}}"'
            case model.Changed():
                return self._code(item) if item.is_rule else self._template([item])
            case model.Span(inner, label):
                label = label if re.fullmatch(r"\w+(\.\w+)*", label) else quote(label)
                return f"{self._suffixed(inner)}@{label}"
            case model.Bound(inner, name):
                return f"{name}:{self._suffixed(inner)}"
            case Choice(options=[Option(guard="", value="") as only]):
                return self._suffixed(only.item)
            case Choice(options=[present, absent]) if absent == evolve(present, item=NOTHING):
                return f"{self._suffixed(present.item)}?"
            case Choice():
                return f"({self.alternatives(item)})"
            case model.Joined() if all(map(self._is_plain_in_template, item.items)):
                return self._template(item.items)
            case model.Words() | model.Joined() | model.Let():
                return f"({self._alternative(Option(item))})"
        assert_never(item)

    def _words(self, items: Sequence[Item]) -> list[str]:
        """Items, where the language would put the spaces itself; otherwise a template."""
        written, before = list(items), EMPTY
        for index, item in enumerate(items):
            edges = self._edges(item)
            if index and (before.clings_right or edges.clings_left):
                if all(map(_fits_template, items)) or before.empty or not isinstance(item, Text):
                    return [f'"{" ".join(map(self._in_template, items))}"']
                written[index] = Text(f" {item.text}")
            before = before.then(edges)
        return [source for item in written for source in self._items(item)]

    def _joined(self, items: Sequence[Item]) -> list[str]:
        """One template, or several tied by `&` where a hole could be empty and lose a space."""
        links: list[str] = []
        for plain, run in groupby(items, self._is_plain_in_template):
            together = list(run)
            if plain and len(together) > 1:
                links.append(self._template(together))
            else:
                links += map(self._suffixed, together)
        return [" & ".join(links)] if links else []

    def _is_plain_in_template(self, item: Item) -> bool:
        return _fits_template(item) and not self._edges(item).empty

    def _template(self, items: Sequence[Item]) -> str:
        return f'"{"".join(map(self._in_template, items))}"'

    def _in_template(self, item: Item) -> str:
        return escape(item.text) if isinstance(item, Text) else f"{{{self._code(item)}}}"

    def _code(self, item: Item) -> str:
        """An expression for an item, which is drawn beforehand if it cannot be one."""
        match item:
            case model.Ref(name, arguments=arguments):
                return f"{name}({', '.join(arguments)})" if arguments else name
            case model.Hole(code):
                return code
            case model.Changed(inner, call):
                return call.replace("{}", self._code(inner), 1)
            case model.Bound(inner, name):
                self._bind(model.Let(inner, name))
                return name
        let = model.Let(item, self.names.of("part", self._drawn))
        self._drawn += 1
        self._bind(let)
        return let.name

    def _without_lets(self, items: Sequence[Item]) -> list[Item]:
        for item in items:
            if isinstance(item, model.Let):
                self._bind(item)
        return [item for item in items if not isinstance(item, model.Let)]

    def _bind(self, let: model.Let) -> None:
        if let.computed:
            self._bindings.append(f"{let.name} = {self._code(let.item)}")
        else:
            self._bindings.append(f"{let.name} ~ {self._suffixed(let.item)}")

    def _edges(self, item: Item) -> Edges:
        return edges_of(item, self.rules)


def _fits_template(item: Item) -> bool:
    return isinstance(item, Text | model.Ref | model.Hole | model.Changed)
