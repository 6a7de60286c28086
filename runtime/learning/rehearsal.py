"""Tuning before training, against a stand-in for the model."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random

import torch
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.learning.evidence import Evidence, Steering
from genc.runtime.learning.tuner import Tuner
from genc.runtime.learning.understudy import Understudy
from genc.runtime.sampler import SamplingError

ROUNDS = 24
EXPLORING_ROUNDS = 10
BATCH = 400
CHUNKS = 10
FOLDS = 10
MAX_DEV = 320
MEMORY = 0.8
RATE = 0.3


def rehearse(
    steering: Steering, task: TaskPlan, train: Sequence[Example], dev: Sequence[Example]
) -> Evidence:
    """The first rounds explore. Seeds are drawn wider, to reach real data that lies far off, and
    slopes follow noise, since two that must go together each have no gradient alone."""
    tuner, parameters = steering.tuner, steering.tuner.parameters
    evidence = Evidence(tuner, dev[:MAX_DEV], FOLDS, MEMORY)
    shown = Random(tuner.seed).sample(train, min(len(train), BATCH // 4))
    understudy = Understudy(task, shown, evidence.folds)
    for _ in range(EXPLORING_ROUNDS):
        with suppress(SamplingError):  # The spec need not work for values so unlike its own.
            _consult(understudy, tuner, evidence, widening=parameters.widths.double())
        tuner.sampler.set_weights(tuner.weights)
        steering.follow(evidence, RATE, free=parameters.slopes)
    for _ in range(ROUNDS - EXPLORING_ROUNDS):
        _consult(understudy, tuner, evidence, widening=parameters.zeros())
        steering.follow(evidence, RATE)
    return evidence


def _consult(understudy: Understudy, tuner: Tuner, evidence: Evidence, widening: Tensor) -> None:
    point, weights = tuner.towards(tuner.vector + widening)
    tuner.sampler.set_weights(weights)
    batch = tuner.sample(BATCH)
    benefits = understudy.benefits(batch)
    by_fold = benefits - benefits.mean(1, keepdim=True)
    # How the gradient varies between chunks of the batch measures its sampling noise.
    by_chunk = by_fold.sum(0) * (torch.arange(BATCH) % CHUNKS == torch.arange(CHUNKS)[:, None])
    gradients = tuner.parameters.score(point, batch, torch.cat([by_fold, by_chunk]))
    gradients *= widening == 0
    evidence.add(gradients[:-CHUNKS], CHUNKS * gradients[-CHUNKS:].var(0), by_fold.sum(0))
