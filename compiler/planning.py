"""Turns the experiment blocks into plans. A plan's attrs fields say what its entries can be."""

from contextlib import suppress
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from attrs import NOTHING, fields_dict, frozen

from genc.compiler import ir, learnt, values
from genc.compiler.environment import Environment
from genc.compiler.expressions import translate
from genc.compiler.grammar import Grammar
from genc.compiler.graphs import reachable
from genc.compiler.loader import UnavailableError
from genc.compiler.modules import duplicate
from genc.compiler.overrides import constant_named, is_entry
from genc.compiler.plans.entries import DataFile, Dataset, Helper, Sampled
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.plan import Plan
from genc.compiler.plans.task import TaskPlan
from genc.compiler.plans.training import TrainPlan, TunePlan
from genc.compiler.scopes import Scope, match_arguments
from genc.dsl import limits, syntax
from genc.dsl.builder import dotted_name
from genc.dsl.diagnostics import did_you_mean, error, one_of
from genc.dsl.printing import literal
from genc.dsl.source import Location

Entries = dict[str, syntax.Entry]

PLANS: dict[str, Any] = {
    "task": TaskPlan,
    "model": ModelPlan,
    "train": TrainPlan,
    "tune": TunePlan,
}
_TYPE_WORDS = {"`int`": "a whole number", "`float`": "a number", "`str`": "a string",
               "`bool`": "`true` or `false`", "`array`": "a list", "`int | null`": "a whole number",
               "`float | null`": "a number", "`str | null`": "a string"}  # fmt: skip


def read_plan(grammar: Grammar, overrides: Entries) -> Plan:
    """Errors go to the grammar's diagnostics, and leave defaults in the plan."""
    planner = _Planner(grammar, Environment(grammar, _no_real_data), overrides)
    task, model, train, tune = map(planner.plan, PLANS)
    return Plan(
        task, model or ModelPlan(), train or TrainPlan(), tune or TunePlan(), planner.sweep()
    )


def read_adjustments(grammar: Grammar) -> dict[str, ir.Expression]:
    """The entries of the `weights` block."""
    entries = _entries(grammar, _block(grammar, "weights"))
    rules = grammar.rules.values() if entries else ()
    origins = [part.origin for rule in rules for part in ir.choices(rule.body)]
    known = {seed.name for seed in grammar.seeds.values()} | {origin.name for origin in origins}
    known |= {origin.name + learnt.SLOPES for origin in origins if origin.by}
    for key, entry in entries.items():
        if key not in known and not grammar.main.broken:
            fix = did_you_mean(key, known) or "remove this entry if the rule has changed"
            grammar.report(
                "unknown-key", f"there is no site or seed `{key}`", _key_place(entry), fix
            )
    scope = Scope(grammar, grammar.main)
    adjustments = {key: translate(entry.value, scope) for key, entry in entries.items()}
    return {key: value for key, value in adjustments.items() if _is_unseeded(value, grammar)}


