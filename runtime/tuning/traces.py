"""A batch of traces, regrouped as flat arrays so that no later step loops over them."""

import math
from collections.abc import Container, Iterable, Sequence

import numpy as np
import torch
from attrs import Factory, define
from torch import Tensor

from genc.compiler.example import Seeds, Step, Uniform, Weighed


@define
class Picks:
    """Choices: the example that made each, and the option it took."""

    owners: list[int] = Factory(list)
    options: list[int] = Factory(list)


@define
class Steps:
    """Every step of a batch. An owner is an example's place in the batch."""

    constant: list[float] = Factory(list)
    """Per example, the log-probability of its uniform choices."""
    plain: Picks = Factory(Picks)
    """Choices whose odds are the same at every draw."""
    varying: Picks = Factory(Picks)
    """Choices whose odds depend on guards, computed weights or seeds."""
    factors: list[Sequence[float] | None] = Factory(list)
    """Per varying choice, its `Weighed.factors`."""
    contexts: list[int] = Factory(list)
    """Per varying choice, the row of `seeds` that it saw."""
    seeds: list[Sequence[float]] = Factory(list)
    seed_owners: list[int] = Factory(list)

    def add_varying(self, owner: int, option: int, factors: Sequence[float] | None) -> None:
        self.varying.owners.append(owner)
        self.varying.options.append(option)
        self.factors.append(factors)
        self.contexts.append(len(self.seeds) - 1)


def regroup(traces: Iterable[Sequence[Step]], sloped: Container[int]) -> Steps:
    """`sloped` holds the options of the sites that have `by`."""
    steps = Steps()
    for owner, trace in enumerate(traces):
        steps.constant.append(0.0)
        for step in trace:
            match step:
                case int() if step not in sloped:
                    steps.plain.owners.append(owner)
                    steps.plain.options.append(step)
                case int():
                    steps.add_varying(owner, step, None)
                case Weighed(option, factors):
                    steps.add_varying(owner, option, factors)
                case Uniform(_, count):
                    steps.constant[owner] -= math.log(count)
                case Seeds(values):
                    steps.seeds.append(values)
                    steps.seed_owners.append(owner)
    return steps


def indices(values: Sequence[int]) -> Tensor:
    # Through numpy, which reads a list several times faster than torch does.
    return torch.from_numpy(np.array(values, dtype=np.int64))


def reals(values: object) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float64))
