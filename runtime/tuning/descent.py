"""Minimising a smooth function plus an L1 penalty, without a learning rate."""

from collections.abc import Callable

import torch
from torch import Tensor

_STEPS = 24
_FIRST_STEP, _GROWTH, _SHRINKAGE = 0.2, 1.3, 0.5


def descend(
    loss: Callable[[Tensor], Tensor],
    start: Tensor,
    longest_step: float = 0.5,
    free: Tensor | None = None,
    pull: Callable[[Tensor, Tensor], Tensor] = lambda point, side: torch.zeros_like(point),
) -> Tensor:
    """Resilient backpropagation: each coordinate's step grows until its gradient changes sign.

    `pull` gives the penalty's slope towards zero, at a point and on the side of zero (-1 or 1) that
    each coordinate is on or heads for. A coordinate with a lesser gradient stops at exactly zero.
    """
    point = start.clone()
    sizes, last = torch.full_like(point, _FIRST_STEP), torch.zeros_like(point)
    for _ in range(_STEPS if free is None or free.any() else 0):
        gradient = gradient_of(loss, point)
        side = torch.where(point == 0, -gradient, point).sign()
        slope = pull(point, side)
        direction = -(gradient + slope * side).sign()
        direction[(point == 0) & (direction != side)] = 0
        if free is not None:
            direction *= free
        if not direction.any():
            break
        sizes[direction * last > 0] *= _GROWTH
        sizes[direction * last < 0] *= _SHRINKAGE
        moved = point + direction * sizes.clamp_(max=longest_step)
        point, last = moved.masked_fill((moved * point < 0) & (slope > 0), 0), direction
    return point


def gradient_of(function: Callable[[Tensor], Tensor], point: Tensor) -> Tensor:
    point = point.detach().requires_grad_()
    with torch.enable_grad():
        (gradient,) = torch.autograd.grad(function(point), point)
    return gradient
