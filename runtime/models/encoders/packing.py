"""Several short windows to a row of a transformer's input, so that next to nothing is padding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def pack(lengths: Sequence[int], shared: bool = True) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell of a grid, its window counted from 1 (0 for padding) and its position in that;
    and the cell of each piece, with the windows end to end. Unless `shared`, a row has one window.
    """
    width, ends = max(lengths), list[int]()
    starts = [0] * len(lengths)
    for window in sorted(range(len(lengths)), key=lambda each: -lengths[each]):
        rooms = (row for row, end in enumerate(ends) if shared and end + lengths[window] <= width)
        if (row := next(rooms, len(ends))) == len(ends):
            ends.append(0)
        starts[window] = row * width + ends[row]
        ends[row] += lengths[window]
    sizes = torch.tensor(lengths)
    windows = torch.repeat_interleave(sizes)
    positions = torch.arange(len(windows)) - (sizes.cumsum(0) - sizes)[windows]
    cells = torch.tensor(starts)[windows] + positions
    grid = torch.zeros(2, len(ends) * width, dtype=torch.long)
    grid[:, cells] = torch.stack([windows + 1, positions])
    owners, places = grid.view(2, -1, width)
    return owners, places, cells


def states_of(
    network: Any, vectors: Tensor, owners: Tensor, positions: Tensor, first: int | None
) -> Tensor:
    """`first` is the number of a text's first position, or None if rows are not shared."""
    if first is None:
        given = {"attention_mask": (owners > 0).long()}
    else:
        apart = owners[:, None, :, None] != owners[:, None, None]
        given = {"attention_mask": apart * -1e9, "position_ids": positions + first}
    states: Tensor = network(inputs_embeds=vectors, **given).last_hidden_state
    return states.float()


@torch.no_grad()
def first_position(network: Any) -> int | None:
    """What makes shared rows give the same states as rows of their own, if anything does."""
    lengths = [6, 3, 2]
    vectors = network.get_input_embeddings()(torch.arange(5, 5 + sum(lengths)))

    def states(first: int | None) -> Tensor:
        owners, positions, cells = pack(lengths, shared=first is not None)
        grid = vectors.new_zeros(owners.numel(), vectors.shape[1]).index_copy(0, cells, vectors)
        found = states_of(network, grid.view(*owners.shape, -1), owners, positions, first)
        return found.flatten(0, 1)[cells]

    alone = states(None)
    for first in 0, 2:  # RoBERTa and MPNet count from 2.
        try:
            if torch.allclose(states(first), alone, atol=1e-4):
                return first
        except Exception:  # Architectures refuse such a mask in many ways.
            return None
    return None
