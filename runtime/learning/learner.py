"""The model with its optimiser: the θ line of Algorithm 1."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.plans.training import TrainPlan
from genc.dsl.diagnostics import GencError, error
from genc.runtime.models import Model, best_device
from genc.runtime.models.model import by_length
from genc.runtime.tuning.optimizers import make_optimizer
from genc.runtime.tuning.state import State

MAX_GRADIENT_NORM = 5.0
CHARACTERS_AT_ONCE = 6_000

LR_FACTORS = {"adam": 1.0, "rmsprop": 0.3, "adagrad": 10.0, "sgd": 30.0}
"""A model suggests a learning rate for Adam. These carry it over to the other optimisers."""


class Learner:
    def __init__(self, model: Model, plan: TrainPlan) -> None:
        self.model = model.to(best_device()).train()
        self.plan = plan
        self.parameters: list[Tensor] = [p for p in model.parameters() if p.requires_grad]
        self.lr = plan.lr or model.learning_rate * LR_FACTORS[plan.optimizer]
        groups = model.parameter_groups(self.lr)
        self.rates = [group["lr"] for group in groups]
        self.optimizer = make_optimizer(plan.optimizer, groups, self.lr, plan.l2)

    def step(self, examples: Sequence[Example], pace: float) -> Tensor:
        """Ascend log pθ(y|x), at `pace` times the learning rate. Returns it for each example."""
        log_likelihoods: Tensor = self.model(self.model.batch(examples))
        self.optimizer.zero_grad()
        torch.autograd.backward(-log_likelihoods.mean())
        norm = torch.nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM, foreach=True)
        log_likelihoods = log_likelihoods.detach()
        if not (norm + log_likelihoods.sum()).isfinite():
            raise self._diverged(examples, log_likelihoods)
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = pace * rate
        self.optimizer.step()
        return log_likelihoods.cpu()

    def log_likelihoods(self, examples: Sequence[Example]) -> Tensor:
        """Without dropout, and without learning."""
        found = torch.empty(len(examples))
        with self.without_dropout(), torch.no_grad():
            for group in by_length(examples, CHARACTERS_AT_ONCE):
                found[group] = self.model(self.model.batch([examples[i] for i in group])).cpu()
        return found

    @contextmanager
    def without_dropout(self) -> Iterator[None]:
        self.model.eval()
        try:
            yield
        finally:
            self.model.train()

    def snapshot(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.model.state_dict().items()}

    def state(self) -> State:
        return {"model": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}

    def restore(self, state: State) -> None:
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])

    def _diverged(self, examples: Sequence[Example], log_likelihoods: Tensor) -> GencError:
        finite = log_likelihoods.isfinite().tolist()
        if any(finite) and not all(finite):
            example = examples[finite.index(False)]
            message = f"the loss is NaN or infinite on {example.text!r:.80}"
            fix = f"check that the model can give its target, or lower `lr` from {self.lr:g}"
        else:
            message = f"the {'gradient' if all(finite) else 'loss'} became NaN or infinite"
            fix = f"lower `lr` in the `train` block: {self.lr:g} is likely too high"
        return error("nan-loss", f"training stopped: {message}", self.plan.at("lr"), fix)
