"""A batch of traces, regrouped as flat arrays so that no later step loops over them."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import torch
from attrs import frozen
from torch import Tensor

from genc.compiler.example import Seeds, Step, Uniform, Weighed

Value = TypeVar("Value", bound=Hashable)


@frozen
class Picks:
    """Choices: the example that made each, and the option it took."""

    owners: Tensor
    options: Tensor


@frozen
class Steps:
    """Every step of a batch. An owner is an example's place in the batch."""

    constant: Tensor
    """Per example, the log-probability of its uniform choices."""
    plain: Picks
    """Choices whose odds are the same at every draw."""
    varying: Picks
    """Choices whose odds depend on guards, computed weights or seeds."""
    factors: Tensor
    """For each varying choice in turn, the `Weighed.factors` of all its site's options."""
    contexts: Tensor
    """Per varying choice, the row of `seeds` that it saw."""
    seeds: Tensor
    seed_owners: Tensor


def regroup(traces: Iterable[Sequence[Step]], sloped: Mapping[int, int]) -> Steps:
    """`sloped` holds the options of the sites that have `by`, each with its site's size."""
    constant: list[float] = []
    plain: list[int] = []
    plain_owners: list[int] = []
    varying: list[tuple[int, int, int]] = []
    factors: list[float] = []
    seeds: list[Sequence[float]] = []
    seed_owners: list[int] = []
    for owner, trace in enumerate(traces):
        constant.append(0.0)
        for step in trace:
            match step:
                case int() if step not in sloped:
                    plain_owners.append(owner)
                    plain.append(step)
                case int():
                    varying.append((owner, step, len(seeds) - 1))
                    factors += [1.0] * sloped[step]
                case Weighed():
                    varying.append((owner, step.option, len(seeds) - 1))
                    factors += step.factors
                case Uniform(_, count):
                    constant[owner] -= math.log(count)
                case Seeds(values):
                    seeds.append(values)
                    seed_owners.append(owner)
    owners, options, contexts = indices(varying).view(-1, 3).T
    return Steps(
        reals(constant),
        Picks(indices(plain_owners), indices(plain)),
        Picks(owners, options),
        reals(factors),
        contexts,
        reals(seeds),
        indices(seed_owners),
    )


def indices(values: object) -> Tensor:
    # Through numpy, which reads a list several times faster than torch does.
    return torch.from_numpy(np.array(values, dtype=np.int64))


def numbered(values: Iterable[Value]) -> tuple[Tensor, list[Value]]:
    """Each value's number, and the distinct values in the order of their numbers."""
    numbers: dict[Value, int] = {}
    return indices([numbers.setdefault(value, len(numbers)) for value in values]), list(numbers)


def reals(values: object) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float64))
