"""Dialog bAbI task 6: real callers (DSTC2) look for a restaurant. What does the system do next?

An example's text is the last few turns, each the system's move and the caller's answer to it.
Moves are acts: `hello cheap restaurant | ask_area north` leads to `api_call`. With `replies` they
are the system's own words, and the text opens with the best result of the latest search.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from genc.compiler.example import Example
from genc.compiler.plans.entries import Size
from genc.runtime.data.datasets.babi import numbered_blocks
from genc.runtime.data.datasets.benchmark import Benchmark, Split, on_github

_CHECKSUMS = {
    "dialog-babi-task6dev.txt": "24e8827b8889ef9bc9f1a0c625cef2ca6e3b7097f765ce71d186e2bdef27074b",
    "dialog-babi-task6trn.txt": "bd7c5728825edba23e308cba5b9b24412ea363cd54c3d2fd6a99854447585852",
    "dialog-babi-task6tst.txt": "794890f7190c77af0ed0d5855f6c9ed015671a9790ec44ec3f29ff5455da24ff",
}
_COMMIT = "4224ccf9e14956115cfdc98814d340d9bd7b953e"
_FOLDER = "dialog_babi"
_SUFFIXES = {"train": "trn", "dev": "dev", "test": "tst"}

# A reply is the first of these acts that it matches.
_ACTS = {
    "hello": "^Hello",
    "api_call": "^api_call",
    "goodbye": "you are welcome",
    "anything_else": "anything else",
    "phone": "^The phone number",
    "postcode": "^The post code",
    "address": " is on ",
    "pardon": "can't hear|confused",
    "choose": "^Sorry would",
    "confirm": r"right\?|^Did you say",
    "sorry": "there is no",
    "ask_food": "of food would",
    "ask_area": "part of town do|area do you|area would",
    "ask_price": "^Would you like",
    "offer": "",
}
_DETAILS = {"area": "of town", "price": "price", "food": "serves|serving"}


def _read(
    folder: Path,
    split: Split,
    *,
    dialogues: Size | None = None,
    turns: Size = 5,
    replies: bool = False,
) -> list[Example]:
    """Keeps the first `dialogues` of train and of dev, and the last `turns` in each text."""
    held = numbered_blocks(folder / _FOLDER / f"dialog-babi-task6{_SUFFIXES[split]}.txt")
    kept = held if split == "test" else held[:dialogues]
    examples = _replies if replies else _decisions
    return [example for dialogue in kept for example in examples(dialogue, turns)]


def _replies(dialogue: list[str], turns: int) -> Iterator[Example]:
    """Every reply, as published scores count them. `lotus_phone` is spelt `lotus-phone`, so that
    the name is a word which can be copied."""
    history: list[str] = []
    results: dict[str, dict[str, str]] = {}
    previous = "start"
    for line in dialogue:
        match line.split("\t"), line.split():
            case [answer, reply], _:
                history.append(f"{previous}: {answer.replace('<SILENCE>', 'silence')}")
                reply = re.sub(r"_(phone|address|post_code)\b", r"-\1", reply.strip())
                yield Example(" | ".join([_best(results), *history[-turns:]]), reply)
                act = _act(reply)
                previous = "Hello" if act == "hello" else reply
                if act == "api_call":
                    results = {}
            case _, [name, field, value] if field.startswith("R_"):
                results.setdefault(name, {})[field] = value


def _best(results: dict[str, dict[str, str]]) -> str:
    if not results:
        return "found nothing"
    name = max(results, key=lambda name: int(results[name].get("R_rating", 0)))
    facts = (results[name].get(field) for field in ("R_cuisine", "R_location", "R_price"))
    return " ".join(["found", name, *filter(None, facts)])


def _decisions(dialogue: list[str], turns: int) -> Iterator[Example]:
    """Every reply but the greeting, which is always the same."""
    history: list[str] = []
    previous = ""
    for line in dialogue:
        match line.split("\t"):
            case [answer, reply]:
                if previous:
                    history.append(f"{previous} {answer.replace('<SILENCE>', 'silence')}")
                    yield Example(" | ".join(history[-turns:]), _act(reply))
                previous = _act(reply)
            case [fact] if fact.strip() == "api_call no result":
                previous += " no_result"


def _act(reply: str) -> str:
    """Offers and apologies are told apart by the details that they give: `offer_area_food`."""
    act = next(act for act, cue in _ACTS.items() if re.search(cue, reply))
    details = [detail for detail, cue in _DETAILS.items() if re.search(cue, reply)]
    return "_".join([act, *details]) if act in ("offer", "sorry") else act


BENCHMARKS = [
    Benchmark(
        name="dstc2",
        about="The system's next act or reply in real restaurant dialogues (dialog bAbI task 6)",
        credit="Henderson, Thomson and Williams 2014, as converted by Bordes et al. 2017",
        files=on_github(
            "HLTCHKUST/Mem2Seq", _COMMIT, "data/dialog-bAbI-tasks", _FOLDER, _CHECKSUMS
        ),
        read=_read,
    )
]
