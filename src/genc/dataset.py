"""A spec's examples for a torch `DataLoader`."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from attrs import evolve
from torch.utils.data import IterableDataset, get_worker_info

from genc.compiler.example import Example
from genc.runtime.sampling.stream import block_sizes

if TYPE_CHECKING:
    from genc.spec import Spec


class ExampleDataset(IterableDataset[Example]):
    """Each worker draws its own blocks of the one stream, so none repeats another's."""

    def __init__(self, spec: "Spec", size: int | None, seed: int, rule: str) -> None:
        self.spec, self.size, self.seed, self.rule = spec, size, seed, rule
        self.epoch = 0
        spec.program_at(rule)  # A mistake shows here, not in a worker.

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass draw fresh examples. Hugging Face's `Trainer` calls this itself."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[Example]:
        stream = self.spec.stream(self.seed, self.rule)
        if self.epoch:
            stream = evolve(stream, seed=f"{self.seed}/{self.epoch}")
        worker = get_worker_info()
        first, step = (worker.id, worker.num_workers) if worker else (0, 1)
        for number, size in islice(block_sizes(self.size), first, None, step):
            yield from stream.block(number, size)
