"""Rewarding an example by how much a step on it would help on dev.

After Wang et al., "Optimizing Data Usage via Differentiable Rewards" (2020).
"""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor
from torch.optim import Optimizer

from genc.compiler.example import Example
from genc.runtime.models.model import Network
from genc.runtime.tuning.optimizers import divisor
from genc.runtime.tuning.rules.online import Online, Update

DAMPING = 0.1
"""Added to the preconditioner's divisors, as a share of their mean: some are still zero."""

REACH = 0.03
"""The finite difference's step, per parameter, as a share of the learning rate."""

_DEV_AT_ONCE = 32


class Align(Online):
    uses_dev = True

    def tune(self, update: Update) -> None:
        if self.dev:
            random = Random(f"{self.tuner.seed}/{update.number}")
            held_out = random.sample(self.dev, min(len(self.dev), _DEV_AT_ONCE))
            # Fresh examples: the model has just fitted its own, which would bias their gradients.
            batch = self.tuner.sample(len(update.generated))
            self.tuner.step(batch, alignments(update.model, update.optimizer, held_out, batch))


def alignments(
    model: Network, optimizer: Optimizer, held_out: Sequence[Example], batch: Sequence[Example]
) -> Tensor:
    """⟨∇θ loss(held out), P ∇θ loss(example)⟩ for each example, with P the preconditioner.

    That is the slope of the example's log-likelihood along one direction, so two passes give it
    for the whole batch. Its scale changes vastly during training, so it comes standardised.
    """
    parameters = [each for group in optimizer.param_groups for each in group["params"]]
    # cuDNN's recurrent layers have no backward pass outside training mode.
    with model.evaluating(), torch.backends.cudnn.flags(enabled=False):
        total = model(model.batch(held_out)).sum()
        gradient = torch.autograd.grad(total, parameters, materialize_grads=True)
        with torch.no_grad():
            tensors, origin = model.batch(batch), [each.clone() for each in parameters]
            before = model(tensors)
            torch._foreach_add_(parameters, _preconditioned(optimizer, parameters, gradient))
            after = model(tensors)
            torch._foreach_copy_(parameters, origin)
    slopes: Tensor = (after - before).cpu().double().nan_to_num(0.0, 0.0, 0.0)
    centred = slopes - slopes.mean()
    return centred / centred.square().mean().sqrt().clamp(min=1e-30)


def _preconditioned(
    optimizer: Optimizer, parameters: Sequence[Tensor], gradient: Sequence[Tensor]
) -> list[Tensor]:
    divisors = [divisor(optimizer.state.get(each, {}), each) for each in parameters]
    count = sum(parameter.numel() for parameter in parameters)
    damping = DAMPING * float(sum(torch._foreach_norm(divisors, 1))) / count + 1e-20
    direction = torch._foreach_div(list(gradient), torch._foreach_add(divisors, damping))
    size = float(torch.nn.utils.get_total_norm(direction)) / count**0.5
    return list(torch._foreach_mul(direction, REACH * optimizer.defaults["lr"] / max(size, 1e-20)))
