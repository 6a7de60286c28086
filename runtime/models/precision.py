"""Trading digits for speed."""

from contextlib import AbstractContextManager
from functools import cache

import torch
from torch import nn


def fast_arithmetic(
    module: nn.Module, pays: bool = True, always: bool = False
) -> AbstractContextManager[None]:
    """bfloat16 while training, where the hardware has it. Evaluation stays exact, because
    tuning takes small differences of its results."""
    device = next(module.parameters()).device.type
    enabled = pays and (always or module.training) and _has_bfloat16(device)
    return torch.autocast(device, torch.bfloat16, enabled=enabled)


@cache
def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
