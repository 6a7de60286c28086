"""A recurrent decoder that attends to the input and can copy from it.

A token is a number: its place in the vocabulary or, for any other word of the input, the
vocabulary's size plus the word's first position. So a word has one number however it is made.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.encoders.recurrent import recurrent_layer
from genc.runtime.models.tensors import IMPOSSIBLE, UNKNOWN, attend, masked_mean

END = 1
"""The token that closes an output. It also stands before the first."""

NOT_COPIED = -1

State = Tensor | tuple[Tensor, Tensor]


class Input(NamedTuple):
    states: Tensor
    mask: Tensor
    tokens: Tensor
    """The token that copying each word gives, or `NOT_COPIED`."""


class Decoder(nn.Module):
    def __init__(self, width: int, plan: ModelPlan, size: int) -> None:
        super().__init__()
        self.size = size
        self.embedding = nn.Embedding(size, plan.hidden)
        self.opening = nn.Linear(width, plan.hidden)
        self.copied = nn.Linear(width, plan.hidden, bias=False)
        self.recurrent = recurrent_layer(plan.hidden, plan)
        self.query = nn.Linear(plan.hidden, width, bias=False) if plan.attention else None
        self.combine = nn.Linear(plan.hidden + width * plan.attention, plan.hidden)
        self.write = nn.Linear(plan.hidden, size)
        self.point = nn.Linear(plan.hidden, width)
        self.scale = min(1.0, 128 / width)  # Wide pretrained states would saturate the softmax.

    def start(self, encoded: Encoded) -> State:
        opening = self.opening(encoded.summary)[None]
        return (opening.tanh(), opening) if isinstance(self.recurrent, nn.LSTM) else opening.tanh()

    def forward(self, given: Input, previous: Tensor, state: State) -> tuple[Tensor, State]:
        """An output after each token [n, steps]. Attention is not fed back, so training takes
        all steps in one call; a copied token brings its word's state instead."""
        origins = previous[..., None] == given.tokens[:, None]
        vectors = self.embedding(previous.masked_fill(previous >= self.size, UNKNOWN))
        vectors = vectors + self.copied(masked_mean(given.states, origins))
        outputs, state = self.recurrent(vectors, state)
        if self.query:
            scores = self.query(outputs) @ given.states.mT * self.scale
            outputs = torch.cat([outputs, attend(scores, given.states, given.mask)], -1)
        return self.combine(outputs).tanh(), state

    def log_probabilities(self, given: Input, outputs: Tensor) -> Tensor:
        """[n, steps, tokens]. Writing and copying compete in one softmax, and then add up."""
        pointing = self.point(outputs) @ given.states.mT * self.scale
        pointing = pointing.masked_fill((given.tokens == NOT_COPIED)[:, None], IMPOSSIBLE)
        shares = torch.cat([self.write(outputs), pointing], -1).softmax(-1)
        written, copied = shares.tensor_split([self.size], -1)
        tokens = given.tokens.clamp(min=0)[:, None].expand_as(copied)
        totals = nn.functional.pad(written, (0, copied.shape[-1])).scatter_add(-1, tokens, copied)
        return (totals + 1e-30).log()

    def search(self, given: Input, state: State, beam: int, limit: int) -> tuple[Tensor, Tensor]:
        """Beam search: tokens [n * beam, steps] and their log-probabilities [n, beam].

        `given` and `state` hold each input `beam` times in a row.
        """
        tokens = torch.full_like(given.tokens[:, :1], END)
        firsts = torch.arange(0, len(tokens), beam, device=tokens.device)[:, None]
        scores = given.states.new_full((len(firsts), beam), IMPOSSIBLE)
        scores[:, 0] = 0
        ended = torch.zeros_like(tokens[:, 0], dtype=torch.bool)
        while tokens.shape[1] <= limit and not ended.all():
            outputs, state = self(given, tokens[:, -1:], state)
            steps = self.log_probabilities(given, outputs)[:, 0]
            steps[:, UNKNOWN] = steps[ended] = IMPOSSIBLE
            steps[:, self.size :].masked_fill_(~self._is_first(given), IMPOSSIBLE)
            steps[ended, END] = 0
            scores, best = (scores.view(-1, 1) + steps).view(len(firsts), -1).topk(beam)
            rows = (firsts + best // steps.shape[1]).flatten()
            tokens = torch.cat([tokens[rows], best.view(-1, 1) % steps.shape[1]], 1)
            state, ended = select(state, rows), tokens[:, -1] == END
        return tokens[:, 1:], scores

    def _is_first(self, given: Input) -> Tensor:
        """Which of the numbers past the vocabulary stand for a word."""
        positions = torch.arange(given.tokens.shape[1], device=given.tokens.device)
        return given.tokens == self.size + positions


def select(state: State, rows: Tensor) -> State:
    return state[:, rows] if isinstance(state, Tensor) else (state[0][:, rows], state[1][:, rows])


def shifted(tokens: Tensor) -> Tensor:
    """The token before each token."""
    return nn.functional.pad(tokens[:, :-1], (1, 0), value=END)
