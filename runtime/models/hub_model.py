"""A Hugging Face model: its configuration, its tokeniser and its weights."""

from pathlib import Path
from typing import Any

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime.hub import NETWORK_OPTIONS, NO_CODE, hub_errors, locate, transformers

_DEFAULT_LIMIT = 512


class HubModel:
    """From the hub or a folder, as the plan names it; or as `describe` saved it, unweighted."""

    def __init__(self, plan: ModelPlan, saved: Path | None = None) -> None:
        self.plan = plan
        self.at = plan.at("name" if plan.name else "embeddings")
        self.has_weights = saved is None
        folder = self.at.source.folder if self.at else Path()
        named = locate(plan.name or plan.embeddings or "", folder)
        self.source = str(saved.resolve(strict=True)) if saved else named
        with hub_errors(self.source, self.at):
            self.config = transformers().AutoConfig.from_pretrained(self.source, **NO_CODE)
            self.tokenizer = transformers().AutoTokenizer.from_pretrained(self.source, **NO_CODE)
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
        with hub_errors(self.source, self.at):
            if self.has_weights:
                network = auto.from_pretrained(
                    self.source, config=self.config, use_safetensors=True, **NETWORK_OPTIONS
                )
            else:
                network = auto.from_config(self.config, **NETWORK_OPTIONS)
        network.get_input_embeddings().requires_grad_(False)
        for name, part in network.named_modules():
            if name == "pooler":
                part.requires_grad_(False)
        return network

    def describe(self, folder: Path) -> None:
        self.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
