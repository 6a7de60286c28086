"""A program, made ready to parse many texts."""

from collections.abc import Iterator

from attrs import evolve

from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.diagnostics import Diagnostic, GencError, in_order
from genc.dsl.graphs import reachable
from genc.runtime.inference.chart import Chart
from genc.runtime.inference.draws import Computed, Within
from genc.runtime.inference.expecting import Stuck, find_stuck
from genc.runtime.inference.initials import initials_of
from genc.runtime.inference.parts import Either, Move, Opaque, Part, Repeat, Words, subparts
from genc.runtime.inference.translating import translate


class Parser:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._root = translate(program)
        self._initials = initials_of(self._root)
        self.opaque = [part for part in self._initials if isinstance(part, Opaque)]

    def parse(self, text: str) -> Chart:
        return Chart(self._root, text, self._initials)

    def try_parse(self, text: str) -> Chart | None:
        """None if it takes too many steps."""
        try:
            return self.parse(text)
        except GencError:
            return None

    def stuck(self, text: str) -> Stuck:
        return find_stuck(self._root, text)

    def strings(self) -> Iterator[str]:
        """The entries of every lexicon."""
        return (entry for part in self._initials if isinstance(part, Words) for entry in part.ways)

    def sites_above_opaque(self) -> set[Site]:
        """Those that choose whether, or how often, an opaque part is drawn."""
        return {part.site for part in self._above_opaque() if part.site}

    def seeds_above_opaque(self) -> set[int]:
        """The coordinates that change whether, or how often, an opaque part is drawn."""
        slopes = self.program.written.slopes
        tilted = [s for s in self.sites_above_opaque() if s.by and any(map(any, slopes[s.name]))]
        found = {coordinate for site in tilted for coordinate in site.by}
        for part in self._above_opaque():
            match part:
                case Either(options=[Move(draws=[Computed(factors=factors)]), *_]):
                    found.update(factors.coordinates)
                case Repeat(counts=counts):
                    draws = (draw for ways in counts.values() for way in ways for draw in way)
                    found.update(draw.coordinate for draw in draws if isinstance(draw, Within))
        return found

    def _above_opaque(self) -> list[Part]:
        parents: dict[Part, list[Part]] = {part: [] for part in self._initials}
        for part in self._initials:
            for child in subparts(part):
                parents[child].append(part)
        return reachable(list[Part](self.opaque), parents.__getitem__)


def reasons(opaque: list[Opaque], as_warnings: bool = False) -> list[Diagnostic]:
    found = in_order(part.reason for part in opaque)
    return [evolve(reason, severity="warning") for reason in found] if as_warnings else found
