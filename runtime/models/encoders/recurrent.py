"""`model lstm` and `model gru`."""

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded, Reader, max_pooled
from genc.runtime.models.precision import fast_arithmetic
from genc.runtime.models.tensors import Tensors

_WIDE = 192
"""Narrower states gain too little from bfloat16."""


def recurrent_layer(width: int, plan: ModelPlan) -> nn.LSTM | nn.GRU:
    return (nn.GRU if plan.kind == "gru" else nn.LSTM)(width, plan.hidden, batch_first=True)


class Recurrent(Reader):
    """Reads both ways. Mirroring each text within its own length keeps padding out of the
    backward pass, without packed sequences and the slow kernels that they take on a CPU."""

    learning_rate = 0.01

    def __init__(self, width: int, plan: ModelPlan, layers: int | None = None) -> None:
        super().__init__()
        self.width = 2 * plan.hidden
        widths = [width] + [self.width] * ((layers or plan.layers or 1) - 1)
        self.forwards = nn.ModuleList(recurrent_layer(width, plan) for width in widths)
        self.backwards = nn.ModuleList(recurrent_layer(width, plan) for width in widths)
        self.dropout = nn.Dropout(plan.dropout or 0.0)

    def forward(self, vectors: Tensor, inputs: Tensors) -> Encoded:
        mask = inputs["mask"]
        order = _mirror_order(mask)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            # On a GPU, autocast gives these layers float16, whatever type it is asked for.
            with fast_arithmetic(self, pays=self.width >= _WIDE and vectors.is_cpu):
                from_right = _reordered(backwards(_reordered(vectors, order))[0], order)
                states = torch.cat([forwards(vectors)[0], from_right], -1)
            vectors = self.dropout(states.to(vectors.dtype))
        return max_pooled(vectors, mask)


def _mirror_order(mask: Tensor) -> Tensor:
    places = torch.arange(mask.numel(), device=mask.device).view_as(mask)
    mirrored = 2 * places[:, :1] + mask.sum(1, keepdim=True) - 1 - places
    return torch.where(mask, mirrored, places).flatten()


def _reordered(vectors: Tensor, order: Tensor) -> Tensor:
    return vectors.flatten(0, 1).index_select(0, order).view(vectors.shape)
