"""`genere`, plus a reward for looking like the real examples."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from zlib import crc32

import torch
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.runtime.data.epochs import epochs
from genc.runtime.text.words import split
from genc.runtime.tuning.rules.online import Online, Update
from genc.runtime.tuning.state import State
from genc.runtime.tuning.tuner import Tuner

BUCKETS = 2**14


class Critic:
    """pτ: a logistic regression that tells real examples from generated ones."""

    def __init__(self) -> None:
        self.weights = torch.zeros(BUCKETS, 1, requires_grad=True)
        self.optimizer = torch.optim.Adagrad([self.weights], lr=0.3, weight_decay=1e-3)

    def step(self, real: Sequence[Example], generated: Sequence[Example]) -> Tensor:
        """The log-odds that each generated example is real, from before learning that it is not."""
        of_real, of_generated = self._log_odds(real), self._log_odds(generated)
        softplus = nn.functional.softplus
        self.optimizer.zero_grad()
        torch.autograd.backward(softplus(-of_real).mean() + softplus(of_generated).mean())
        self.optimizer.step()
        return of_generated.detach()

    def _log_odds(self, examples: Sequence[Example]) -> Tensor:
        rows = [[crc32(f.encode()) % BUCKETS for f in features(example)] for example in examples]
        flat = torch.tensor([bucket for row in rows for bucket in row])
        starts = torch.tensor([0, *accumulate(map(len, rows[:-1]))])
        return nn.functional.embedding_bag(flat, self.weights, starts, mode="sum").squeeze(1)


def features(example: Example) -> Iterator[str]:
    """Words and pairs of words of the text and the target, its spans' labels, and its length."""
    words = split(example.text.lower()).texts
    for part, tokens in ("text", words), ("target", split(str(example.target)).texts):
        yield from (f"{part} {token}" for token in tokens)
        yield from (f"{part} {a} {b}" for a, b in pairwise(["", *tokens, ""]))
    yield from (f"span {span.label}" for span in example.spans)
    yield from (f"longer than {power}" for power in range(len(words).bit_length()))


class Realism(Online):
    def __init__(self, tuner: Tuner, train: Sequence[Example], dev: Sequence[Example]) -> None:
        super().__init__(tuner, train, dev)
        self.critic = Critic()

    def tune(self, update: Update) -> None:
        count = len(update.generated)
        real = epochs(self.train, f"{self.tuner.seed}/critic", update.number * count, count)
        realness = self.tuner.plan.realism * self.critic.step(real, update.generated)
        self.tuner.step(update.generated, update.log_likelihoods + realness)

    def state(self) -> State:
        critic = {"critic": self.critic.weights, "optimizer": self.critic.optimizer.state_dict()}
        return super().state() | critic

    def restore(self, state: State) -> None:
        super().restore(state)
        self.critic.weights.detach().copy_(state["critic"])
        self.critic.optimizer.load_state_dict(state["optimizer"])
