"""The four optimisers, for the model and for the generator alike."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from genc.compiler.plans.training import Optimizer


def make_optimizer(
    kind: Optimizer, parameters: ParamsT, lr: float, l2: float = 0.0
) -> torch.optim.Optimizer:
    match kind:
        case "sgd":
            return torch.optim.SGD(parameters, lr, weight_decay=l2)
        case "adam":
            return torch.optim.Adam(parameters, lr, weight_decay=l2, fused=True)
        case "adagrad":
            return torch.optim.Adagrad(parameters, lr, weight_decay=l2)
        case "rmsprop":
            return torch.optim.RMSprop(parameters, lr, weight_decay=l2)


def divisor(state: Mapping[str, Tensor], parameter: Tensor) -> Tensor:
    """What an optimiser in this state divides the parameter's gradient by, up to a constant."""
    for squares in ("exp_avg_sq", "sum", "square_avg"):  # Adam, Adagrad, RMSProp
        if squares in state:
            return state[squares].sqrt()
    return torch.ones_like(parameter)
