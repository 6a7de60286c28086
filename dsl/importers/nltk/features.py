"""Spells a feature grammar out: `NP[NUM=?n]` becomes the rules `NP_sg` and `NP_pl`.

Working up from the words, each production is tried on the categories found so far. `SEM` takes no
part in that: where it is made of strings, it becomes the value of the rule.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from attrs import define, field, frozen

from genc.dsl.diagnostics import error
from genc.dsl.importers import model
from genc.dsl.importers.cursor import NESTING, unsupported
from genc.dsl.importers.draft import Draft
from genc.dsl.importers.model import Item, Option, Ref, Text
from genc.dsl.importers.nltk.reading import (
    SLASH,
    Category,
    Concatenation,
    Logic,
    Production,
    Structure,
    Value,
    Variable,
)
from genc.dsl.printing import escape

MEANING = "SEM"
_MOST_ATTEMPTS = 500_000

Bindings = dict[str, Value]


@frozen
class _Instance:
    """A category whose features have no variables."""

    rule: str
    features: Structure


def instantiate(
    draft: Draft, start: Category, productions: Sequence[Production]
) -> tuple[list[Ref], list[tuple[str, Option, Production]]]:
    """The rules that the start may be, and each alternative with its rule and its origin."""
    closure = _Closure(draft, _meanings_are_text(draft, productions))
    size = -1
    while size != (size := sum(map(len, closure.instances.values()))):
        rules = [rule for production in productions for rule in closure.apply(production)]
    return [Ref(found.rule, start.at) for _, [found] in closure.fill([start])], rules


@define
class _Closure:
    draft: Draft
    has_meanings: bool
    instances: dict[str, dict[str, _Instance]] = field(factory=lambda: defaultdict(dict))
    _attempts: int = 0

    def apply(self, production: Production) -> Iterator[tuple[str, Option, Production]]:
        left, *right = production.categories
        for bindings, children in self.fill(right):
            instance = self._instance(left, bindings)
            yield instance.rule, self._option(production, children), production

    def fill(self, categories: Sequence[Category]) -> list[tuple[Bindings, list[_Instance]]]:
        """Each way to choose instances that agree with these categories and with one another."""
        ways: list[tuple[Bindings, list[_Instance]]] = [({}, [])]
        for category in categories:
            pattern, instances = _syntax(category), self.instances[category.name].values()
            self._spend(len(ways) * len(instances), category)
            ways = [
                (agreed, [*chosen, instance])
                for bound, chosen in ways
                for instance in instances
                if _unify(pattern, instance.features, agreed := dict(bound))
            ]
        return ways

    def _instance(self, category: Category, bindings: Bindings) -> _Instance:
        pattern = _syntax(category)
        free = Counter(
            v for v in _leaves(pattern) if isinstance(v, Variable) and v.name not in bindings
        )
        if any(count > 1 for count in free.values()):
            construct = "a variable that only ties two features of one category"
            raise unsupported(construct, category.at, "write one production for each value")
        features = _substitute(pattern, bindings)
        self._spend(_MOST_ATTEMPTS + 1 if _depth(features) > NESTING else 0, category)
        key = json.dumps(features, sort_keys=True)
        name = self.draft.names.of(
            " ".join([category.name, *_words(features)]), (category.name, key)
        )
        return self.instances[category.name].setdefault(key, _Instance(name, features))

    def _spend(self, attempts: int, category: Category) -> None:
        self._attempts += attempts
        if self._attempts > _MOST_ATTEMPTS:
            message = "this grammar's features have too many combinations to spell out"
            raise error("too-large", message, category.at, "remove features that nothing tests")

    def _option(self, production: Production, children: Sequence[_Instance]) -> Option:
        remaining, bound = iter(children), {}
        items: list[Item] = []
        for symbol in production.right:
            if isinstance(symbol, Text):
                items.append(symbol)
                continue
            ref, meaning = Ref(next(remaining).rule, symbol.at), symbol.features.get(MEANING)
            if self.has_meanings and isinstance(meaning, Variable):
                name = bound[meaning] = self.draft.names.of(meaning.name, "variable")
                items.append(model.Bound(ref, name))
            else:
                items.append(ref)
        value = _template(production.left.features.get(MEANING, ""), bound)
        return Option(model.words(items), value=value if self.has_meanings else "")


def _meanings_are_text(draft: Draft, productions: Sequence[Production]) -> bool:
    """Whether every `SEM` only joins strings and the `SEM` of parts. Warns if not."""
    for production in productions:
        made, *used = (category.features.get(MEANING) for category in production.categories)
        given = [meaning for meaning in used if meaning is not None]
        parts = made.parts if isinstance(made, Concatenation) else [made or ""]
        if not (
            all(isinstance(part, str | Variable) for part in parts)
            and all(isinstance(each, Variable) and given.count(each) == 1 for each in given)
        ):
            message = (
                f"this `{MEANING}` is more than strings joined, so the examples have no meaning"
            )
            draft.warn("import-meaning", message, production.left.at)
            return False
    return any(MEANING in production.left.features for production in productions)


def _template(meaning: Value, bound: dict[Variable, str]) -> str:
    parts = meaning.parts if isinstance(meaning, Concatenation) else [meaning]
    words = (
        f"{{{bound[part]}}}" if isinstance(part, Variable) else escape(str(part))
        for part in parts
        if not isinstance(part, Variable) or part in bound
    )
    return f'"{" ".join(filter(None, words))}"'


def _syntax(category: Category) -> Structure:
    """The features that have to agree. A category without a slash must have none."""
    features = {SLASH: False} | {k: v for k, v in category.features.items() if k != MEANING}
    for value in _leaves(features):
        if isinstance(value, Logic | Concatenation):
            raise unsupported(
                "a formula, set or tuple as a feature", value.at, f"call it `{MEANING}`"
            )
    return features


def _unify(pattern: Value, value: Value, bindings: Bindings) -> bool:
    """Whether they agree; `bindings` learns what that takes. `value` has no variables."""
    if isinstance(pattern, Variable):
        known = bindings.get(pattern.name, value)
        bindings[pattern.name] = _merged(known, value)
        return _unify(known, value, bindings)
    if isinstance(pattern, dict) and isinstance(value, dict):
        return all(_unify(pattern[key], value[key], bindings) for key in pattern if key in value)
    return pattern == value


def _merged(one: Value, other: Value) -> Value:
    if isinstance(one, dict) and isinstance(other, dict):
        return other | {key: _merged(value, other.get(key, value)) for key, value in one.items()}
    return one


def _substitute(pattern: Structure, bindings: Bindings) -> Structure:
    """A feature whose variable is unbound is left out, and so agrees with anything."""
    features: Structure = {}
    for key, value in pattern.items():
        if not isinstance(value, Variable):
            features[key] = _substitute(value, bindings) if isinstance(value, dict) else value
        elif value.name in bindings:
            features[key] = bindings[value.name]
    return features


def _leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, dict):
        yield from (leaf for inner in value.values() for leaf in _leaves(inner))
    else:
        yield value


def _depth(value: Value) -> int:
    return 1 + max(map(_depth, value.values()), default=0) if isinstance(value, dict) else 0


def _words(features: Structure) -> Iterator[str]:
    """For a rule's name."""
    for key, value in sorted(features.items()):
        if isinstance(value, dict):
            yield from ["lacking"] * (key == SLASH) + list(_words(value))
        elif isinstance(value, str):
            yield value
        elif key != SLASH:
            yield key if value else f"not {key}"
