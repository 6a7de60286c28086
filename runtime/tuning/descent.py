"""Minimising a smooth function plus an L1 penalty, without a learning rate."""

from collections.abc import Callable

import torch
from torch import Tensor

_FIRST_STEP, _GROWTH, _SHRINKAGE = 0.2, 1.3, 0.5


def descend(
    loss: Callable[[Tensor], Tensor],
    start: Tensor,
    steps: int,
    longest_step: float,
    penalty: Callable[[Tensor, Tensor], Tensor] = lambda point, side: torch.zeros_like(point),
) -> Tensor:
    """Resilient backpropagation: each coordinate's step grows until its gradient changes sign.

    `penalty` gives the slope that pulls each coordinate to zero, at a point. A coordinate whose
    gradient is less steep stops at exactly zero.
    """
    point = start.clone()
    sizes, last = torch.full_like(point, _FIRST_STEP), torch.zeros_like(point)
    for _ in range(steps):
        gradient = gradient_of(loss, point)
        pull = penalty(point, torch.where(point == 0, -gradient, point).sign())
        at_zero = gradient.sign() * (gradient.abs() - pull).clamp(min=0)
        direction = -torch.where(point == 0, at_zero, gradient + pull * point.sign()).sign()
        if not direction.any():
            break
        sizes[direction * last > 0] *= _GROWTH
        sizes[direction * last < 0] *= _SHRINKAGE
        moved = point + direction * sizes.clamp_(max=longest_step)
        point, last = moved.masked_fill((moved * point < 0) & (pull > 0), 0), direction
    return point


def gradient_of(function: Callable[[Tensor], Tensor], point: Tensor) -> Tensor:
    point = point.detach().requires_grad_()
    with torch.enable_grad():
        (gradient,) = torch.autograd.grad(function(point), point)
    return gradient
