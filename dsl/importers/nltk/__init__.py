"""NLTK's grammars: context-free, probabilistic, and with features."""

from collections.abc import Iterable

from attrs import evolve

from genc.dsl.importers import model
from genc.dsl.importers.draft import Draft
from genc.dsl.importers.model import Choice, Option, Ref, Rule, Text
from genc.dsl.importers.nltk.features import instantiate
from genc.dsl.importers.nltk.reading import Category, Production, read_productions


def read(draft: Draft) -> None:
    start, productions = read_productions(draft)
    if any(category.features for each in productions for category in each.categories):
        starts, rules = instantiate(draft, start, productions)
    else:
        starts = [_ref(draft, start)]
        rules = [(_ref(draft, each.left).name, _option(draft, each), each) for each in productions]
    _define(draft, rules)
    draft.start_with(map(Option, starts))


def _ref(draft: Draft, category: Category) -> Ref:
    return Ref(draft.names.of(category.name), category.at)


def _option(draft: Draft, production: Production) -> Option:
    items = (each if isinstance(each, Text) else _ref(draft, each) for each in production.right)
    return Option(model.words(items), production.weight)


def _define(draft: Draft, rules: Iterable[tuple[str, Option, Production]]) -> None:
    options: dict[str, list[Option]] = {}
    for name, option, production in rules:
        options.setdefault(name, []).append(option)
        rule = Rule(Choice(()), production.left.at, comments=production.comments)
        draft.rules.setdefault(name, rule)
    for name, found in options.items():
        draft.rules[name] = evolve(draft.rules[name], body=Choice(tuple(found)))
