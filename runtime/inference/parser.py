"""A program, made ready to parse many texts."""

from collections.abc import Iterator

from attrs import evolve

from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.diagnostics import Diagnostic, in_order
from genc.dsl.graphs import reachable
from genc.runtime.inference.chart import Chart
from genc.runtime.inference.expecting import Stuck, find_stuck
from genc.runtime.inference.initials import initials_of
from genc.runtime.inference.parts import Opaque, Part, Words, subparts
from genc.runtime.inference.translating import translate


class Parser:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._root = translate(program)
        self._initials = initials_of(self._root)
        self.opaque = [part for part in self._initials if isinstance(part, Opaque)]

    def parse(self, text: str) -> Chart:
        return Chart(self._root, text, self._initials)

    def stuck(self, text: str) -> Stuck:
        return find_stuck(self._root, text)

    def strings(self) -> Iterator[str]:
        """The entries of every lexicon."""
        return (entry for part in self._initials if isinstance(part, Words) for entry in part.ways)

    def sites_above_opaque(self) -> set[Site]:
        """Those that choose whether, or how often, an opaque part is drawn."""
        parents: dict[Part, list[Part]] = {part: [] for part in self._initials}
        for part in self._initials:
            for child in subparts(part):
                parents[child].append(part)
        above = reachable(list[Part](self.opaque), parents.__getitem__)
        return {part.site for part in above if part.site}


def reasons(opaque: list[Opaque], as_warnings: bool = False) -> list[Diagnostic]:
    found = in_order(part.reason for part in opaque)
    return [evolve(reason, severity="warning") for reason in found] if as_warnings else found
