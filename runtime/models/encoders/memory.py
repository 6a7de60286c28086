"""`model memory`, for questions that chain the facts of a story.

After the query-reduction network of Seo, Min, Farhadi and Hajishirzi (ICLR 2017). The last
sentence is the query. Each layer passes over the sentences and lets those that matter rewrite
it, so that "where is the apple?" becomes "where is Mary?" and then "kitchen". Unlike there, what
a sentence writes is linear in it, and gates start as dot products: both shorten training.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime.models.encoders.encoder import Encoded, Reader
from genc.runtime.models.tensors import Tensors, length_mask, padded
from genc.runtime.text.words import Passage

_PLACES = 16
_MAX_SENTENCES = 1024
_RELUCTANCE = 4
"""The bias against updating: most sentences have nothing to do with the query."""


class Memory(Reader):
    learning_rate = 0.005

    def __init__(self, width: int, plan: ModelPlan) -> None:
        super().__init__()
        self.width = width
        self.place_weights = nn.Embedding(_PLACES, width)
        nn.init.ones_(self.place_weights.weight)
        self.hops = nn.ModuleList(_Hop(width) for _ in range(plan.layers or 2))

    def inputs(self, passages: Sequence[Passage]) -> Tensors:
        sentences = padded([passage.words.sentences for passage in passages])
        if (count := int(sentences.max()) + 1) > _MAX_SENTENCES:
            message = f"a text has {count} sentences, and a memory takes {_MAX_SENTENCES}"
            raise error("too-long", message, fix="shorten it, or use `model lstm`")
        positions = torch.arange(sentences.shape[1])
        opens = sentences.diff(prepend=sentences[:, :1]) != 0
        places = (positions - (positions * opens).cummax(1).values).clamp(max=_PLACES - 1)
        return {"sentences": sentences, "places": places}

    def forward(self, vectors: Tensor, inputs: Tensors) -> Encoded:
        mask, owners = inputs["mask"], inputs["sentences"][..., None].expand_as(vectors)
        last, rows = inputs["sentences"].amax(1), torch.arange(len(mask), device=mask.device)
        weighted = vectors * self.place_weights(inputs["places"]) * mask[..., None]
        empty = vectors.new_zeros(len(mask), int(last.max()) + 1, self.width)
        sentences = _normalised(empty.scatter_add(1, owners, weighted))
        question, is_fact = sentences[rows, last], length_mask(last, empty.shape[1])
        queries = question[:, None].expand_as(sentences)
        for hop in self.hops:
            queries = hop(sentences, queries, is_fact, is_last=hop is self.hops[-1])
        # With no facts before it, a text has only itself to go on.
        summary = torch.where((last == 0)[:, None], question, queries[rows, last])
        return Encoded(vectors + queries.gather(1, owners), mask, summary)


class _Hop(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gates = nn.Linear(width, 3)
        nn.init.constant_(self.gates.weight, width**-0.5)  # At first, a plain dot product.
        self.value = nn.Linear(width, width)

    def forward(self, sentences: Tensor, queries: Tensor, is_fact: Tensor, is_last: bool) -> Tensor:
        queries = _normalised(queries)
        update, reset, reset_back = self.gates(sentences * queries).unbind(-1)
        update = (update - _RELUCTANCE).masked_fill(~is_fact, -30)
        values: Tensor = self.value(sentences)
        if is_last:
            return _carried(update) @ values
        forwards = _carried(update) * reset.sigmoid()[:, None]
        backwards = _carried(update.flip(1)).flip(1, 2) * reset_back.sigmoid()[:, None]
        reduced: Tensor = (forwards + backwards) @ values
        return queries + reduced


def _normalised(vectors: Tensor) -> Tensor:
    return nn.functional.layer_norm(vectors, vectors.shape[-1:])


def _carried(update: Tensor) -> Tensor:
    """[n, t, s]: how much of what sentence s wrote is left at t. This unrolls the recurrence
    h[t] = z[t] new[t] + (1 - z[t]) h[t - 1], with z the sigmoid of `update`."""
    kept = nn.functional.logsigmoid(-update).cumsum(1)
    since = (kept[:, :, None] - kept[:, None]).clamp(-30, 0).exp().tril()
    return since * update.sigmoid()[:, None]
