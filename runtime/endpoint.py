"""The user's language model, behind an OpenAI-compatible endpoint. A spec never names one."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from ipaddress import ip_address
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from attrs import define, field, frozen

from genc.dsl.diagnostics import GencError, error
from genc.runtime.cache import cached
from genc.runtime.extras import require

Conversation = Sequence[Mapping[str, str]]
"""Messages, each with its `role` and `content`."""

_OPENAI = "https://api.openai.com"
_RETRIES = 4
_AT_ONCE = 4
_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_THOUGHTS = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


@frozen
class Reply:
    text: str
    is_whole: bool
    """False if the model was stopped before it had finished."""


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


@define(eq=False)
class Endpoint:
    """Make one with `open_endpoint`. It holds no key: that is read when a call is made."""

    url: str
    model: str
    max_calls: int
    max_tokens: int
    timeout: int
    calls: int = field(default=0, init=False)
    """So far, without retries and answers from the cache."""

    def __str__(self) -> str:
        return f"`{self.model}` at {self.url}"

    def ask(
        self, conversations: Sequence[Conversation], announce: Callable[[], None] = lambda: None
    ) -> list[Reply]:
        """`announce` is called before anything is sent, unless the cache has every reply."""

        def send_all(new: Sequence[str]) -> Iterator[dict[str, Any]]:
            self._count(len(new))
            with self._client() as client, ThreadPoolExecutor(_AT_ONCE) as pool:
                announce()
                yield from pool.map(partial(self._send, client), new)

        questions = [json.dumps(conversation) for conversation in conversations]
        found = cached([self.url, self.model, self.max_tokens], questions, send_all)
        return [Reply(*found[question]) for question in questions]

    def _count(self, calls: int) -> None:
        if self.calls + calls > self.max_calls:
            message = f"this needs more than {self.max_calls:,} calls to {self}"
            fix = "raise GENC_LLM_MAX_CALLS; the replies so far are cached"
            raise error("llm-calls", message, fix=fix)
        self.calls += calls

    def _client(self) -> Any:
        openai, key = require("openai", "llm"), _key_for(self.url)

        def restrict_headers(request: Any) -> None:
            """The library adds what it finds in OPENAI_* variables, whatever the address."""
            for name in set(request.headers) - _HEADERS:
                if not name.startswith("x-stainless-"):  # The library reads these back.
                    del request.headers[name]
            if key:
                request.headers["authorization"] = f"Bearer {key}"

        http = openai.DefaultHttpxClient(
            event_hooks={"request": [restrict_headers]},
            follow_redirects=False,  # They would take the data to an address that nobody named.
            trust_env=not _is_local(self.url),  # So would a proxy, from this machine.
        )
        return openai.OpenAI(
            base_url=self.url,
            api_key="unused",
            http_client=http,
            timeout=self.timeout,
            max_retries=_RETRIES,
        )

    def _send(self, client: Any, question: str) -> dict[str, tuple[str, bool]]:
        # OpenAI's newer models take only the first name; some other servers know only the second.
        limit = "max_completion_tokens" if _origin(self.url) == _OPENAI else "max_tokens"
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self.model, messages=json.loads(question), **{limit: self.max_tokens}
            )
            choice = msgspec.json.decode(response.content, type=_Completion).choices[0]
        except (require("openai", "llm").OpenAIError, msgspec.DecodeError, UnicodeError) as cause:
            raise self._failure(cause) from None
        text = self._without_key(_THOUGHTS.sub("", choice.message.content or ""))
        return {question: (text, choice.finish_reason not in ("length", "content_filter"))}

    def _failure(self, cause: Exception) -> GencError:
        openai, status = require("openai", "llm"), getattr(cause, "status_code", None)
        problem = "did not answer with a chat completion"
        fix = "check the address, which usually ends in `/v1`, and the model's name"
        if isinstance(cause, openai.APITimeoutError):
            problem, fix = f"did not answer within {self.timeout} s", "raise GENC_LLM_TIMEOUT"
        elif isinstance(cause, openai.APIConnectionError):
            problem, fix = "cannot be reached", "check the address, and that the server is running"
        elif status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # The server's own words are left out, because they often quote part of the key.
            problem = "refused the key" if _key_for(self.url) else "needs a key"
            fix = "set GENC_LLM_KEY to its key, and GENC_LLM_URL to its address"
        elif status:
            said = " ".join(self._without_key(str(getattr(cause, "body", "") or "")).split())
            problem = f"answered with status {status}: {said[:300]}".removesuffix(": ")
            if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                fix = "try again later; the replies so far are cached"
        return error("llm-endpoint", f"{self} {problem}", fix=fix)

    def _without_key(self, text: str) -> str:
        key = _key_for(self.url)
        # A local server is often given a word such as `none`, which is no secret.
        return text.replace(key, "[key]") if len(key) >= 8 else text


def open_endpoint(url: str | None = None, model: str | None = None) -> Endpoint:
    """What the command line does not give comes from the environment. Nothing is sent yet."""
    url, model = url or _variable("GENC_LLM_URL"), model or _variable("GENC_LLM_MODEL")
    if not (url and model):
        message = f"the language model's {'name' if url else 'address'} is missing"
        fix = "pass `--llm URL --llm-model NAME`, or set GENC_LLM_URL and GENC_LLM_MODEL"
        raise error("llm-endpoint", message, fix=fix)
    _key_for(url)  # Finds what is wrong with the address or the key before any work is done.
    return Endpoint(
        url.rstrip("/"),
        model,
        max_calls=_number("GENC_LLM_MAX_CALLS", 500),
        max_tokens=_number("GENC_LLM_MAX_TOKENS", 4096),
        timeout=_number("GENC_LLM_TIMEOUT", 300),
    )


def environment_names_endpoint() -> bool:
    return bool(_variable("GENC_LLM_URL") and _variable("GENC_LLM_MODEL"))


def _key_for(url: str) -> str:
    """A key goes only to the server that it was set for. Empty if there is none."""
    origin, named = _origin(url), _variable("GENC_LLM_URL")
    key = _variable("GENC_LLM_KEY") if named and _origin(named) == origin else ""
    key = key or (_variable("OPENAI_API_KEY") if origin == _OPENAI else "")
    if not (key.isascii() and key.isprintable()):
        raise error("llm-endpoint", "the key has characters that no key has", fix="copy it again")
    if key and origin.startswith("http:") and not _is_local(url):
        message = f"the key would travel to {origin} unencrypted"
        raise error("llm-endpoint", message, fix="use `https://`, or unset GENC_LLM_KEY")
    return key


def _origin(url: str) -> str:
    """The scheme, host and port. A bad address is never quoted, since it may hold a key."""
    with suppress(ValueError):
        parts = urlsplit(url)
        usual_port = {"http": 80, "https": 443}.get(parts.scheme)
        if usual_port and parts.hostname and url.isprintable() and not set(url) & set("@?# "):
            port = "" if parts.port in (None, usual_port) else f":{parts.port}"
            return f"{parts.scheme}://{parts.hostname}{port}"
    message = "the language model's address must be a URL without a user, a password or a query"
    fix = "write it as `http://localhost:8080/v1`; a key belongs in GENC_LLM_KEY"
    raise error("llm-endpoint", message, fix=fix)


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _number(name: str, default: int) -> int:
    if not (text := _variable(name) or str(default)).isdecimal():
        raise error("llm-endpoint", f"{name} must be a whole number", fix=f"{default} is usual")
    return int(text)
