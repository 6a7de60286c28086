"""A Hugging Face model: its configuration, its tokeniser and its weights."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import error
from genc.runtime import hub

_MAX_LIMIT = 512


class HubModel:
    """From the hub or a folder, as the plan names it; or as `describe` saved it, unweighted."""

    def __init__(self, plan: ModelPlan, saved: Path | None = None) -> None:
        self.plan = plan
        self.name = plan.name or plan.embeddings or ""
        self.at = plan.at("name" if plan.name else "embeddings")
        self.has_weights = saved is None
        self.folder = saved.resolve(strict=True) if saved else hub.model_folder(plan)
        with self.errors():
            self.config = hub.transformers().AutoConfig.from_pretrained(self.folder, **hub.NO_CODE)
            self.tokenizer = hub.load_tokenizer(self.folder)
            if plan.name and plan.layers:
                self._keep_layers(plan.layers)
        self.has_decoder: bool = self.config.is_encoder_decoder
        # A model with relative positions has no such entry, or has -1.
        positions = max(getattr(self.config, "max_position_embeddings", 0), 0) or _MAX_LIMIT
        self.limit: int = min(self.tokenizer.model_max_length, positions - 2, _MAX_LIMIT)

    def errors(self) -> AbstractContextManager[None]:
        """Reports any failure inside as this model's."""
        return hub.hub_errors(self.name, self.at)

    def _keep_layers(self, layers: int) -> None:
        every = self.config.num_hidden_layers
        if layers > every:
            message = f"`{self.name}` has only {every} layers"
            raise error("bad-entry", message, self.plan.at("layers"), "remove `layers` to keep all")
        self.config.num_hidden_layers = layers
        # Such as ModernBERT's `layer_types` and Longformer's `attention_window`.
        for key in ("layer_types", "mlp_layer_types", "attention_window"):
            if isinstance(for_each_layer := vars(self.config).get(key), list):
                setattr(self.config, key, for_each_layer[:layers])

    def aligning_tokenizer(self) -> Tokenizer:
        """The tokeniser as one that says which characters each piece covers."""
        if not self.tokenizer.is_fast:
            message = f"the tokeniser of `{self.name}` cannot say which word a piece comes from"
            fix = "name a model that has a `tokenizer.json`"
            if self.has_decoder:
                fix += "; this one serves only as `model pretrained` for `seq2seq`, not `frozen`"
            raise error("pretrained-model", message, self.at, fix)
        tokenizer: Tokenizer = self.tokenizer.backend_tokenizer
        return tokenizer

    def network(self, auto_class: str) -> Any:
        """Word embeddings stay frozen: they are the largest table, and few rows would move."""
        auto = getattr(hub.transformers(), auto_class)
        with self.errors():
            if self.has_weights:
                network = auto.from_pretrained(
                    self.folder, config=self.config, use_safetensors=True, **hub.NETWORK_OPTIONS
                )
            else:
                network = auto.from_config(self.config, **hub.NETWORK_OPTIONS)
            network.get_input_embeddings().requires_grad_(False)
        for name, part in network.named_modules():
            if name == "pooler":
                part.requires_grad_(False)
        return network.eval()

    def encoder(self) -> Any:
        network = self.network("AutoModel")
        return network.get_encoder() if self.has_decoder else network

    def describe(self, folder: Path) -> None:
        self.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
