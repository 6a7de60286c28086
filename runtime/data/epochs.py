"""Real examples, endlessly, in a new order on each pass."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random

from genc.compiler.example import Example


def epochs(examples: Sequence[Example], seed: str, start: int, count: int) -> list[Example]:
    """`count` of the endless sequence, from place `start`."""
    places = (divmod(place, len(examples)) for place in range(start, start + count))
    return [examples[_order(len(examples), f"{seed}/{epoch}")[index]] for epoch, index in places]


@lru_cache(maxsize=4)
def _order(size: int, seed: str) -> list[int]:
    return Random(seed).sample(range(size), size)
