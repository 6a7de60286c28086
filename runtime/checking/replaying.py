"""The example that a derivation stands for, with the target that only running it can give."""

from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from genc.compiler.example import Traced, Uniform, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.runtime.inference.derivations import Derivation
from genc.runtime.sampling.chance import Pseudorandom
from genc.runtime.sampling.sampler import Sampler


def replay(sampler: Sampler, derivation: Derivation) -> Traced:
    """Always a true draw of the grammar, but check its text: a `let` can reorder the choices."""
    return sampler.draw_with(_Replay(sampler.program, derivation))


class _Replay(Pseudorandom):
    """Makes a derivation's choices, and at random those that leave no mark on the text."""

    def __init__(self, program: Program, derivation: Derivation) -> None:
        super().__init__()
        self.seed(0)
        offsets = [site.offset for site in program.sites]
        self._at_site: dict[Site, deque[int]] = defaultdict(deque)
        self._of_count: dict[int, deque[int]] = defaultdict(deque)
        for _, step in derivation.outline():
            if isinstance(step, Uniform):
                self._of_count[step.count].append(step.choice)
            elif isinstance(step, int | Weighed):
                option = step if isinstance(step, int) else step.option
                site = program.sites[bisect(offsets, option) - 1]
                self._at_site[site].append(option - site.offset)

    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        planned = self._at_site[site]
        while planned and odds[planned[0]]:
            yield planned.popleft()
        yield from super().choices(site, odds)

    def below(self, count: int) -> int:
        planned = self._of_count[count]
        return planned.popleft() if planned else super().below(count)
