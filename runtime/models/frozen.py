"""A pretrained encoder that is never trained, so that each text need be encoded only once."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from genc.compiler.example import Example
from genc.runtime.models.hub_model import HubModel
from genc.runtime.models.precision import fast_arithmetic
from genc.runtime.models.tensors import length_mask, padded
from genc.runtime.text.pieces import Pieces, cut_passages
from genc.runtime.text.words import Passage, split

_PIECES_AT_ONCE = 1024
_TEXTS_AT_ONCE = 4096
_MOST_REMEMBERED = 50_000


class FrozenEncoder(nn.Module):
    def __init__(self, hub_model: HubModel) -> None:
        super().__init__()
        self.hub_model = hub_model
        self.network = hub_model.encoder().requires_grad_(False)
        self.tokenizer = hub_model.aligning_tokenizer()
        self._pooled: dict[str, Tensor] = {}
        self._words: dict[str, Tensor] = {}
        with hub_model.errors():
            self.width: int = self.pooled(["a"]).shape[-1]

    def train(self, mode: bool = True) -> "FrozenEncoder":
        return super().train(False)

    def forward(self, pieces: Tensor, mask: Tensor) -> Tensor:
        """[windows, 2, width]: the sum over a window of the last layer's states, and of all other
        layers'. The last layer keeps a text's meaning, and the others more of its wording."""
        output = self.network(pieces, attention_mask=mask.long(), output_hidden_states=True)
        *earlier, last = (mask[:, None].to(each.dtype) @ each for each in output.hidden_states)
        return torch.cat([last, torch.stack(earlier).sum(0)], 1)

    @torch.no_grad()
    def pooled(self, texts: Sequence[str]) -> Tensor:
        """[texts, 2, width], on the CPU: `forward`, summed over each text's windows."""
        for new in _missing(self._pooled, texts):
            pieces = self._cut(new)
            sums = [torch.empty(0)] * len(pieces.windows)
            for rows, inputs, mask in self._batches(pieces):
                for row, total in zip(rows, self(inputs, mask).cpu(), strict=True):
                    sums[row] = total
            parts = torch.split(torch.stack(sums), pieces.counts)
            self._pooled.update(zip(new, (part.sum(0) for part in parts), strict=True))
        return torch.stack([self._pooled[text] for text in texts])

    def sentences(self, texts: Sequence[str]) -> Tensor:
        """A unit vector for each text."""
        return normalize(self.pooled(texts)[:, 0]) if texts else torch.empty(0, self.width)

    @torch.no_grad()
    def words(self, texts: Sequence[str]) -> list[Tensor]:
        """For each text, [words, width]: the state of each word's first piece, to a few digits."""
        for new in _missing(self._words, texts):
            pieces = self._cut(new)
            windows = [torch.empty(0)] * len(pieces.windows)
            with fast_arithmetic(self, always=True):
                for rows, inputs, mask in self._batches(pieces):
                    states = self.network(inputs, attention_mask=mask.long()).last_hidden_state
                    for row, window in zip(rows, states.float().cpu(), strict=True):
                        windows[row] = window[: len(pieces.windows[row])]
            states = torch.cat(windows)
            for text, places in zip(new, pieces.places, strict=True):
                self._words[text] = states[places[: len(split(text))]]
        return [self._words[text] for text in texts]

    def _cut(self, texts: Sequence[str]) -> Pieces:
        passages = [Passage(Example(text), split(text)) for text in texts]
        return cut_passages(self.tokenizer, passages, self.hub_model.limit)

    def _batches(self, pieces: Pieces) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        device = next(self.parameters()).device
        for rows in pieces.by_length(_PIECES_AT_ONCE * (1 if device.type == "cpu" else 32)):
            inputs = padded([pieces.windows[row] for row in rows])
            lengths = torch.tensor([len(pieces.windows[row]) for row in rows])
            yield rows, inputs.to(device), length_mask(lengths, inputs.shape[1]).to(device)


def _missing(known: dict[str, Tensor], texts: Sequence[str]) -> Iterator[list[str]]:
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    new = [text for text in dict.fromkeys(texts) if text not in known]
    for start in range(0, len(new), _TEXTS_AT_ONCE):
        yield new[start : start + _TEXTS_AT_ONCE]
