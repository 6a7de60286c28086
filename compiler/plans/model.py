"""The `model` block."""

from typing import Annotated, Literal

from attrs import frozen
from msgspec import Meta

from genc.compiler.plans.entries import BlockPlan, Helper
from genc.dsl.diagnostics import error

Rate = Annotated[float, Meta(ge=0, lt=1)]

# Entries that only one kind reads, and an example of each that the kind cannot do without.
_OWNERS = {"name": "pretrained", "frozen": "pretrained", "build": "python"}
_REQUIRED = {"name": '"sentence-transformers/all-MiniLM-L6-v2"', "build": "my_model"}


@frozen(kw_only=True)
class ModelPlan(BlockPlan):
    """An entry left at `None` is chosen from the kind, the task and the data."""

    kind: Literal["lstm", "gru", "transformer", "memory", "pretrained", "python"] = "lstm"
    hidden: Annotated[int, Meta(ge=1, le=4096)] = 64
    layers: Annotated[int, Meta(ge=1, le=64)] | None = None
    dropout: Rate | None = None
    word_dropout: Rate | None = None
    attention: bool = True
    copy: bool = True
    numbers: bool | None = None
    characters: bool | None = None
    embeddings: str | None = None
    name: str | None = None
    frozen: bool = False
    build: Helper | None = None

    def __attrs_post_init__(self) -> None:
        if self.embeddings and self.kind == "pretrained":
            message = "a pretrained model has its own `embeddings`"
            raise error("unused-entry", message, self.at("embeddings"), "remove this entry")
        for key, owner in _OWNERS.items():
            if getattr(self, key) and self.kind != owner:
                message = f"`{key}` means nothing to `model {self.kind}`"
                fix = f"remove it, or write `model {owner}`"
                raise error("unused-entry", message, self.at(key), fix)
            if key in _REQUIRED and not getattr(self, key) and self.kind == owner:
                fix = f"add `{key} = {_REQUIRED[key]}`"
                raise error("missing-entry", f"`model {owner}` needs `{key}`", self.at(), fix)
