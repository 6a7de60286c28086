"""`model pretrained`: a Hugging Face encoder, fine-tuned, or frozen under an LSTM."""

from collections.abc import Iterable, Sequence
from itertools import chain

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded, Encoder, word_inputs
from genc.runtime.models.encoders.packing import first_position, pack, states_of
from genc.runtime.models.encoders.recurrent import Recurrent
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.precision import fast_arithmetic
from genc.runtime.models.tensors import Tensors, masked_mean, padded, zero_embedding
from genc.runtime.text.pieces import DEPTHS, cut_passages
from genc.runtime.text.words import MARKS, Passage


class Pretrained(Encoder):
    def __init__(self, hub_model: HubModel, plan: ModelPlan) -> None:
        super().__init__()
        self.hub_model = hub_model
        self.word_dropout = plan.word_dropout or 0.0
        self.network = hub_model.encoder()
        self.tokenizer = hub_model.aligning_tokenizer()
        with hub_model.errors():
            self.first_position = first_position(self.network)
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
        """Of a piece's vector and of its state, which differ in ALBERT and the small ELECTRA."""
        vectors = self.network.get_input_embeddings()(torch.zeros(1, 8, dtype=torch.long))
        return vectors.shape[-1], self.network(inputs_embeds=vectors).last_hidden_state.shape[-1]

    def fine_tuned(self) -> Iterable[nn.Parameter]:
        return () if self.reader else self.network.parameters()

    def train(self, mode: bool = True) -> "Pretrained":
        """The network's own dropout stays off: on a CPU it costs a third of the time."""
        super().train(mode)
        self.network.eval()
        return self

    def inputs(self, passages: Sequence[Passage]) -> Tensors:
        pieces = cut_passages(self.tokenizer, passages, self.hub_model.limit)
        lengths = [len(window) for window in pieces.windows]
        owners, positions, cells = pack(lengths, shared=self.first_position is not None)

        def on_grid(windows: Sequence[Sequence[int]]) -> Tensor:
            flat = padded([[*chain(*windows)]])[0]
            return owners.new_zeros(owners.numel()).index_copy(0, cells, flat).view_as(owners)

        return {
            "pieces": self._with_dropout(on_grid(pieces.windows)),
            "piece_marks": on_grid(pieces.marks),
            "windows": owners,
            "positions": positions,
            "places": cells[padded(pieces.places)],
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
        """The states of all rows' pieces, end to end."""
        vectors = self.piece_vectors(inputs["pieces"], inputs["piece_marks"])
        windows, positions = inputs["windows"], inputs["positions"]
        with fast_arithmetic(self):
            states = states_of(self.network, vectors, windows, positions, self.first_position)
        return states.flatten(0, 1)
