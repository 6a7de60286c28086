"""γ: everything that a program can learn, as one flat vector."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from genc.compiler.example import Traced
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.runtime.tuning.choices import Choices
from genc.runtime.tuning.gaussians import Gaussians
from genc.runtime.tuning.traces import Steps, regroup


class Parameters:
    """The meaning of a vector: logits, slopes, means and scales, as changes to the written ones.

    So zero is the program as written, and a pull towards zero is a pull towards the prior.
    """

    def __init__(self, program: Program) -> None:
        self.gaussians = Gaussians(program.seeds, program.written.gaussians)
        self.choices = Choices(program.sites, program.written, self.gaussians.spread)
        self.learnt = torch.cat([self.choices.learnt, self.gaussians.learnt])
        """False for what is `fixed`, has weight 0 or has no rival."""
        places, seeds_start = torch.arange(len(self.learnt)), len(self.choices.learnt)
        self.slopes = self.learnt & (len(program.written.odds) <= places) & (places < seeds_start)
        self.continuous = self.learnt & (len(program.written.odds) <= places)
        """The slopes and the seeds."""
        self.widths = self.learnt & pad(self.gaussians.widths, (seeds_start, 0))
        """The diagonal of the seeds' scale."""

    def zeros(self) -> Tensor:
        return torch.zeros(len(self.learnt), dtype=torch.float64)

    def split(self, vector: Tensor) -> tuple[Tensor, Tensor]:
        """The parts for the choices and for the seeds."""
        middle = len(self.choices.learnt)
        return vector[:middle], vector[middle:]

    def log_probability(self, vector: Tensor, batch: Sequence[Traced]) -> Tensor:
        """log pγ(trace) for each example, differentiable in `vector`."""
        return self.log_probability_of(vector, self.steps(batch))

    def steps(self, batch: Sequence[Traced]) -> Steps:
        return regroup((example.trace for example in batch), self.choices.sloped)

    def log_probability_of(self, vector: Tensor, steps: Steps) -> Tensor:
        of_choices, of_seeds = self.split(vector)
        # The last term keeps the result differentiable where no example made a choice.
        total = self.choices.log_probability(of_choices, steps) + 0 * vector.sum()
        if len(steps.seeds):
            densities = self.gaussians.log_density(of_seeds, steps.seeds)
            total = total.index_add(0, steps.seed_owners, densities)
        return total

    def score(self, vector: Tensor, batch: Sequence[Traced], advantages: Tensor) -> Tensor:
        """The score-function gradient: the mean of advantage · ∇γ log pγ(trace).

        Several rows of advantages give as many gradients.
        """
        vector = vector.detach().requires_grad_()
        with torch.enable_grad():
            logs = self.log_probability(vector, batch)
        rows = advantages.dim() > 1
        (total,) = torch.autograd.grad(logs, vector, advantages, is_grads_batched=rows)
        return total * self.learnt / len(batch)

    def weights(self, vector: Tensor) -> Weights:
        of_choices, of_seeds = self.split(vector.detach())
        return Weights(
            self.choices.odds_at(of_choices).tolist(),
            self.choices.slopes_at(of_choices),
            self.gaussians.at(of_seeds),
        )
