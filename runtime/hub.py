"""Access to the `transformers` library."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.runtime.extras import require

NO_CODE: dict[str, Any] = {"trust_remote_code": False}
# Naming the attention keeps a model's configuration from choosing a kernel to download.
NETWORK_OPTIONS: dict[str, Any] = {**NO_CODE, "dtype": "float32", "attn_implementation": "eager"}


def locate(name: str, folder: Path) -> str:
    """A model in a folder beside the spec comes before one of that name on the hub."""
    return str((folder / name).resolve()) if (folder / name).is_dir() else name


def transformers() -> ModuleType:
    """The library, without its progress bars and its reports on layers that we leave out."""
    library = require("transformers", "pretrained")
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    return library


@contextmanager
def hub_errors(name: str, at: Location | None = None) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as cause:
        message = f"cannot load the model `{name}`: {str(cause).strip().splitlines()[0]}"
        fix = "name a Hugging Face model with safetensors weights, or a folder that holds one"
        raise error("pretrained-model", message, at, fix) from None
