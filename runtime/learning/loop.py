"""The one training loop: Algorithm 1 of Bouchard, Stenetorp and Riedel (2016)."""

from collections.abc import Iterator, Sequence
from math import ceil, floor
from random import Random

import msgspec
import torch
from attrs import frozen

from genc.compiler.example import Example
from genc.compiler.plans.training import TrainPlan
from genc.runtime.learning.audit import Audit
from genc.runtime.learning.epochs import Epochs
from genc.runtime.learning.outcome import Point
from genc.runtime.learning.rules import Rule
from genc.runtime.learning.selection import Selection
from genc.runtime.tuning.state import State

LEGS = 12
"""Training pauses this often, to score dev and to let the caller report and save."""


@frozen
class Schedule:
    """Warm-up, then steps with dev held out, then the refit on all labels."""

    plan: TrainPlan

    @property
    def total(self) -> int:
        return self.plan.warmup + self.plan.steps

    @property
    def refit(self) -> int:
        """The first step that trains on dev."""
        return self.total - floor(self.plan.refit * self.plan.steps)

    @property
    def pauses(self) -> list[int]:
        return sorted({self.refit, *(ceil(self.total * leg / LEGS) for leg in range(1, LEGS + 1))})

    def pace(self, step: int) -> float:
        """The factor on the learning rate, which falls to zero over the last steps."""
        return min(1.0, (self.total - step) / max(1.0, self.plan.decay * self.plan.steps))

    def real_count(self, step: int, share: float) -> int:
        """Rounded so that the share is right on average, however small it is."""
        per_batch = share * self.plan.batch
        return floor((step + 1) * per_batch) - floor(step * per_batch)


class Training:
    def __init__(
        self, rule: Rule, selection: Selection, audit: Audit, dev: Sequence[Example]
    ) -> None:
        train, seed = rule.setting.train, rule.setting.seed
        self.learner = selection.learner
        self.rule = rule
        self.selection = selection
        self.audit = audit
        self.seed = seed
        self.schedule = Schedule(self.learner.plan)
        self.train = Epochs(train, f"{seed}/train")
        self.all_labels = Epochs([*train, *dev], f"{seed}/all")
        self.step = 0
        self.curve: list[Point] = []

    def run(self, until: int) -> Iterator[float]:
        """Train up to one of the schedule's pauses, yielding each step's loss."""
        for pause in (pause for pause in self.schedule.pauses if self.step < pause <= until):
            # With a seed for each leg, a checkpoint needs no random state.
            torch.manual_seed(Random(f"{self.seed}/{self.step}").getrandbits(63))
            losses = []
            while self.step < pause:
                losses.append(self._take_step())
                if self.step == pause:
                    self._end_leg(sum(losses) / len(losses))
                yield losses[-1]

    def _take_step(self) -> float:
        plan, rule, schedule = self.learner.plan, self.rule, self.schedule
        dev_is_held_out = self.step < schedule.refit
        may_tune = dev_is_held_out or not rule.uses_dev
        labelled = self.train if dev_is_held_out else self.all_labels

        real = labelled.take(schedule.real_count(self.step, rule.real))
        step = self.step - plan.warmup
        generated = self.audit(rule.draw(self.learner, step, plan.batch - len(real)))
        log_likelihoods = self.learner.step([*real, *generated], schedule.pace(self.step))
        if step >= 0 and rule.tuner.can_learn and may_tune:
            rule.tune(self.learner, step, generated, log_likelihoods[len(real) :])

        self.step += 1
        return -log_likelihoods.mean().item()

    def _end_leg(self, loss: float) -> None:
        dev = self.selection.consider() if self.step <= self.schedule.refit else None
        self.curve.append(Point(self.step, loss, dev, self.rule.real, self.rule.tuner.weights))
        if self.step == self.schedule.refit:
            self.selection.adopt()

    @property
    def is_paused(self) -> bool:
        """Whether `state` now holds all that is needed to go on exactly."""
        return bool(self.curve) and self.curve[-1].step == self.step

    def state(self) -> State:
        return {
            "learner": self.learner.state(),
            "rule": self.rule.state(),
            "selection": self.selection.state(),
            "positions": [self.train.position, self.all_labels.position],
            "leaked": self.audit.leaked,
            "curve": self.curve,
        }

    def restore(self, state: State) -> None:
        self.learner.restore(state["learner"])
        self.rule.restore(state["rule"])
        self.selection.restore(state["selection"])
        self.train.position, self.all_labels.position = state["positions"]
        self.audit.leaked = state["leaked"]
        self.curve = msgspec.convert(state["curve"], list[Point])
        self.step = self.curve[-1].step