@frozen
class _Planner:
    grammar: Grammar
    environment: Environment
    overrides: Entries

    def plan(self, name: str) -> Any:
        block = _block(self.grammar, name)
        entries = _entries(self.grammar, block)
        for key, entry in self.overrides.items():
            if key.startswith(f"{name}."):
                entries[key.removeprefix(f"{name}.")] = entry
        if not (block or entries):
            return None
        at = _key_place(block or next(iter(entries.values())))
        errors_before, settings = len(self.grammar.diagnostics), {}
        for key, entry in entries.items():
            with self.grammar.reporting(), suppress(UnavailableError):
                settings[key] = self._setting(name, key, entry)
        kind = fields_dict(PLANS[name]).get("kind")
        if kind and kind.default is NOTHING and "kind" not in entries:
            fix = one_of("", get_args(kind.type))
            self.grammar.report("missing-kind", f"a `{name}` needs a kind before its `{{`", at, fix)
        if len(self.grammar.diagnostics) == errors_before and len(settings) == len(entries):
            places = {key: entry.value.at for key, entry in entries.items()} | {"": at}
            with self.grammar.reporting(), values.blaming(at):
                return PLANS[name](**settings, places=places)
        return None

    def sweep(self) -> dict[str, list[str]]:
        """An override of a swept key pins it."""
        swept = {}
        for key, entry in _entries(self.grammar, _block(self.grammar, "sweep")).items():
            if key not in self.overrides:
                with self.grammar.reporting(), suppress(UnavailableError):
                    swept[key] = self._points(key, entry)
        return swept

    def _points(self, key: str, entry: syntax.Entry) -> list[str]:
        block, _, rest = key.partition(".")
        if isinstance(entry.value, syntax.ListOf) and entry.value.elements and is_entry(key):
            for element in entry.value.elements:
                self._setting(block, rest, syntax.Entry(entry.at, key, element))
            return [element.at.text for element in entry.value.elements]
        points = self._value(entry.value)
        if not isinstance(points, list) or not points:
            with values.blaming(entry.value.at):
                raise values.wrong_type("a list of values to try", points, "write `[0, 0.5, 1]`")
        if is_entry(key):
            for point in points:
                self._converted(rest, point, _annotation(block, rest, entry), entry.value.at)
        else:
            constant_named(entry, self.grammar)
        return [literal(point) for point in points]

    def _setting(self, block: str, key: str, entry: syntax.Entry) -> Any:
        annotation, expr = _annotation(block, key, entry), entry.value
        accepted = get_args(annotation)
        callee = expr.callee.name if isinstance(expr, syntax.Call) else None
        if Helper in accepted:
            return self._helper(expr)
        if Sampled in accepted and isinstance(expr, syntax.Call) and callee == "sample":
            return self._sampled(expr)
        if Dataset in accepted:
            return self._dataset(expr)
        if callee == "dataset" and DataFile in accepted:
            message = "a dataset brings its own train, dev and test"
            raise error("wrong-type", message, expr.at, f"write `data = {expr.at.text}`")
        return self._converted(key, self._value(expr), annotation, expr.at)

    def _converted(self, key: str, value: Any, annotation: Any, at: Location) -> Any:
        if DataFile in get_args(annotation) and value is not None:
            path = self._converted(key, value, str, at)
            return DataFile(self.grammar.main.folder / path)
        try:
            return (
                value
                if value is None and type(None) in get_args(annotation)
                else msgspec.convert(value, annotation)
            )
        except msgspec.ValidationError as problem:
            if words := _allowed_words(annotation):
                wrong = (
                    next((v for v in value if v not in words), value)
                    if isinstance(value, list)
                    else value
                )
                if wrong not in words:
                    message = f"`{key}` cannot be {values.brief(wrong)}"
                    raise error("bad-entry", message, at, one_of(str(wrong), words)) from None
            wanted = str(problem).removeprefix("Expected ").split(", got")[0].split(" - at ")[0]
            for python, plain in _TYPE_WORDS.items():
                wanted = wanted.replace(python, plain)
            message = f"`{key}` cannot be {values.brief(value)}"
            raise error("bad-entry", message, at, f"make it {wanted}") from None

    def _value(self, expr: syntax.Expr) -> Any:
        expression = translate(expr, Scope(self.grammar, self.grammar.main))
        if not _is_unseeded(expression, self.grammar):
            raise UnavailableError
        return self.environment.value(expression)

    def _symbol(self, expr: syntax.Expr, kind: str, fix: str) -> tuple[str, ir.Symbol]:
        scope, name = Scope(self.grammar, self.grammar.main), dotted_name(expr)
        found = name and scope.find(name)
        if name and not found:
            scope.report_unknown(name, kind, ())
            raise UnavailableError
        if not (name and isinstance(found, ir.Symbol) and found.kind == kind):
            raise error("bad-entry", f"expected the name of a {kind}", expr.at, fix)
        return name.name, found

    def _helper(self, expr: syntax.Expr) -> Helper:
        _, symbol = self._symbol(expr, "helper", "name a function of a `use python` module")
        return Helper(self.grammar.modules.helpers[symbol], symbol.name)

    def _sampled(self, call: syntax.Call) -> Sampled:
        rule, count = (
            a
            for a in match_arguments(call, dict.fromkeys(["rule", "n"]))
            if not isinstance(a, ir.Symbol)
        )
        name, symbol = self._symbol(rule, "rule", "write `sample(rule, 100)`")
        self.grammar.sampled.append(symbol)
        if self.grammar.signatures[symbol]:
            message = f"`{name}` has parameters, so it cannot be sampled"
            raise error("wrong-arguments", message, rule.at, "call it from a rule that has none")
        return Sampled(name, self._converted("n", self._value(count), _SAMPLE_SIZE, count.at))

    def _dataset(self, expr: syntax.Expr) -> Dataset | None:
        match expr:
            case syntax.Literal(value=None):
                return None
            case syntax.Call(callee=syntax.Name(name="dataset"), arguments=(first, *rest)) if all(
                argument.keyword for argument in rest
            ):
                name = self._converted("dataset", self._value(first.value), str, first.at)
                return Dataset(name, {str(a.keyword): self._value(a.value) for a in rest})
        fix = 'write `data = dataset("snips")`, or give files as `train = "train.jsonl"`'
        raise error("bad-entry", "`data` names a public benchmark", expr.at, fix)


