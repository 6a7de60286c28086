"""Draws a stream's blocks in worker processes, in order and in constant memory."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from multiprocessing.sharedctypes import RawArray
from typing import Any, BinaryIO, TypeVar

from genc.compiler.example import Example, Traced
from genc.runtime.processes import exit_with_parent
from genc.runtime.sampling.stream import Stream, block_sizes

T = TypeVar("T")
Task = list[tuple[int, int]]
"""The number and size of each of some blocks."""

_BLOCKS_PER_TASK = 16
_BYTES_PER_TASK = 3 << 20

# These two are set only in workers.
_stream: Stream
_shared: memoryview


def draw_in_parallel(stream: Stream, count: int | None, jobs: int) -> Iterator[list[Traced]]:
    """The blocks of the first `count` examples, or of all."""
    for _, blocks in _in_order(stream, count, jobs, _draw, RawArray("B", 0)):
        yield from blocks


def write_in_parallel(
    stream: Stream,
    count: int,
    jobs: int,
    encode: Callable[[Sequence[Example]], bytes],
    out: BinaryIO,
) -> None:
    """Workers encode too. They answer in shared memory, as a pipe would keep this process busy."""
    shared = RawArray("B", _slots(jobs) * _BYTES_PER_TASK)
    for slot, (length, rest) in _in_order(stream, count, jobs, partial(_encode, encode), shared):
        out.write(memoryview(shared).cast("B")[slot * _BYTES_PER_TASK :][:length])
        out.write(rest)


def _slots(jobs: int) -> int:
    """How many tasks are under way at a time."""
    return 2 * jobs + 1


def _in_order(
    stream: Stream, count: int | None, jobs: int, work: Callable[[Task, int], T], shared: Any
) -> Iterator[tuple[int, T]]:
    """Each task's slot and result. A slot is used again only when the next result is asked for."""
    sizes, pending = block_sizes(count), deque[tuple[int, Future[T]]]()
    slots = cycle(range(_slots(jobs)))
    with ProcessPoolExecutor(jobs, None, _start, (stream, shared, os.getpid())) as pool:
        while (task := list(islice(sizes, _BLOCKS_PER_TASK))) or pending:
            if task:
                pending.append((slot := next(slots), pool.submit(work, task, slot)))
            if not task or len(pending) == _slots(jobs):
                slot, result = pending.popleft()
                yield slot, result.result()


def _start(stream: Stream, shared: Any, parent: int) -> None:
    global _stream, _shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent(parent)
    _stream, _shared = stream, memoryview(shared)


def _draw(task: Task, _slot: int) -> list[list[Traced]]:
    return [_stream.block(number, size) for number, size in task]


def _encode(
    encode: Callable[[Sequence[Example]], bytes], task: Task, slot: int
) -> tuple[int, bytes]:
    """How many bytes it has put into the slot, and those that did not fit."""
    room = _shared.cast("B")[slot * _BYTES_PER_TASK :][:_BYTES_PER_TASK]
    length, rest = 0, list[bytes]()
    for number, size in task:
        data = encode(_stream.block(number, size))
        if rest or length + len(data) > len(room):
            rest.append(data)
        else:
            room[length : length + len(data)] = data
            length += len(data)
    return length, b"".join(rest)
