"""The `model` block."""

from typing import Annotated, Literal

from attrs import frozen
from msgspec import Meta

from genc.compiler.plans.entries import BlockPlan, Helper
from genc.dsl.diagnostics import error

Rate = Annotated[float, Meta(ge=0, lt=1)]

# Entries that only some kinds read, and an example of each that the first cannot do without.
_OWNERS = {
    "name": ("pretrained", "kernel", "auto"),
    "frozen": ("pretrained", "auto"),
    "kernel_labels": ("pretrained",),
    "build": ("python",),
}
_REQUIRED = {"name": '"sentence-transformers/all-MiniLM-L6-v2"', "build": "my_model"}

Kind = Literal["auto", "kernel", "pretrained", "lstm", "gru", "transformer", "memory", "python"]


@frozen(kw_only=True)
class ModelPlan(BlockPlan):
    """An entry left at `None` is chosen from the kind, the task and the data."""

    kind: Kind = "auto"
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
    kernel_labels: bool = False
    """For `tag`: whether the labels come from a `kernel` model beside the tagger."""
    build: Helper | None = None

    @property
    def is_fine_tuned(self) -> bool:
        return self.kind == "pretrained" and not self.frozen

    def as_kernel(self) -> "ModelPlan":
        """With the same pretrained encoder."""
        return ModelPlan(
            kind="kernel",
            name=self.name,
            layers=self.layers,
            places=self.places,
            folder=self.folder,
        )

    def __attrs_post_init__(self) -> None:
        if self.embeddings and (self.name or self.kind == "kernel"):
            message = "a pretrained model has its own `embeddings`"
            raise error("unused-entry", message, self.at("embeddings"), "remove this entry")
        for key, owners in _OWNERS.items():
            if getattr(self, key) and self.kind not in owners:
                message = f"`{key}` means nothing to `model {self.kind}`"
                fix = f"remove it, or write `model {owners[0]}`"
                raise error("unused-entry", message, self.at(key), fix)
            if key in _REQUIRED and not getattr(self, key) and self.kind == owners[0]:
                fix = f"add `{key} = {_REQUIRED[key]}`"
                raise error("missing-entry", f"`model {self.kind}` needs `{key}`", self.at(), fix)
