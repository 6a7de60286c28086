"""Tracery: JSON from each symbol to its expansions, with `#tags.modifiers#` and `[actions]`."""

from genc.dsl.importers.draft import Draft
from genc.dsl.importers.tracery.reading import read_symbols
from genc.dsl.importers.tracery.state import define_rules


def read(draft: Draft) -> None:
    define_rules(draft, read_symbols(draft))
