"""Text simulators that tune themselves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genc.compiler.example import Example, Span
    from genc.dsl.diagnostics import GencError
    from genc.runtime.experiment.report import Report
    from genc.spec import Spec, load, loads, run
    from genc.trained import Trained
    from genc.tuner import SimulatorTuner, Tuner

__all__ = [
    "Example", "GencError", "Report", "SimulatorTuner", "Span", "Spec", "Trained", "Tuner",
    "load", "loads", "run",
]  # fmt: skip

# Each name is imported on first use, so that sampling never waits for torch.
_HOMES = {
    "genc.compiler.example": ("Example", "Span"),
    "genc.dsl.diagnostics": ("GencError",),
    "genc.runtime.experiment.report": ("Report",),
    "genc.spec": ("Spec", "load", "loads", "run"),
    "genc.trained": ("Trained",),
    "genc.tuner": ("SimulatorTuner", "Tuner"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'genc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
