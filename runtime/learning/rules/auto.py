"""The default rule. `docs/method.md` gives the reason for each part, and what it measures."""

from collections.abc import Sequence

import torch
from torch import Tensor

from genc.compiler.example import Traced
from genc.runtime.learning.alignment import alignments
from genc.runtime.learning.audit import require_fit
from genc.runtime.learning.evidence import Evidence, Steering, advantages_of
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.lexicons import focus_lexicons
from genc.runtime.learning.picking import pick_unlearnt
from genc.runtime.learning.rehearsal import rehearse
from genc.runtime.learning.rules.rule import Rule, Setting
from genc.runtime.tuning.state import State

PERIOD = 8
"""Steps between two measurements of alignment."""

QUIET_SHARE = 0.15
"""Alignment and picking wait for this share of the steps: an untrained model has little to say."""

POOL = 3
"""Examples drawn for each one that is trained on."""

BATCH = 48
FOLDS = 4
MEMORY = 0.97
RATE = 0.2

REACH = 1.25
"""Alignment moves a logit no further. It favours hard examples, which have large gradients, and
would otherwise drive out easy ones that are just as right."""


class Auto(Rule):
    """Before training, focuses long lists and rehearses. During it, aligns and picks."""

    uses_dev = True
    may_give_up = True

    @classmethod
    def suits(cls, setting: Setting) -> bool:
        return len(setting.guide) > 1  # One example cannot show whether it is typical.

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.aligned = self.rehearsed = Evidence(self.tuner, setting.guide, FOLDS, MEMORY)
        self.steering = Steering(self.tuner, setting.train)
        if self.tuner.can_learn:
            focus_lexicons(self.tuner, setting.train, setting.guide)
            self.rehearsed = rehearse(self.steering, setting.task, setting.train, setting.guide)
        self.steering.confine_logits(REACH)

    def draw(self, learner: Learner, step: int, count: int) -> list[Traced]:
        if not count or step < QUIET_SHARE * learner.plan.steps:
            return super().draw(learner, step, count)
        pool = self.tuner.sample(POOL * count)
        require_fit(self.setting.task, pool)
        return pick_unlearnt(learner, pool, count, f"{self.setting.seed}/picking/{step}")

    def tune(
        self, learner: Learner, step: int, generated: Sequence[Traced], log_likelihoods: Tensor
    ) -> None:
        if step % PERIOD or step < QUIET_SHARE * learner.plan.steps:
            return
        fold = step // PERIOD % len(self.aligned.folds)
        seed = f"{self.setting.seed}/alignment/{step}"
        batch = self.tuner.sampler.draw(BATCH, seed)
        rewards = alignments(learner, self.aligned.folds[fold], batch, seed)
        advantages = advantages_of(rewards, batch, self.setting.task)
        gradient = self.tuner.parameters.score(self.tuner.vector, batch, advantages)
        in_fold = torch.arange(len(self.aligned.folds))[:, None] == fold
        self.aligned.add(gradient * in_fold, gradient.square(), advantages)
        self.steering.follow(self.aligned, RATE)

    def evidence(self) -> list[float]:
        first, second = self.rehearsed.overall(), self.aligned.overall()
        stronger = torch.where(first.abs() > second.abs(), first, second)
        return stronger[: len(self.tuner.weights.odds)].tolist()

    def state(self) -> State:
        return super().state() | {"aligned": self.aligned.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.aligned.restore(state["aligned"])
