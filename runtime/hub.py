"""Hugging Face models: finding their files, and loading them without running their code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from types import ModuleType
from typing import Any

from genc.compiler.plans.model import ModelPlan
from genc.dsl.diagnostics import GencError, error
from genc.dsl.source import Location

NO_CODE: dict[str, Any] = {"trust_remote_code": False}
# Naming the attention keeps a model's configuration from choosing a kernel to download.
NETWORK_OPTIONS: dict[str, Any] = {**NO_CODE, "dtype": "float32", "attn_implementation": "eager"}

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_UNKNOWN = "it is not a folder here, nor a model on the hub that you have access to"
_ANOTHER_MODEL = "name a Hugging Face model with safetensors weights, or a folder that holds one"


def locate(name: str, folder: Path) -> str:
    """A model in a folder beside the spec comes before one of that name on the hub."""
    return str((folder / name).resolve()) if (folder / name).is_dir() else name


def transformers() -> ModuleType:
    """The library, without its progress bars and its reports on layers that we leave out."""
    import transformers as library

    library.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    library.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    return library


def model_folder(plan: ModelPlan) -> Path:
    """Of the pretrained model that a plan names."""
    at = plan.at("name" if plan.name else "embeddings")
    source = locate(plan.name or plan.embeddings or "", plan.folder)
    otherwise = ', as in `model auto { name = "FOLDER" }`; or write `model lstm`, which needs none'
    return fetch(source, at, otherwise)


def fetch(source: str, at: Location | None = None, otherwise: str = "") -> Path:
    """The folder with the model's files, downloaded only if they are not yet in the cache.
    `otherwise` ends the advice for when the hub cannot be reached.

    Models are only ever loaded from this folder. Given a name, transformers goes online on every
    load, and asks a service to convert a model that has no safetensors."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    with hub_errors(source, at):
        try:
            folder = Path(source) if Path(source).is_dir() else _cached(source) or _download(source)
        except LocalEntryNotFoundError:
            message = f"the model `{source}` is not on this machine, and the hub cannot be reached"
            fix = (
                f"where there is a network, run `hf download {source} --local-dir FOLDER`, then "
                f"copy that folder here and give its path as the model's name{otherwise}"
            )
            raise error("no-network", message, at, fix) from None
        if not _has_weights(folder):
            message = f"cannot load the model `{source}`: it has no weights in safetensors files"
            fix = (
                "other formats can run code when loaded; if you trust this model, load it with "
                "transformers, call `save_pretrained(FOLDER)` on it and its tokeniser, and name "
                "that folder"
            )
            raise error("pretrained-model", message, at, fix)
    return folder


def _cached(name: str) -> Path | None:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except errors.HFValidationError:
        raise ValueError(_UNKNOWN) from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    # Another program may have fetched the weights alone.
    return folder if _has_weights(folder) and any(folder.glob("tokenizer*.json")) else None


def _download(name: str) -> Path:
    """The weights come last, so that a download that was cut off is not taken for whole."""
    if not (config := _download_file(name, "config.json")):
        raise ValueError(_UNKNOWN)
    transformers().AutoTokenizer.from_pretrained(name, **NO_CODE)
    _download_file(name, "generation_config.json")
    if not _download_file(name, _WEIGHTS) and _download_file(name, _INDEX):
        for file in sorted(_weight_files(config.parent)):
            _download_file(name, file)
    return config.parent


def _download_file(name: str, file: str) -> Path | None:
    """None if there is no such model or file."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except errors.RepositoryNotFoundError:
        return None
    except errors.EntryNotFoundError as failure:
        # The library takes a mirror's plain 404 for a failure to connect.
        response = getattr(failure.__cause__ or failure, "response", None)
        if response is not None and response.status_code == HTTPStatus.NOT_FOUND:
            return None
        raise


def _weight_files(folder: Path) -> set[str]:
    if (folder / _WEIGHTS).is_file() or not (folder / _INDEX).is_file():
        return {_WEIGHTS}
    return set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values())


def _has_weights(folder: Path) -> bool:
    return all((folder / file).is_file() for file in _weight_files(folder))


def load_tokenizer(folder: Path) -> Any:
    tokenizer = transformers().AutoTokenizer.from_pretrained(folder, **NO_CODE)
    # Without the files, the library makes an empty tokeniser, for which every word is unknown.
    files = {*tokenizer.vocab_files_names.values()}
    if files and not any((folder / file).is_file() for file in {*files, "tokenizer.json"}):
        raise ValueError("its tokeniser's files are missing")
    return tokenizer


def reset_generation(network: Any) -> None:
    """Forgets how the model's authors like it to write, such as at least 56 tokens, or no phrase
    twice. What stays is what the configuration says of special tokens."""
    network.generation_config = transformers().GenerationConfig.from_model_config(network.config)


@contextmanager
def hub_errors(name: str, at: Location | None = None) -> Iterator[None]:
    try:
        yield
    except GencError:
        raise
    except Exception as cause:  # Each of hundreds of architectures fails in its own way.
        reason = next(iter(str(cause).strip().splitlines()), type(cause).__name__)
        message = f"cannot load the model `{name}`: {reason}"
        raise error("pretrained-model", message, at, _ANOTHER_MODEL) from None
