"""A language model's best few answers to each prompt. None is sampled, so they can be cached."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

import torch

from genc.runtime import hub
from genc.runtime.devices import best_device
from genc.runtime.rewriting.marks import BLANK

_PARAPHRASES = 4
_WORDS = 8
_MAX_PROMPT = 256
"""In tokens. A longer text gets no paraphrase."""
_CONTEXT = 200
"""The characters that are read on each side of a blank."""


def paraphrases(source: str, texts: Sequence[str]) -> list[list[str]]:
    tokenizer, network = _load(source, masked=False)
    prompts = {text: _request(tokenizer, text) for text in texts}
    short = [text for text in texts if len(prompts[text]) <= _MAX_PROMPT]
    answers = _generate(tokenizer, network, [prompts[text] for text in short]) if short else []
    found = dict(zip(short, answers, strict=True))
    return [found.get(text, []) for text in texts]


def _request(tokenizer: Any, text: str) -> list[int]:
    request = f"Paraphrase this sentence: {text}"
    if not tokenizer.chat_template:
        return list(tokenizer(request).input_ids)
    # The template writes the special tokens itself, the one that opens a text among them.
    turns = [{"role": "user", "content": request}]
    return list(tokenizer.apply_chat_template(turns, add_generation_prompt=True).input_ids)


def _generate(tokenizer: Any, network: Any, prompts: list[list[int]]) -> list[list[str]]:
    continues = not network.config.is_encoder_decoder
    side = "left" if continues else "right"
    inputs = tokenizer.pad({"input_ids": prompts}, padding_side=side, return_tensors="pt")
    width = inputs.input_ids.shape[1]
    outputs = network.generate(
        input_ids=inputs.input_ids.to(network.device),
        attention_mask=inputs.attention_mask.to(network.device),
        max_new_tokens=width + 8,
        num_beams=_PARAPHRASES,
        num_return_sequences=_PARAPHRASES,
        early_stopping=True,
        pad_token_id=tokenizer.pad_token_id,
    )[:, width if continues else 1 :]
    ends = network.generation_config.eos_token_id
    texts = [_answer(tokenizer, row, ends) for row in outputs.tolist()]
    return [texts[start : start + _PARAPHRASES] for start in range(0, len(texts), _PARAPHRASES)]


def _answer(tokenizer: Any, row: list[int], ends: Sequence[int]) -> str:
    """Empty if it was cut off, or has a character that the model cannot write."""
    written = list(takewhile(lambda token: token not in ends, row))
    if len(written) == len(row) or tokenizer.unk_token_id in written:
        return ""
    return str(tokenizer.decode(written, skip_special_tokens=True).strip())


def fillers(source: str, texts: Sequence[str]) -> list[list[str]]:
    """Whole words that fit each text's `BLANK`."""
    tokenizer, network = _load(source, masked=True)
    halves = [text.partition(BLANK) for text in texts]
    # Without a stop after it, a blank at the end of a text is filled with one.
    masked = [a[-_CONTEXT:] + tokenizer.mask_token + (b[:_CONTEXT] or ".") for a, _, b in halves]
    inputs = tokenizer(masked, padding=True, truncation=True, return_tensors="pt").to(
        network.device
    )
    with torch.no_grad():
        logits = network(input_ids=inputs.input_ids, attention_mask=inputs.attention_mask).logits
    blanks = (inputs.input_ids == tokenizer.mask_token_id).int().argmax(1)
    best = logits[torch.arange(len(texts)), blanks].topk(_WORDS).indices.tolist()
    words = [[tokenizer.decode([token]).strip() for token in row] for row in best]
    return [[word for word in row if word.isalpha()] for row in words]


ACTIONS: dict[str, Callable[[str, Sequence[str]], list[list[str]]]] = {
    "paraphrase": paraphrases,
    "fill": fillers,
}


@lru_cache(maxsize=4)
def _load(source: str, masked: bool) -> tuple[Any, Any]:
    library, folder = hub.transformers(), hub.fetch(source)
    # Loading draws random numbers, and a run must not depend on whether the cache was warm.
    with hub.hub_errors(source), torch.random.fork_rng(devices=[]):
        config = library.AutoConfig.from_pretrained(folder, **hub.NO_CODE)
        kind = "MaskedLM" if masked else "Seq2SeqLM" if config.is_encoder_decoder else "CausalLM"
        auto = getattr(library, f"AutoModelFor{kind}")
        network = auto.from_pretrained(folder, use_safetensors=True, **hub.NETWORK_OPTIONS)
        tokenizer = hub.load_tokenizer(folder)
        if not masked:
            ends = _end_tokens(tokenizer, network)
            hub.reset_generation(network)
            network.generation_config.eos_token_id = ends
        elif not tokenizer.mask_token:
            raise ValueError("it has no mask token, so it cannot fill a gap")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer, network.to(best_device())


def _end_tokens(tokenizer: Any, network: Any) -> list[int]:
    """A chat model may end its turn with a token that its tokeniser does not call the end."""
    own = network.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])}
    if tokenizer.chat_template:
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": BLANK}]
        closing = tokenizer.apply_chat_template(turns, tokenize=False).rpartition(BLANK)[2]
        tokens = tokenizer(closing, add_special_tokens=False).input_ids
        ends.add(next((token for token in tokens if token in tokenizer.added_tokens_decoder), None))
    return sorted(ends - {None})
