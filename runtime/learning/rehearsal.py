"""Tuning before training, against a stand-in for the model."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random

import torch
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.learning.evidence import Evidence, Steering, advantages_of
from genc.runtime.learning.understudy import Understudy
from genc.runtime.sampling.sampler import Sampler, SamplingError
from genc.runtime.tuning.tuner import Tuner

ROUNDS = 24
EXPLORING_ROUNDS = 10
BATCH = 400
CHUNKS = 10
FOLDS = 10
MAX_DEV = 320
MEMORY = 0.8
RATE = 0.3

NEGLIGIBLE = 0.05
"""A change of fewer nats is undone. Training then starts exactly as with the written weights,
with the same vocabulary and initial model, and the arms do not differ by luck alone."""


def rehearse(
    steering: Steering, task: TaskPlan, train: Sequence[Example], dev: Sequence[Example]
) -> Evidence:
    """The first rounds draw seeds wider, to reach real data that lies far off. Slopes follow even
    noise, since two that must go together each have no gradient alone."""
    tuner, parameters = steering.tuner, steering.tuner.parameters
    evidence = Evidence(tuner, dev[:MAX_DEV], FOLDS, MEMORY)
    shown = Random(tuner.seed).sample(train, min(len(train), BATCH // 4))
    understudy = Understudy(task, shown, evidence.folds)
    for turn in range(EXPLORING_ROUNDS):
        with suppress(SamplingError):  # The spec need not work for values so unlike its own.
            _consult(understudy, tuner, evidence, turn, widening=parameters.widths.double())
        tuner.sampler.set_weights(tuner.weights)
        steering.follow(evidence, RATE, free=parameters.slopes)
    for turn in range(EXPLORING_ROUNDS, ROUNDS):
        _consult(understudy, tuner, evidence, turn, widening=parameters.zeros())
        steering.follow(evidence, RATE, free=parameters.slopes)
    if _divergence(tuner) < NEGLIGIBLE:
        tuner.move(parameters.zeros())
    return evidence


def _divergence(tuner: Tuner) -> float:
    """An estimate of KL(written ‖ tuned), over traces."""
    batch = Sampler(tuner.program).draw(BATCH, f"{tuner.seed}/divergence")
    log_probability = tuner.parameters.log_probability
    ratios = log_probability(tuner.vector, batch) - log_probability(tuner.parameters.zeros(), batch)
    return -ratios.mean().item()


def _consult(
    understudy: Understudy, tuner: Tuner, evidence: Evidence, turn: int, widening: Tensor
) -> None:
    point, weights = tuner.towards(tuner.vector + widening)
    tuner.sampler.set_weights(weights)
    batch = tuner.sampler.draw(BATCH, f"{tuner.seed}/rehearsal/{turn}")
    by_fold = advantages_of(understudy.benefits(batch), batch, understudy.task)
    # How the gradient varies between chunks of the batch measures its sampling noise.
    by_chunk = by_fold.sum(0) * (torch.arange(BATCH) % CHUNKS == torch.arange(CHUNKS)[:, None])
    gradients = tuner.parameters.score(point, batch, torch.cat([by_fold, by_chunk]))
    gradients *= widening == 0
    evidence.add(gradients[:-CHUNKS], CHUNKS * gradients[-CHUNKS:].var(0), by_fold.sum(0))
