"""Averaging a fine-tuned model with one that saw the real examples alone.

A few dev examples cannot say which of the two is better, and choosing wrongly costs many points.
Both start from the same pretrained weights, so a weighted mean of them is one model, and
usually a good one (Wortsman et al., "Model soups", 2022).
"""

import torch
from attrs import evolve

from genc.runtime.training.defaults import real_steps
from genc.runtime.training.monitor import Monitor
from genc.runtime.training.networks import NetworkTraining

_DOUBT = 0.05
"""Added to each model's error on dev, so that a lucky few examples do not decide the blend."""

_TRUST = 4
"""How many times as much the model that saw the grammar counts, where both err alike."""


def blend(mixed: NetworkTraining, share: float | None) -> float:
    """Moves the trained model towards the other by `share`. Without one, each of the two counts by
    the inverse square of its error on dev. Returns the share."""
    plan, stages = mixed.plan, mixed.stages
    early, late = (evolve(stage, share=1.0) for stage in (stages.early, stages.late))
    real = NetworkTraining(
        evolve(plan, train=evolve(plan.train, steps=real_steps(plan, len(late.real)), warmup=0)),
        evolve(stages, early=early, late=late),
        mixed.seed,
        Monitor(None, None),
        mixed.blueprint,
    )
    real.run()
    if share is None:
        ours, theirs = ((each.dev_error + _DOUBT) ** 2 for each in (mixed, real))
        share = round(ours / (ours + _TRUST * theirs), 2)
    with torch.no_grad():
        for name, parameter in mixed.state.optimiser.parameters.items():
            parameter.lerp_(real.state.optimiser.parameters[name], share)
    return share
