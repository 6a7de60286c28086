"""`embeddings = "..."`: a pretrained model's word vectors, without the cost of its layers."""

from collections.abc import Sequence

from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.tensors import padded
from genc.runtime.text.pieces import cut_words

_MAX_REMEMBERED = 100_000
_NONE = -1
_LENGTH = 4
"""Of each word's vector: long enough to outweigh what is learnt from a few examples."""


class WordVectors(nn.Module):
    def __init__(self, hub_model: HubModel, plan: ModelPlan) -> None:
        super().__init__()
        self.hub_model = hub_model
        self.tokenizer = hub_model.aligning_tokenizer()
        table = hub_model.network("AutoModel").get_input_embeddings().weight
        self.table = nn.Parameter(table - table.mean(0), requires_grad=False)
        self.dropout = nn.Dropout(plan.dropout or 0.0)
        self.projection = nn.Linear(table.shape[1], plan.hidden, bias=False)
        self._known: dict[str, list[int]] = {}

    def pieces(self, words: Sequence[str]) -> Tensor:
        if len(self._known) > _MAX_REMEMBERED:
            self._known.clear()
        new = list(set(words) - self._known.keys())
        self._known.update(zip(new, cut_words(self.tokenizer, new), strict=True))
        return padded([self._known[word] for word in words], _NONE)

    def forward(self, pieces: Tensor) -> Tensor:
        """A vector for each row of pieces."""
        present = (pieces != _NONE).float()
        sums = nn.functional.embedding_bag(
            pieces.clamp(min=0), self.table, mode="sum", per_sample_weights=present
        )
        vectors: Tensor = self.projection(self.dropout(_LENGTH * nn.functional.normalize(sums)))
        return vectors
