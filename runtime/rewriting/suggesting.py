"""Suggestions for marked text: from the cache, a local model or the user's endpoint."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import msgspec

from genc.runtime.cache import cached
from genc.runtime.endpoint import Endpoint, Reply, environment_names_endpoint, open_endpoint
from genc.runtime.hub import locate

_BATCH = 32
_VERSION = 2  # It changes with the local models' prompts and decoding.

_DEFAULT_PARAPHRASER = "google/flan-t5-base"
"""That of `paraphrase` in std/neural.gen."""
_REQUEST = """\
Write four paraphrases of the text below, in its language. Answer with a JSON list of strings.
Keep its meaning. Keep each number, and each lone capital letter such as X, exactly once: they \
stand for names and values.

"""


def suggestions(
    action: str, name: str, folder: Path, prompts: Sequence[str]
) -> dict[str, list[str]]:
    """A model is loaded or called only if some prompt is new to it."""
    if (action, name) == ("paraphrase", _DEFAULT_PARAPHRASER) and environment_names_endpoint():
        return _from_endpoint(prompts)
    source = locate(name, folder)
    asked = [_VERSION, action, source, _modified(Path(source))]
    return cached(asked, prompts, partial(_from_local_model, action, source))


def _from_local_model(
    action: str, source: str, prompts: Sequence[str]
) -> Iterator[dict[str, list[str]]]:
    from genc.runtime.rewriting.language_models import ACTIONS  # It imports torch.

    for start in range(0, len(prompts), _BATCH):
        batch = prompts[start : start + _BATCH]
        yield dict(zip(batch, ACTIONS[action](source, batch), strict=True))


def _modified(source: Path) -> float:
    """A local model may have been trained further since it was last used."""
    files = source.glob("*.safetensors") if source.is_absolute() else ()
    return max((file.stat().st_mtime for file in files), default=0)


def _from_endpoint(prompts: Sequence[str]) -> dict[str, list[str]]:
    endpoint, texts = _shared_endpoint(), list(set(prompts))
    conversations = [[{"role": "user", "content": _REQUEST + text}] for text in texts]
    replies = endpoint.ask(conversations, partial(_announce, endpoint))
    return {text: _paraphrases(reply) for text, reply in zip(texts, replies, strict=True)}


@cache
def _shared_endpoint() -> Endpoint:
    """One for the process, so that its cap counts all calls."""
    return open_endpoint()


@cache
def _announce(endpoint: Endpoint) -> None:
    logging.getLogger("genc").warning(
        f"Sending the texts inside `paraphrase`, with stand-ins for their spans and numbers, to "
        f"{endpoint}, in at most {endpoint.max_calls:,} calls. Unset GENC_LLM_MODEL to stay local."
    )


def _paraphrases(reply: Reply) -> list[str]:
    """Only a list will do: a model's remarks on the task can pass every other check."""
    listed = reply.text[reply.text.find("[") : reply.text.rfind("]") + 1]
    try:
        return [text.strip() for text in msgspec.json.decode(listed, type=list[str])]
    except msgspec.DecodeError:
        return []
