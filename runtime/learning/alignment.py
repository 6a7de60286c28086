"""How much a step on each example would help on examples that the model does not train on.

After Wang et al., "Optimizing Data Usage via Differentiable Rewards" (2020).
"""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.learning.learner import Learner
from genc.runtime.tuning.optimizers import divisor

DAMPING = 0.1
"""Added to the preconditioner's divisors, as a share of their mean: some are still zero."""

REACH = 0.03
"""The finite difference's step, per parameter, as a share of the learning rate."""


def alignments(
    learner: Learner, held_out: Sequence[Example], batch: Sequence[Example], seed: str
) -> Tensor:
    """⟨∇θ loss(held out), P ∇θ loss(example)⟩ for each example, from a sample of `held_out`.

    That is the slope of the example's log-likelihood along one direction, so two passes give it
    for the whole batch. Its scale changes vastly during training, so it comes standardised.
    """
    model = learner.model
    chosen = Random(seed).sample(held_out, min(len(held_out), learner.plan.batch))
    with learner.without_dropout():
        direction = _preconditioned(learner, _gradient(learner, chosen))
        size = 2 * learner.plan.batch  # Without gradients, this takes less memory than training.
        parts = [model.batch(batch[start : start + size]) for start in range(0, len(batch), size)]
        with torch.no_grad():
            origin = [parameter.clone() for parameter in learner.parameters]
            before = torch.cat([model(part) for part in parts])
            torch._foreach_add_(learner.parameters, direction)
            after = torch.cat([model(part) for part in parts])
            torch._foreach_copy_(learner.parameters, origin)
    slopes = (after - before).cpu().double().nan_to_num(0.0, 0.0, 0.0)
    centred = slopes - slopes.mean()
    return centred / centred.square().mean().sqrt().clamp(min=1e-30)


def _gradient(learner: Learner, examples: Sequence[Example]) -> Sequence[Tensor]:
    # cuDNN's recurrent layers have no backward pass outside training mode.
    with torch.backends.cudnn.flags(enabled=False):
        total = learner.model(learner.model.batch(examples)).sum()
    return torch.autograd.grad(total, learner.parameters, materialize_grads=True)


def _preconditioned(learner: Learner, gradient: Sequence[Tensor]) -> list[Tensor]:
    divisors = [divisor(learner.optimizer.state.get(p, {}), p) for p in learner.parameters]
    count = sum(parameter.numel() for parameter in learner.parameters)
    damping = DAMPING * float(sum(torch._foreach_norm(divisors, 1))) / count + 1e-20
    direction = torch._foreach_div(list(gradient), torch._foreach_add(divisors, damping))
    size = float(torch.nn.utils.get_total_norm(direction)) / count**0.5
    return list(torch._foreach_mul(direction, REACH * learner.lr / max(size, 1e-20)))
