"""Draws a stream's blocks in worker processes, in order and in constant memory."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from multiprocessing import parent_process
from typing import TypeVar

from genc.compiler.example import Example
from genc.dsl.source import Source
from genc.runtime.sampling.stream import Stream, block_sizes, open_stream
from genc.runtime.specs import compile_text

T = TypeVar("T")

_BLOCKS_PER_TASK = 16
_stream: Stream


def draw_in_parallel(
    stream: Stream, count: int | None, jobs: int, finish: Callable[[Sequence[Example]], T]
) -> Iterator[T]:
    """`finish` of each block. It runs in the worker, so that encoding is shared out too."""
    sizes, pending = block_sizes(count), deque[Future[list[T]]]()
    recipe = (stream.compiled.source, stream.compiled.overrides, stream.seed, stream.rule)
    with ProcessPoolExecutor(jobs, initializer=_start, initargs=recipe) as pool:
        while task := list(islice(sizes, _BLOCKS_PER_TASK)):
            pending.append(pool.submit(_draw, task, finish))
            if len(pending) > 2 * jobs:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _start(source: Source, overrides: Sequence[str], seed: int | str, rule: str) -> None:
    global _stream
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _stream = open_stream(compile_text(source, overrides), seed, rule)


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _draw(task: list[tuple[int, int]], finish: Callable[[Sequence[Example]], T]) -> list[T]:
    return [finish(_stream.block(number, size)) for number, size in task]
