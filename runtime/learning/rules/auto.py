"""The default rule, which moves a parameter only while dev clearly asks for it."""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from genc.compiler.example import Example, Traced
from genc.runtime.learning import lexicons
from genc.runtime.learning.alignment import alignments, standardised
from genc.runtime.learning.checkpoints import State
from genc.runtime.learning.evidence import Evidence
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.rules.rule import Rule, Setting
from genc.runtime.learning.understudy import Understudy

FOLDS = 10
MAX_GUIDE = 320
THRESHOLD = 2.0
ROUNDS = 24
WIDE_ROUNDS = 6
ROUND_SIZE = 400
REHEARSAL_RATE = 0.3
REHEARSAL_MEMORY = 0.8
PERIOD = 5
PROBE_SIZE = 48
PROBE_RATE = 0.2
PROBE_MEMORY = 0.97
PROBE_FOLDS = 4
PROBE_THRESHOLD = 2.0
START = 0.15
PULL = 0.3
POOL = 0.4
FLOOR = 0.05

def mean_length(examples):
    return sum(len(e.text) for e in examples) / len(examples)


class Witness:
    """One source of gradients: what it has said lately, and all that it has ever said."""

    def __init__(self, guide: Sequence[Example], folds: int, size: int, memory: float) -> None:
        self.folds = [guide[fold::folds] for fold in range(min(folds, len(guide)))]
        self.recent = Evidence(len(self.folds), size, memory)
        self.overall = Evidence(len(self.folds), size)

    def testify(self, gradients: Tensor, noise: Tensor) -> Evidence:
        self.overall.add(gradients, noise)
        self.recent.add(gradients, noise)
        return self.recent


class Auto(Rule):
    uses_dev = True
    may_give_up = True

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        guide, size = setting.guide[:MAX_GUIDE], len(self.tuner.vector)
        self.counts = Witness(guide, FOLDS, size, REHEARSAL_MEMORY)
        self.model = Witness(guide, PROBE_FOLDS, size, PROBE_MEMORY)
        self.active = self.tuner.can_learn and len(guide) > 1
        self.longest = 1.5 * max(mean_length(setting.train), self._length())
        if self.active:
            self._focus_lexicons()
            self._rehearse()

    def _focus_lexicons(self) -> None:
        tuner, setting = self.tuner, self.setting
        mentioned = lexicons.mentions(setting.guide) - lexicons.mentions(setting.train)
        target = tuner.vector.clone()
        for site in tuner.program.sites:
            if site.size >= lexicons.LONG:
                odds = tuner.parameters.choices.odds[site.slice]
                target[site.slice] = lexicons.focus(site, odds, mentioned)
        tuner.move(target * tuner.parameters.learnt)

    def _rehearse(self) -> None:
        tuner, setting, p = self.tuner, self.setting, self.tuner.parameters
        train = Random(setting.seed).sample(setting.train, min(len(setting.train), ROUND_SIZE // 4))
        understudy = Understudy(setting.task, train, self.counts.folds)
        chunks = torch.arange(ROUND_SIZE) % FOLDS == torch.arange(FOLDS)[:, None]
        for round_ in range(ROUNDS):
            wide = (p.widths & p.learnt).double() * (round_ < WIDE_ROUNDS)
            point, weights = tuner.towards(tuner.vector + wide)
            tuner.sampler.set_weights(weights)
            batch = tuner.sample(ROUND_SIZE)
            benefits = understudy.benefits(batch)
            benefits -= benefits.mean(1, keepdim=True)
            gradients = p.score(point, batch, torch.cat([benefits, chunks * benefits.sum(0)]))
            by_fold, by_chunk = gradients[:-FOLDS] * (1 - wide), gradients[-FOLDS:] * (1 - wide)
            recent = self.counts.testify(by_fold, FOLDS * by_chunk.var(0) + FLOOR * benefits.sum(0).var() / ROUND_SIZE)
            self._follow(recent, THRESHOLD * ~(p.slopes & (round_ < WIDE_ROUNDS)), REHEARSAL_RATE)

    def tune(
        self, learner: Learner, step: int, generated: Sequence[Traced], log_likelihoods: Tensor
    ) -> None:
        if not self.active or step % PERIOD or step < START * learner.plan.steps:
            return
        tuner, folds = self.tuner, self.model.folds
        fold = step // PERIOD % len(folds)
        random = Random(f"{self.setting.seed}/align/{step}")
        held_out = random.sample(folds[fold], min(len(folds[fold]), learner.plan.batch))
        batch = tuner.sample(PROBE_SIZE)
        rewards = alignments(learner, held_out, batch)
        gradients = torch.zeros_like(self.model.recent.sums)
        gradients[fold] = tuner.parameters.score(tuner.vector, batch, standardised(rewards))
        self._follow(
            self.model.testify(gradients, gradients[fold].square() + FLOOR / PROBE_SIZE), PROBE_THRESHOLD, PROBE_RATE
        )

    def _follow(self, evidence: Evidence, threshold: float, rate: float) -> None:
        before = self.tuner.vector
        push = evidence.strength(self._pooled) - PULL * before
        step = rate * push.sign() * (push.abs() - threshold).clamp(0, 2)
        for share in 1, 0.25, 0:
            self.tuner.move(before + share * step)
            if not step.any() or self._length() <= self.longest:
                break

    def _length(self):
        return mean_length(self.tuner.sampler.draw(200, self.setting.seed))

    def _pooled(self, variance):
        choices = self.tuner.parameters.choices
        odds = choices.odds_at(self.tuner.vector)
        floor = odds / choices.site_totals(odds) * choices.site_totals(variance[: len(odds)])
        return torch.cat([torch.maximum(variance[: len(odds)], POOL * floor.nan_to_num()), variance[len(odds):]])

    def evidence(self) -> list[float] | None:
        if not self.active:
            return None
        first, second = self.counts.overall.strength(self._pooled), self.model.overall.strength(self._pooled)
        stronger = torch.where(first.abs() > second.abs(), first, second)
        self.both = first, second
        return stronger[: len(self.tuner.weights.odds)].tolist()

    def state(self) -> State:
        model = self.model
        return super().state() | {"recent": model.recent.state(), "overall": model.overall.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.model.recent.restore(state["recent"])
        self.model.overall.restore(state["overall"])
