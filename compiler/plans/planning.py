"""Turns the experiment blocks into plans. A plan's attrs fields say what its entries can be."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, get_args

from attrs import NOTHING, fields_dict, frozen

from genc.compiler.loader import UnavailableError
from genc.compiler.plans.blocks import Entries, find_block, key_place, read_entries
from genc.compiler.plans.entries import BlockPlan
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.overrides import constant_named, is_entry
from genc.compiler.plans.plan import Plan
from genc.compiler.plans.settings import Settings
from genc.compiler.plans.task import TaskPlan
from genc.compiler.plans.training import ENTRIES_READ, Method, TrainPlan, TunePlan
from genc.compiler.resolve.builder import GrammarBuilder
from genc.compiler.support import values
from genc.dsl import syntax
from genc.dsl.diagnostics import error, one_of
from genc.dsl.printing import literal

PLANS: dict[str, Any] = {"task": TaskPlan, "model": ModelPlan, "train": TrainPlan, "tune": TunePlan}


def read_plan(grammar: GrammarBuilder, overrides: Entries) -> Plan:
    """Errors go to the grammar's diagnostics, and leave defaults in the plan."""
    planner = _Planner(grammar, Settings(grammar), overrides)
    task, model, train, tune = map(planner.plan, PLANS)
    sweep = planner.sweep()
    plan = Plan(task, model or ModelPlan(), train or TrainPlan(), tune or TunePlan(), sweep)
    if not grammar.view().has_errors:
        planner.warn_of_unread_entries(plan)
    return plan


@frozen
class _Planner:
    grammar: GrammarBuilder
    settings: Settings
    overrides: Entries

    def plan(self, name: str) -> Any:
        """A block's plan; `None` if there is no such block, or if it has errors."""
        block, entries = find_block(self.grammar, name), self._entries(name)
        if not (block or entries):
            return None
        at, settings = key_place(block or next(iter(entries.values()))), {}
        for key, entry in entries.items():
            with self.grammar.reporting(), suppress(UnavailableError):
                settings[key] = self.settings.read(key, entry.value, _annotation(name, key, entry))
        kind = fields_dict(PLANS[name]).get("kind")
        if kind and kind.default is NOTHING and "kind" not in entries:
            fix = one_of("", get_args(kind.type))
            self.grammar.report("missing-kind", f"a `{name}` needs a kind before its `{{`", at, fix)
        elif len(settings) == len(entries):
            places = {key: entry.value.at for key, entry in entries.items()} | {"": at}
            with self.grammar.reporting(), values.blaming(at):
                main = self.grammar.main
                folder = main.file.source.base / main.folder
                return PLANS[name](**settings, places=places, folder=folder)
        return None

    def sweep(self) -> dict[str, list[str]]:
        """An override of a swept key pins it."""
        swept = {}
        for key, entry in read_entries(self.grammar, "sweep").items():
            if key not in self.overrides:
                with self.grammar.reporting(), suppress(UnavailableError):
                    swept[key] = self._points(key, entry)
        return swept

    def warn_of_unread_entries(self, plan: Plan) -> None:
        swept = read_entries(self.grammar, "sweep").items()
        entries = {key.removeprefix("tune."): e for key, e in swept if key.startswith("tune.")}
        methods = _tuning_methods(plan)
        for key, entry in (entries | self._entries("tune")).items():
            readers = [method for method, keys in ENTRIES_READ.items() if key in keys]
            if readers and methods.isdisjoint(readers):
                listed = " and ".join(f"`{method}`" for method in sorted(methods))
                cause = f"it is no setting of {listed}" if methods else "no arm in `compare` tunes"
                fix = "remove it, or use a method that reads it: " + ", ".join(readers)
                message = f"`tune.{key}` has no effect: {cause}"
                self.grammar.warn("unused-entry", message, key_place(entry), fix)

    def _entries(self, name: str) -> Entries:
        entries = read_entries(self.grammar, name)
        for key, entry in self.overrides.items():
            if key.startswith(f"{name}."):
                entries[key.removeprefix(f"{name}.")] = entry
        return entries

    def _points(self, key: str, entry: syntax.Entry) -> list[str]:
        """Each value to try, as an expression."""
        if not is_entry(key):
            constant_named(entry, self.grammar)
            return [literal(point) for point in self._list(entry.value)]
        block, _, name = key.partition(".")
        annotation, listed = _annotation(block, name, entry), entry.value
        if isinstance(listed, syntax.ListOf) and listed.elements:
            for element in listed.elements:  # One by one, as `sample(rule, n)` is no plain value.
                self.settings.read(name, element, annotation)
            return [element.at.text for element in listed.elements]
        points = self._list(listed)
        for point in points:
            self.settings.convert(name, point, annotation, listed.at)
        return [literal(point) for point in points]

    def _list(self, expr: syntax.Expr) -> list[Any]:
        if isinstance(points := self.settings.value(expr), list) and points:
            return points
        with values.blaming(expr.at):
            raise values.wrong_type("a list of values to try", points, "write `[0, 0.5, 1]`")


def _tuning_methods(plan: Plan) -> set[str]:
    """The methods that the spec can run, at any point of its sweep."""
    if not plan.task:  # Only `genc.Tuner` can tune it, which ascends the user's own rewards.
        return {"blackbox" if plan.tune.kind == "blackbox" else "genere"}

    def words(key: str, written: Iterable[str]) -> set[str]:
        return set(re.findall(r"\w+", " ".join(plan.sweep.get(key, written))))

    arms = words("train.compare", plan.train.compare)
    named = (arms | words("tune.kind", [plan.tune.kind])) if "tuned" in arms else arms
    return named & set(get_args(Method))


def _annotation(block: str, key: str, entry: syntax.Entry) -> Any:
    if key in (keys := _keys(block)):
        return keys[key]
    home = next((other for other in PLANS if key in _keys(other)), None)
    fix = f"`{key}` is an entry of `{home}`" if home else one_of(key, keys)
    raise error("unknown-key", f"`{block}` has no entry `{key}`", key_place(entry), fix)


def _keys(block: str) -> dict[str, Any]:
    entries = fields_dict(PLANS[block]).items()
    return {key: field.type for key, field in entries if key not in fields_dict(BlockPlan)}