_SAMPLE_SIZE = Annotated[int, msgspec.Meta(ge=1, le=limits.ELEMENTS)]


def _block(grammar: Grammar, name: str) -> syntax.Block | None:
    blocks = [block for block in grammar.main.blocks if block.name == name]
    for extra in blocks[1:]:
        first = _key_place(blocks[0])
        grammar.diagnostics.append(duplicate(name, _key_place(extra), first, "merge the two"))
    return blocks[0] if blocks else None


def _entries(grammar: Grammar, block: syntax.Block | None) -> Entries:
    """A block's entries by key; its kind is one of them."""
    entries: Entries = {}
    if block and (kind := block.kind):
        if block.name in PLANS and "kind" in fields_dict(PLANS[block.name]):
            entries["kind"] = syntax.Entry(kind.at, "kind", syntax.Template(kind.at, (kind.name,)))
        else:
            grammar.report("bad-entry", f"`{block.name}` has no kind", kind.at, "remove this word")
    for entry in block.entries if block else ():
        key = str(entry.key)
        if first := entries.get(key):
            grammar.diagnostics.append(
                duplicate(key, _key_place(entry), _key_place(first), "remove one")
            )
        entries[key] = entry
    return entries


def _annotation(block: str, key: str, entry: syntax.Entry) -> Any:
    keys = {
        name: field.type for name, field in fields_dict(PLANS[block]).items() if name != "places"
    }
    if key in keys:
        return keys[key]
    home = next(
        (name for name, plan in PLANS.items() if key in fields_dict(plan) and name != block), None
    )
    fix = f"`{key}` is an entry of `{home}`" if home and key != "places" else one_of(key, keys)
    raise error("unknown-key", f"`{block}` has no entry `{key}`", _key_place(entry), fix)


def _allowed_words(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(word for inner in get_args(annotation) for word in _allowed_words(inner))


def _is_unseeded(expression: ir.Expression, grammar: Grammar) -> bool:
    seeds = [symbol for symbol in reachable(expression.uses, grammar.uses) if symbol.kind == "seed"]
    if seeds:
        message = f"an entry is computed once, but the seed `{seeds[0].name}` is drawn anew"
        grammar.report("seed-in-constant", message, expression.at, "use a number or a constant")
    return not seeds


def _key_place(node: syntax.Block | syntax.Entry) -> Location:
    key = node.name if isinstance(node, syntax.Block) else str(node.key)
    return Location(node.at.source, node.at.start, min(node.at.start + len(key), node.at.end))


def _no_real_data() -> list[Any]:
    message = "the experiment says which data is real, so it cannot use `real` or `values`"
    raise error("real-in-plan", message, fix="use them in rules only")
