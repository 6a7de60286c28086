"""Where networks run."""

from genc.compiler.plans.model import ModelPlan

_WIDE = 256


def best_device() -> str:
    import torch  # A run that needs no GPU starts its workers sooner without this.

    return "cuda" if torch.cuda.is_available() else "cpu"


def gains_from_gpu(plan: ModelPlan) -> bool:
    """A small model's step is over before a GPU has been told what to do."""
    return bool(plan.name or plan.build) or plan.hidden >= _WIDE


def device_for(plan: ModelPlan) -> str:
    return best_device() if gains_from_gpu(plan) else "cpu"
