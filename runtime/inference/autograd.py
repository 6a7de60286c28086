"""Inside probabilities for torch. The backward pass is the outside algorithm."""

from typing import Any

import torch
from torch import Tensor

from genc.runtime.inference.likelihood import Likelihood


def log_probabilities(likelihood: Likelihood, logits: Tensor) -> Tensor:
    """Of each text. `logits` are the logarithms of `Weights.odds`."""
    found: Tensor = _Inside.apply(logits, likelihood)  # type: ignore[no-untyped-call]
    return found


class _Inside(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, likelihood: Likelihood) -> Tensor:
        context.likelihood, context.odds = likelihood, logits.detach().cpu().double().exp().numpy()
        return torch.from_numpy(likelihood.log_probabilities(context.odds)).to(logits)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (counts,) = gradients
        gradient = context.likelihood.gradient(context.odds, counts.cpu().double().numpy())
        return torch.from_numpy(gradient).to(counts), None
