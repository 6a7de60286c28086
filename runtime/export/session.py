"""Running one ONNX file, with ONNX Runtime on the CPU."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from genc.dsl.diagnostics import error

_FATAL = 4


class Session:
    def __init__(self, path: Path, threads: int) -> None:
        # Otherwise the library reports to its makers, from the moment that it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL  # Errors come as exceptions too.
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as cause:  # The library's errors share no other class.
            message = f"onnxruntime {onnxruntime.__version__} cannot load `{path}`: {cause}"
            raise error("unusable-export", message, fix="upgrade onnxruntime") from None
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """`arrays` may hold more than the graph reads."""
        found = self._session.run(None, {name: arrays[name] for name in self._inputs})
        return dict(zip(self._outputs, found, strict=True))


def usable_threads() -> int:
    """0 stands for one on each of the machine's cores, even those that a process may not use."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    return 0 if allowed == os.cpu_count() else allowed
