"""The `weights` block: learnt values that have no place in the rules themselves.

    weights {
      city.pick_cities = {"Paris": 1.4, "Rome": 0.6}  # factors on the written weights
      greeting.choice.by = [[0.3], [-0.3]]            # slopes: a row for each option
      lexicon.style = {mean: [0.1], cov: [[0.8]]}     # a seed of another file
    }

A record names the options, so it still applies when the list that they come from changes.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from genc.compiler import ir
from genc.compiler.plans.blocks import Entries, key_place, read_entries, translate_once
from genc.compiler.resolve.builder import GrammarBuilder
from genc.compiler.resolve.modules import duplicate
from genc.compiler.sites import Site
from genc.compiler.support.values import describe, show
from genc.dsl.diagnostics import did_you_mean, error

SLOPES = ".by"


def read_adjustments(grammar: GrammarBuilder) -> dict[str, ir.Expression]:
    """The block's entries, by the name of their site or seed. A key may give a site's position."""
    entries = read_entries(grammar, "weights")
    rules = grammar.rules.values() if entries else ()
    names = {seed.name: seed.name for seed in grammar.seeds.values()}
    for origin in (part.origin for rule in rules for part in ir.choices(rule.body)):
        for suffix in ("", SLOPES) if origin.by else ("",):
            names[origin.name + suffix] = names[origin.position + suffix] = origin.name + suffix
    named: Entries = {}
    for key, entry in entries.items():
        if key not in names and not grammar.main.broken:
            message = f"there is no site or seed `{key}`"
            fix = did_you_mean(key, names) or "remove this entry if the rule has changed"
            grammar.report("unknown-key", message, key_place(entry), fix)
        name = names.get(key, key)
        if (first := named.setdefault(name, entry)) is not entry:
            places = key_place(entry), key_place(first)
            grammar.diagnostics.append(duplicate(name, *places, "remove one"))
    return {name: translate_once(entry.value, grammar) for name, entry in named.items()}


def option_keys(site: Site) -> list[str]:
    """A distinct name for each option: its text, numbered from its second appearance."""
    seen: Counter[str] = Counter()
    keys = []
    for option in site.options:
        seen[option] += 1
        keys.append(option if seen[option] == 1 else f"{option} #{seen[option]}")
    return keys


def by_option(entry: Any, site: Site, default: Any) -> Sequence[Any]:
    """What an entry says of each of a site's options."""
    if isinstance(entry, dict):
        named = {show(key): value for key, value in entry.items()}
        return [named.get(key, default) for key in option_keys(site)]
    if not isinstance(entry, list) or len(entry) != site.size:
        message = f"`{site.name}` has {site.size} options, but this is {describe(entry)}"
        raise error("bad-weight", message, fix="remove this entry if the rule has changed")
    return entry
