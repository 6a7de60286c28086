"""`model pretrained`: a Hugging Face encoder, fine-tuned, or frozen under an LSTM."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded, Encoder, word_inputs
from genc.runtime.models.encoders.recurrent import Recurrent
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.precision import fast_arithmetic
from genc.runtime.models.tensors import Tensors, length_mask, masked_mean, padded, zero_embedding
from genc.runtime.text.words import MARKS, Passage

if TYPE_CHECKING:
    from tokenizers import Encoding

_MAX_DEPTH = 8
_GROUP_COST = 100
"""What one more call of the network costs, in padded pieces."""


class _Pieces(NamedTuple):
    """A passage as the network's tokeniser cuts it, in windows that the network can take."""

    windows: list[list[int]]
    marks: list[list[int]]
    places: list[int]
    """For each word, the piece that holds its first character, counted over the windows."""
    depths: list[int]
    """How far into that piece each word starts, which tells apart words that share one."""


class Pretrained(Encoder):
    def __init__(self, hub_model: HubModel, plan: ModelPlan) -> None:
        super().__init__()
        self.hub_model = hub_model
        self.word_dropout = plan.word_dropout or 0.0
        network = hub_model.network("AutoModel")
        self.network = network.get_encoder() if hub_model.has_decoder else network
        self.width = hub_model.config.hidden_size
        self.marks = zero_embedding(MARKS, self.width)
        self.depths = zero_embedding(_MAX_DEPTH, self.width)
        self.dropout = nn.Dropout(plan.dropout or 0.0)
        self.reader = Recurrent(self.width, plan, layers=1) if plan.frozen else None
        self.learning_rate = 2e-4 * 384 / max(self.width, 384)
        if self.reader:
            self.network.requires_grad_(False)
            self.width, self.learning_rate = self.reader.width, 0.005

    def fine_tuned(self) -> Iterable[nn.Parameter]:
        return () if self.reader else self.network.parameters()

    def train(self, mode: bool = True) -> "Pretrained":
        """The network's own dropout stays off: on a CPU it costs a third of the time."""
        super().train(mode)
        self.network.eval()
        return self

    def inputs(self, passages: Sequence[Passage]) -> Tensors:
        cut = self._cut(passages)
        windows = [window for pieces in cut for window in pieces.windows]
        starts = accumulate((sum(map(len, pieces.windows)) for pieces in cut), initial=0)
        places = [
            [at + place for place in p.places or [0]] for p, at in zip(cut, starts, strict=False)
        ]
        return {
            "pieces": self._with_dropout(padded(windows)),
            "piece_marks": padded([marks for pieces in cut for marks in pieces.marks]),
            "lengths": torch.tensor([max(1, len(window)) for window in windows]),
            "places": padded(places),
            "depths": padded([pieces.depths for pieces in cut]).clamp(0, _MAX_DEPTH - 1),
            **word_inputs(passages),
        }

    def _cut(self, passages: Sequence[Passage]) -> list[_Pieces]:
        texts = [passage.words.text or " " for passage in passages]
        tokenizer = self.hub_model.tokenizer.backend_tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.hub_model.limit)
        encodings = [tokenizer.encode(text) for text in texts]
        return [
            _aligned(passage, [first, *first.overflowing])
            for passage, first in zip(passages, encodings, strict=True)
        ]

    def _with_dropout(self, pieces: Tensor) -> Tensor:
        if not (self.training and self.word_dropout):
            return pieces
        tokenizer = self.hub_model.tokenizer
        ordinary = ~torch.isin(pieces, torch.tensor(tokenizer.all_special_ids))
        dropped = ordinary & (torch.rand(pieces.shape) < self.word_dropout)
        return pieces.masked_fill(dropped, tokenizer.mask_token_id or tokenizer.unk_token_id or 0)

    def forward(self, inputs: Tensors) -> Encoded:
        states = nn.functional.embedding(inputs["places"], self._piece_states(inputs))
        states, mask = self.dropout(states + self.depths(inputs["depths"])), inputs["mask"]
        if self.reader:
            encoded: Encoded = self.reader(states + self.marks(inputs["marks"]), inputs)
            return encoded
        return Encoded(states, mask, masked_mean(states, mask[:, None]).squeeze(1))

    def _piece_states(self, inputs: Tensors) -> Tensor:
        """The states of all windows' pieces, end to end."""
        lengths = inputs["lengths"]
        vectors = self.network.get_input_embeddings()(inputs["pieces"])
        if not self.reader:
            vectors = vectors + self.marks(inputs["piece_marks"])
        live = length_mask(lengths, vectors.shape[1])
        states: Tensor = vectors.new_zeros(*live.shape, self.hub_model.config.hidden_size)
        with fast_arithmetic(self):
            for rows, width in _groups(lengths.tolist()):
                output = self.network(
                    inputs_embeds=vectors[rows, :width], attention_mask=live[rows, :width].long()
                )
                states[rows, :width] = output.last_hidden_state.float()
        return states[live]


def _aligned(passage: Passage, encodings: Sequence["Encoding"]) -> _Pieces:
    words, word_marks = passage.words, passage.marks()
    offsets = [offset for encoding in encodings for offset in encoding.offsets]
    # Special pieces cover no text. A text that the tokeniser drops whole has only those.
    real = [index for index, (start, end) in enumerate(offsets) if end > start] or [0]
    ends = [offsets[index][1] for index in real]
    places = [real[min(bisect_right(ends, start), len(real) - 1)] for start in words.starts]

    def mark(start: int, end: int) -> int:
        return max((word_marks[word] for word in words.covering(start, end)), default=0)

    return _Pieces(
        [encoding.ids or [0] for encoding in encodings],
        [[mark(*at) if passage.marked else 0 for at in e.offsets] for e in encodings],
        places,
        [start - offsets[place][0] for start, place in zip(words.starts, places, strict=True)],
    )


def _groups(lengths: Sequence[int]) -> list[tuple[list[int], int]]:
    """Rows of about the same length, and that length: together they waste least on padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    cheapest: list[tuple[int, list[tuple[list[int], int]]]] = [(0, [])]
    for end, row in enumerate(order, 1):
        costs = [cheapest[start][0] + (end - start) * lengths[row] for start in range(end)]
        start = costs.index(min(costs))
        groups = [*cheapest[start][1], (order[start:end], lengths[row])]
        cheapest.append((costs[start] + _GROUP_COST, groups))
    return cheapest[-1][1]
