"""Makes a draft something that can be sampled: every rule ends, and in finite expected time."""

import math
from collections.abc import Mapping
from functools import partial

from attrs import evolve

from genc.dsl.diagnostics import Diagnostic, GencError
from genc.dsl.graphs import components, is_cycle, reachable
from genc.dsl.importers import model
from genc.dsl.importers.draft import START, Draft
from genc.dsl.importers.model import Choice, Item, Option, Ref, Rule, Rules

Heights = Mapping[str, float]

# Expected draws of one cycle's rules: past the first its weights are lowered, to below the second.
_TOO_MANY_DRAWS, _FEW_DRAWS = 200, 25
_HALVINGS = 10
_DEFINE_IT = "define it, or put it in quotes if it is a word"


def repair(draft: Draft) -> None:
    heights = model.settle(
        model.calls(draft.rules),
        math.inf,
        lambda name, known: 1 + _height(draft.rules[name].body, known),
    )
    _drop_endless(draft, heights)
    _drop_unused_imports(draft)
    calls = model.calls(draft.rules).__getitem__
    for cycle in filter(partial(is_cycle, successors=calls), components(draft.rules, calls)):
        _tame(draft, cycle, heights)


def _height(item: Item, heights: Heights) -> float:
    """How many rules deep the shallowest way to say this is; infinite if there is none."""
    if isinstance(item, Ref):
        return heights.get(item.name, math.inf)
    if isinstance(item, Choice):
        possible = (option.item for option in item.options if option.weight)
        return min((_height(part, heights) for part in possible), default=math.inf)
    return max((_height(part, heights) for part in model.parts(item)), default=0)


def _drop_endless(draft: Draft, heights: Heights) -> None:
    endless = [rule for name, rule in draft.rules.items() if heights[name] == math.inf]
    if heights[START] == math.inf:
        raise _no_sentence(draft.undefined(), endless[-1])
    for ref in draft.undefined():
        message = f"`{ref.at.text}` is never defined, so the alternatives that use it are left out"
        draft.warn("import-undefined", message, ref.at, _DEFINE_IT)
    for rule in endless:
        message = f"`{rule.at.text}` never leads to words, so it is left out"
        draft.warn("import-dead-rule", message, rule.at)
    draft.rules = {
        name: evolve(rule, body=_live_options(rule.body, heights))
        for name, rule in draft.rules.items()
        if heights[name] < math.inf
    }


def _no_sentence(undefined: list[Ref], endless: Rule) -> GencError:
    causes = [(ref.at, "is never defined", _DEFINE_IT) for ref in undefined] or [
        (endless.at, "never leads to words", "give it an alternative of words alone")
    ]
    return GencError(
        *(
            Diagnostic(
                "import-no-sentence",
                f"this grammar makes no sentence: `{at.text}` {cause}",
                at,
                fix,
            )
            for at, cause, fix in causes
        )
    )


def _live_options(choice: Choice, heights: Heights) -> Choice:
    """Those that can be said, with an option written several times as one of more weight."""

    def live(item: Item) -> Item:
        if isinstance(item, Choice):
            return _live_options(item, heights)
        return model.with_parts(item, live)

    weights: dict[Option, float] = {}
    for option in choice.options:
        if option.weight and _height(option.item, heights) < math.inf:
            key = evolve(option, item=live(option.item), weight=1)
            weights[key] = weights.get(key, 0) + option.weight
    match list(weights):
        case [Option(Choice() as only, guard="", value="")]:
            return only
    return Choice(tuple(evolve(option, weight=weight) for option, weight in weights.items()))


def _drop_unused_imports(draft: Draft) -> None:
    own = [name for name, rule in draft.rules.items() if rule.at.source is draft.source]
    used = set(reachable(own, model.calls(draft.rules).__getitem__))
    draft.rules = {name: rule for name, rule in draft.rules.items() if name in used}


def _tame(draft: Draft, cycle: list[str], heights: Heights) -> None:
    """Halves the weights of a cycle's longer ways round, until its examples are short."""
    rules = {name: draft.rules[name] for name in cycle}
    if not _draws_reach(rules, _TOO_MANY_DRAWS):
        return
    for _ in range(_HALVINGS):
        rules = {
            name: evolve(rule, body=_halved(rule.body, rules, heights))
            for name, rule in rules.items()
        }
        if not _draws_reach(rules, _FEW_DRAWS):
            break
    at = min((rule.at for rule in rules.values()), key=lambda at: at.start)
    message = f"`{at.text}` would recurse almost without end, so its cycle has lower weights now"
    draft.warn("import-recursion", message, at)
    draft.rules.update(rules)


def _halved(choice: Choice, cycle: Rules, heights: Heights) -> Choice:
    def inside(item: Item) -> Item:
        if isinstance(item, Choice):
            return _halved(item, cycle, heights)
        return model.with_parts(item, inside)

    def halved(option: Option) -> Option:
        recurses = any(ref.name in cycle for ref in model.references(option.item))
        is_detour = recurses and _height(option.item, heights) > lowest
        return evolve(option, item=inside(option.item), weight=option.weight / (1 + is_detour))

    lowest = _height(choice, heights)
    return Choice(tuple(map(halved, choice.options)))


def _draws_reach(cycle: Rules, limit: int) -> bool:
    """Whether some rule is expected to draw so many of the cycle's rules.

    In a cycle of infinite expected size each level adds at least one, so `limit` levels tell.
    """
    offspring = {name: _expected_refs(rule.body, cycle) for name, rule in cycle.items()}
    draws = dict.fromkeys(cycle, 1.0)
    for _ in range(limit):
        draws = {
            name: 1 + sum(count * draws[child] for child, count in children.items())
            for name, children in offspring.items()
        }
        if max(draws.values()) >= limit:
            return True
    return False


def _expected_refs(item: Item, cycle: Rules) -> dict[str, float]:
    if isinstance(item, Ref):
        return {item.name: 1} if item.name in cycle else {}
    shares = [1.0] * len(model.parts(item))
    if isinstance(item, Choice):
        total = sum(option.weight for option in item.options)
        shares = [option.weight / total for option in item.options]
    expected: dict[str, float] = {}
    for part, share in zip(model.parts(item), shares, strict=True):
        for name, count in _expected_refs(part, cycle).items():
            expected[name] = expected.get(name, 0) + share * count
    return expected
