"""One gradient step of a network: the θ line of Algorithm 1."""

from collections.abc import Sequence

import torch
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.plans.training import TrainPlan
from genc.dsl.diagnostics import GencError, error
from genc.runtime.models.model import Network
from genc.runtime.models.tensors import enlarged
from genc.runtime.tuning.optimizers import make_optimizer

_MAX_GRADIENT_NORM = 5.0

_MAX_LOSS = 1e12
"""Some kernels saturate where others give NaN, so a loss this large counts as infinite."""

_LR_FACTORS = {"adam": 1.0, "rmsprop": 0.3, "adagrad": 10.0, "sgd": 30.0}
"""A model suggests a learning rate for Adam. These carry it over to the other optimisers."""


class Optimiser:
    def __init__(self, model: Network, plan: TrainPlan) -> None:
        self.model = model
        self.plan = plan
        self.parameters = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self.lr = plan.lr or model.learning_rate * _LR_FACTORS[plan.optimizer]
        groups = model.parameter_groups(self.lr)
        self._rates = [group["lr"] for group in groups]
        self.optimizer = make_optimizer(plan.optimizer, groups, self.lr, plan.l2)

    def ascend(self, examples: Sequence[Example], pace: float) -> Tensor:
        """Ascend log pθ(y|x), at `pace` times the learning rate. Returns it for each example."""
        log_likelihoods: Tensor = self.model(self.model.batch(examples))
        self.optimizer.zero_grad()
        torch.autograd.backward(-log_likelihoods.mean())
        parameters = self.parameters.values()
        norm = torch.nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM, foreach=True)
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
            group["lr"] = pace * rate
        self.optimizer.step()
        log_likelihoods = log_likelihoods.detach().cpu()
        if not (norm.isfinite() and log_likelihoods.min() > -_MAX_LOSS):
            raise self._diverged(examples, log_likelihoods)
        return log_likelihoods

    @torch.no_grad()
    def continued(self, larger: Network) -> "Optimiser":
        """For a model with more words or labels, which takes over all that this one has learnt."""
        successor = Optimiser(larger, self.plan)
        for name, old in self.parameters.items():
            new = successor.parameters[name]
            new.copy_(enlarged(old, new))
            successor.optimizer.state[new] = {
                key: enlarged(value, torch.zeros_like(new)) if value.dim() else value
                for key, value in self.optimizer.state[old].items()
            }
        return successor

    def _diverged(self, examples: Sequence[Example], log_likelihoods: Tensor) -> GencError:
        finite = (log_likelihoods > -_MAX_LOSS).tolist()
        if any(finite) and not all(finite):
            example = examples[finite.index(False)]
            message = f"the loss is NaN or infinite on {example.text!r:.80}"
            fix = f"check that the model can give its target, or lower `lr` from {self.lr:g}"
        else:
            message = f"the {'gradient' if all(finite) else 'loss'} became NaN or infinite"
            fix = f"lower `lr` in the `train` block: {self.lr:g} is likely too high"
        return error("nan-loss", f"training stopped: {message}", self.plan.at("lr"), fix)
