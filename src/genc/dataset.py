"""A spec's examples for a torch `DataLoader`."""

from collections.abc import Callable, Iterator
from itertools import islice

from attrs import evolve
from torch.utils.data import IterableDataset, get_worker_info

from genc.compiler.example import Example
from genc.runtime.sampling.stream import Stream, block_sizes


class ExampleDataset(IterableDataset[Example]):
    """Each worker draws its own blocks of the one stream, so none repeats another's."""

    def __init__(self, open_stream: Callable[[], Stream], size: int | None) -> None:
        self._open_stream, self.size = open_stream, size
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass draw fresh examples. Hugging Face's `Trainer` calls this itself."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[Example]:
        stream = self._open_stream()
        if self.epoch:
            stream = evolve(stream, seed=f"{stream.seed}/{self.epoch}")
        worker = get_worker_info()
        first, step = (worker.id, worker.num_workers) if worker else (0, 1)
        for number, size in islice(block_sizes(self.size), first, None, step):
            yield from stream.block(number, size)
