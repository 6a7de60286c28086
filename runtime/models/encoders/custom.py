"""`model python`: the user's own module, between genc's word vectors and its heads."""

import torch
from torch import Tensor, nn

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime.models.encoders.encoder import Encoded, Reader, max_pooled
from genc.runtime.models.tensors import Tensors
from genc.runtime.python_files import import_file

_CONTRACT = (
    "write `def my_model(width)`, returning a `torch.nn.Module` that maps "
    "`(vectors [texts, words, width], mask [texts, words])` to states `[texts, words, any width]`"
)


class Custom(Reader):
    def __init__(self, width: int, plan: ModelPlan) -> None:
        super().__init__()
        assert plan.build, "the plan checks that it has one"
        module = import_file(plan.build.path)
        try:
            self.module = getattr(module, plan.build.name)(width)
            self.width = _probe(self.module, width)
        except Exception as cause:  # The user's code may raise anything.
            message = f"`{plan.build.name}` in {plan.build.path} gives no model: {cause!r}"
            raise error("python-model", message, plan.at("build"), _CONTRACT) from cause
        self.learning_rate = getattr(self.module, "learning_rate", 0.003)

    def forward(self, vectors: Tensor, inputs: Tensors) -> Encoded:
        mask = inputs["mask"]
        return max_pooled(self.module(vectors * mask[..., None], mask), mask)


def _probe(module: object, width: int) -> int:
    """The width of the module's states."""
    if not isinstance(module, nn.Module):
        raise TypeError(f"it returned a {type(module).__name__}")
    states = module.eval()(torch.zeros(2, 5, width), torch.ones(2, 5, dtype=torch.bool))
    if not isinstance(states, Tensor) or states.shape[:-1] != (2, 5):
        raise TypeError(f"2 texts of 5 words gave {getattr(states, 'shape', type(states))}")
    module.train()
    return int(states.shape[-1])
