"""Finding out whether a model would do better with no generator at all."""

from collections import deque
from collections.abc import Sequence
from math import sqrt
from statistics import fmean, stdev

from genc.compiler.example import Example
from genc.runtime.learning.loop import Training
from genc.runtime.models import Model
from genc.runtime.tasks import Task

EPOCHS = 10
"""After this many passes, real examples alone have taught about all that they can."""

FOLDS = 10
CLEAR_LEAD = 0.05
"""On a small dev set even a large lead is uncertain, but betting against it costs more."""


def is_in_doubt(training: Training) -> bool:
    """The question comes up once, just before the refit."""
    rule, is_due = training.rule, training.step == training.schedule.refit
    return is_due and rule.may_give_up and rule.real > 0 and training.selection.score < 1


def overtakes(rival: Training, training: Training) -> bool:
    """Trains `rival` until it leads on dev, or is unlikely ever to."""
    models = rival.learner.model, training.learner.model
    for point in training.curve[1:] or training.curve:
        deque(rival.run(until=point.step), maxlen=0)
        if _clearly_better(*models, training.audit.task, training.rule.setting.guide):
            return True
        is_spent = rival.train.position >= EPOCHS * len(rival.train.examples)
        if is_spent or (rival.curve[-1].dev or 0) < (point.dev or 0):
            break
    return False


def _clearly_better(first: Model, second: Model, task: Task, dev: Sequence[Example]) -> bool:
    """Whether `first` leads by a standard error, taken over folds, or by `CLEAR_LEAD`."""
    ours, theirs = first.predict(dev), second.predict(dev)
    folds = [slice(fold, None, FOLDS) for fold in range(min(FOLDS, len(dev)))]
    leads = [task.score(ours[f], dev[f]) - task.score(theirs[f], dev[f]) for f in folds]
    return fmean(leads) > min(CLEAR_LEAD, stdev(leads) / sqrt(len(leads)))
