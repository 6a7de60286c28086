"""Rows of numbers as one array."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def padded_array(rows: Sequence[Sequence[int]], fill: int = 0) -> NDArray[np.int64]:
    """At least one column wide, so that a batch of empty texts is no special case."""
    array = np.full((len(rows), max(1, *map(len, rows))), fill, dtype=np.int64)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row
    return array
