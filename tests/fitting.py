"""A bare training loop, for tests of models."""

import torch

from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.models.building import assemble_network, survey
from genc.runtime.tasks import for_examples, get_task


def built(kind, examples, metric=None, **entries):
    torch.manual_seed(0)
    plan = ModelPlan(**{"hidden": 16, "kind": entries.pop("model", "lstm")} | entries)
    return assemble_network(
        survey(for_examples(TaskPlan(kind=kind, metric=metric), examples), plan, examples, [])
    )


def score(model, examples):
    return get_task(model.blueprint.task).score(model.predict(examples), examples)


def fitted(model, examples, steps=300, lr=0.01):
    """Stops as soon as the model gets every example right."""
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(trained, lr, fused=True)
    for step in range(1, steps + 1):
        optimizer.zero_grad()
        (-model(model.batch(examples)).mean()).backward()
        optimizer.step()
        if step % 10 == 0 and score(model, examples) == 1:
            break
    return model
