"""`model pretrained`: a Hugging Face encoder, fine-tuned, or frozen under an LSTM."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded, Encoder, word_inputs
from genc.runtime.models.encoders.recurrent import Recurrent
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.precision import fast_arithmetic
from genc.runtime.models.tensors import Tensors, length_mask, masked_mean, padded, zero_embedding
from genc.runtime.text.pieces import DEPTHS, cut_passages
from genc.runtime.text.words import MARKS, Passage

_GROUP_COST = 100
"""What one more call of the network costs, in padded pieces."""


class Pretrained(Encoder):
    def __init__(self, hub_model: HubModel, plan: ModelPlan) -> None:
        super().__init__()
        self.hub_model = hub_model
        self.word_dropout = plan.word_dropout or 0.0
        self.network = hub_model.encoder()
        self.tokenizer = hub_model.aligning_tokenizer()
        with hub_model.errors():
            piece_width, self.width = self._widths()
        self.marks = zero_embedding(MARKS, self.width if plan.frozen else piece_width)
        self.depths = zero_embedding(DEPTHS, self.width)
        self.dropout = nn.Dropout(plan.dropout or 0.0)
        self.reader = Recurrent(self.width, plan, layers=1) if plan.frozen else None
        self.learning_rate = 2e-4 * 384 / max(self.width, 384)
        if self.reader:
            self.network.requires_grad_(False)
            self.width, self.learning_rate = self.reader.width, 0.005

    @torch.no_grad()
    def _widths(self) -> tuple[int, int]:
        """Of a piece's vector and of its state, which differ in ALBERT and the small ELECTRA.
        Measuring them also shows whether the network can be called as we call it."""
        pieces = torch.zeros(1, 8, dtype=torch.long)
        vectors = self.network.get_input_embeddings()(pieces)
        return vectors.shape[-1], self._states(vectors, pieces == 0).shape[-1]

    def fine_tuned(self) -> Iterable[nn.Parameter]:
        return () if self.reader else self.network.parameters()

    def train(self, mode: bool = True) -> "Pretrained":
        """The network's own dropout stays off: on a CPU it costs a third of the time."""
        super().train(mode)
        self.network.eval()
        return self

    def inputs(self, passages: Sequence[Passage]) -> Tensors:
        pieces = cut_passages(self.tokenizer, passages, self.hub_model.limit)
        return {
            "pieces": self._with_dropout(padded(pieces.windows)),
            "piece_marks": padded(pieces.marks),
            "lengths": torch.tensor([len(window) for window in pieces.windows]),
            "places": padded(pieces.places),
            "depths": padded(pieces.depths),
            **word_inputs(passages),
        }

    def _with_dropout(self, pieces: Tensor) -> Tensor:
        if not (self.training and self.word_dropout):
            return pieces
        tokenizer = self.hub_model.tokenizer
        ordinary = ~torch.isin(pieces, torch.tensor(tokenizer.all_special_ids))
        dropped = ordinary & (torch.rand(pieces.shape) < self.word_dropout)
        return pieces.masked_fill(dropped, tokenizer.mask_token_id or tokenizer.unk_token_id or 0)

    def piece_vectors(self, pieces: Tensor, marks: Tensor) -> Tensor:
        vectors: Tensor = self.network.get_input_embeddings()(pieces)
        return vectors if self.reader else vectors + self.marks(marks)

    def forward(self, inputs: Tensors) -> Encoded:
        return self.at_words(self._piece_states(inputs), inputs)

    def at_words(self, piece_states: Tensor, inputs: Tensors) -> Encoded:
        states = nn.functional.embedding(inputs["places"], piece_states)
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
        states: Tensor = vectors.new_zeros(*live.shape, self.depths.embedding_dim)
        with fast_arithmetic(self):
            for rows, width in _groups(lengths.tolist()):
                states[rows, :width] = self._states(vectors[rows, :width], live[rows, :width])
        return states[live]

    def _states(self, vectors: Tensor, live: Tensor) -> Tensor:
        output = self.network(inputs_embeds=vectors, attention_mask=live.long())
        states: Tensor = output.last_hidden_state
        return states.float()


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
