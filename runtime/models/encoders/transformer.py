"""`model transformer`."""

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime.models.encoders.encoder import Encoded, Reader, max_pooled
from genc.runtime.models.tensors import Tensors

_HEADS = 4
_MAX_WORDS = 4096


class Transformer(Reader):
    """A convolution before the layers gives each word its neighbours, which attention alone is
    slow to find in a few hundred steps."""

    learning_rate = 0.003

    def __init__(self, width: int, plan: ModelPlan) -> None:
        super().__init__()
        if width % _HEADS:
            message = f"`hidden` must be a multiple of {_HEADS}, the number of attention heads"
            fix = f"write `hidden = {width + -width % _HEADS}`"
            raise error("bad-entry", message, plan.at("hidden"), fix)
        self.width = width
        self.neighbours = nn.Conv1d(width, width, kernel_size=3, padding=1)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, _HEADS, 2 * width, dropout=0, batch_first=True, norm_first=True
            )
            for _ in range(plan.layers or 2)
        )
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(plan.dropout or 0.0)

    def forward(self, vectors: Tensor, inputs: Tensors) -> Encoded:
        mask = inputs["mask"]
        if mask.shape[1] > _MAX_WORDS:
            message = f"a text has {mask.shape[1]} words, and a transformer takes {_MAX_WORDS}"
            raise error("too-long", message, fix="shorten it, or use `model lstm`")
        vectors = 4 * vectors * mask[..., None]  # About as large as the positions' waves.
        vectors = vectors + self.neighbours(vectors.mT).mT + _positions(vectors)
        for layer in self.layers:
            vectors = layer(vectors, src_key_padding_mask=~mask)
        return max_pooled(self.dropout(self.norm(vectors)), mask)


def _positions(vectors: Tensor) -> Tensor:
    _, length, width = vectors.shape
    rates = torch.logspace(0, -3, width // 2, device=vectors.device)
    angles = torch.arange(length, device=vectors.device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], -1)
