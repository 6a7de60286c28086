"""A Hugging Face model: its configuration, its tokeniser and its weights."""

from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import nn

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime.hub import hub_errors, transformers

_DEFAULT_LIMIT = 512
_NO_CODE: dict[str, Any] = {"trust_remote_code": False}


class Checkpoint:
    """From the hub or a folder, as the plan names it; or as `describe` saved it, unweighted."""

    def __init__(self, plan: ModelPlan, saved: Path | None = None) -> None:
        self.plan = plan
        self.entry = "embeddings" if plan.embeddings else "name"
        self.has_weights = saved is None
        self.source = str(saved.resolve(strict=True) if saved else _locate(plan, self.entry))
        with hub_errors(self.source, plan.at(self.entry)):
            self.config = transformers().AutoConfig.from_pretrained(self.source, **_NO_CODE)
            self.tokenizer = transformers().AutoTokenizer.from_pretrained(self.source, **_NO_CODE)
        if plan.name and plan.layers:
            self._keep_layers(plan.layers)
        self.has_decoder: bool = self.config.is_encoder_decoder
        positions = getattr(self.config, "max_position_embeddings", _DEFAULT_LIMIT)
        self.limit: int = min(self.tokenizer.model_max_length, positions - 2, _DEFAULT_LIMIT)

    def _keep_layers(self, layers: int) -> None:
        if layers > self.config.num_hidden_layers:
            message = f"`{self.plan.name}` has only {self.config.num_hidden_layers} layers"
            raise error("bad-entry", message, self.plan.at("layers"), "remove `layers` to keep all")
        self.config.num_hidden_layers = layers

    def network(self, auto_class: str) -> Any:
        """Word embeddings stay frozen: they are the largest table, and few rows would move."""
        auto = getattr(transformers(), auto_class)
        # Naming the attention keeps a configuration from choosing a kernel to download.
        options = {**_NO_CODE, "dtype": torch.float32, "attn_implementation": "eager"}
        with hub_errors(self.source, self.plan.at(self.entry)):
            if self.has_weights:
                options |= {"config": self.config, "use_safetensors": True}
                network = auto.from_pretrained(self.source, **options)
            else:
                network = auto.from_config(self.config, **options)
        network.get_input_embeddings().requires_grad_(False)
        for name, part in network.named_modules():
            if name == "pooler":
                part.requires_grad_(False)
        return network

    def describe(self, folder: Path) -> None:
        self.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def _locate(plan: ModelPlan, entry: str) -> str | Path:
    """A folder beside the spec comes before a name on the hub."""
    name, at = str(getattr(plan, entry)), plan.at(entry)
    folder = (Path(at.source.name).parent if at else Path()) / name
    return folder.resolve() if folder.is_dir() else name


def fast_arithmetic(module: nn.Module) -> AbstractContextManager[None]:
    """bfloat16 while training, where the hardware has it. Evaluation stays exact, because
    tuning takes small differences of its results."""
    device = next(module.parameters()).device.type
    return torch.autocast(device, torch.bfloat16, enabled=module.training and _has_bfloat16(device))


@cache
def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
