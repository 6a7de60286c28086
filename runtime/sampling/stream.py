"""The endless stream of examples that a seed stands for.

It comes in blocks that are each seeded once, so that any worker can draw any block.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain
from itertools import count as count_up
from typing import Any

from attrs import evolve, frozen

from genc.compiler.example import Example, Traced
from genc.compiler.pipeline import Compiled
from genc.compiler.support.environment import Real
from genc.dsl.diagnostics import GencError, Note
from genc.runtime.sampling.sampler import Sampler, SamplingError

BLOCK = 500
_FEWEST_REPEATS = 20_000


@frozen
class Stream:
    compiled: Compiled
    sampler: Sampler
    seed: int | str
    rule: str = "start"

    def __reduce__(self) -> tuple[Any, ...]:
        """A forked worker has the sampler already. Any other links the spec again."""
        return _reopened, (
            self.compiled,
            self.sampler.program.environment.real,
            self.seed,
            self.rule,
        )

    def block(self, number: int, size: int = BLOCK) -> list[Traced]:
        try:
            return self.sampler.draw(size, f"{self.seed}:{number}")
        except SamplingError as failure:
            note = Note(f"replay: {self._replay(number * BLOCK + failure.drawn)}")
            raise GencError(
                *(evolve(d, notes=(*d.notes, note)) for d in failure.diagnostics)
            ) from None

    def blocks(self, count: int | None = None) -> Iterator[list[Traced]]:
        """The first `count` examples, or all."""
        return (self.block(number, size) for number, size in block_sizes(count))

    def __iter__(self) -> Iterator[Traced]:
        return chain.from_iterable(self.blocks())

    def take(self, count: int) -> list[Traced]:
        examples = []
        for block in self.blocks(count):
            examples += block
        return examples

    def example(self, index: int) -> Traced:
        number, position = divmod(index, BLOCK)
        return self.block(number, position + 1)[-1]

    def _replay(self, index: int) -> str:
        words = [
            "genc",
            "explain",
            self.compiled.source.name,
            "--seed",
            str(self.seed),
            "--index",
            str(index),
        ]
        if self.rule != "start":
            words += ["--rule", self.rule]
        return shlex.join([*words, *(f"--set={text}" for text in self.compiled.overrides)])


def _reopened(compiled: Compiled, real: Real, seed: int | str, rule: str) -> Stream:
    return Stream(compiled, Sampler(compiled.link(real, rule), traced=False), seed, rule)


def block_sizes(count: int | None) -> Iterator[tuple[int, int]]:
    if count is None:
        return ((number, BLOCK) for number in count_up())
    return ((start // BLOCK, min(BLOCK, count - start)) for start in range(0, count, BLOCK))


def distinct(blocks: Iterable[Sequence[Example]], count: int) -> Iterator[list[Example]]:
    """The first `count` examples with a text not seen before; fewer if no more seem to come.

    Only a digest of each text is kept.
    """
    seen: set[bytes] = set()
    repeats = 0
    for block in blocks if count else ():
        fresh = []
        for example in block:
            digest = blake2b(example.text.encode(errors="surrogatepass"), digest_size=12).digest()
            if digest not in seen and len(seen) < count:
                seen.add(digest)
                fresh.append(example)
        repeats = 0 if fresh else repeats + len(block)
        yield fresh
        # Were one more text as likely as those seen, it would have come by now but once in e**20.
        if len(seen) == count or repeats > max(_FEWEST_REPEATS, 20 * len(seen)):
            return
