"""bAbI tasks 1 to 3: stories of people who move about, with questions on the way."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from genc.compiler.example import Example
from genc.compiler.plans.entries import Size
from genc.runtime.data.datasets.benchmark import Benchmark, Split, on_github
from genc.runtime.files import read_source

_CHECKSUMS = {
    "qa1_single-supporting-fact_test.txt": (
        "55acf66cef2f6d798e2aa1d056e1ec8f24e910ea9215b639450574321132959b"
    ),
    "qa1_single-supporting-fact_train.txt": (
        "c64ba9b1a49bbb111ffc4cd2ae4f129d25c012399dd7ade9679eea464b9afb05"
    ),
    "qa2_two-supporting-facts_test.txt": (
        "eff93fb9cd81ba02eb765772cf7cc269769ed44ec71cbbbc19cfb16ee5eba0f6"
    ),
    "qa2_two-supporting-facts_train.txt": (
        "a4978af5bc0dc30191810e7c9949aaa6eae939ed0f6beb9fcb5f4330c2a27860"
    ),
    "qa3_three-supporting-facts_test.txt": (
        "17795c977100baf8188f386522ae301b62d6c1a13efc01b3aea781e588b4d57f"
    ),
    "qa3_three-supporting-facts_train.txt": (
        "a6e78019f36a02a7ed71fe6aaded0b563ff09c8deec392931801fcd9c6af4d60"
    ),
}
_COMMIT = "f32f9531ba4230a7accc06b467c53d4d7322f62f"
_FOLDER = "babi_qa"
_TASKS = {
    1: "qa1_single-supporting-fact",
    2: "qa2_two-supporting-facts",
    3: "qa3_three-supporting-facts",
}


def _read(
    folder: Path, split: Split, *, task: Literal[1, 2, 3] = 1, stories: Size | None = None
) -> list[Example]:
    """The first `stories` of the training file make train and dev: every fifth is for dev."""
    name = f"{_TASKS[task]}_{'test' if split == 'test' else 'train'}.txt"
    told = numbered_blocks(folder / _FOLDER / name)
    if split != "test":
        told = [each for n, each in enumerate(told[:stories]) if (n % 5 == 4) == (split == "dev")]
    return [example for story in told for example in _questions(story)]


def numbered_blocks(path: Path) -> list[list[str]]:
    """The stories or dialogues of a bAbI file, whose line numbers start again with each one."""
    blocks: list[list[str]] = []
    for number, line in re.findall(r"^(\d+) (.*)", read_source(path).text, re.MULTILINE):
        if number == "1":
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def _questions(story: list[str]) -> Iterator[Example]:
    """Each question, after the statements that came before it."""
    statements: list[str] = []
    for line in story:
        match line.split("\t"):
            case [question, answer, _]:
                yield Example(" ".join([*statements, question.strip()]), answer)
            case _:
                statements.append(line.strip())


BENCHMARKS = [
    Benchmark(
        name="babi",
        about="Questions on stories, with one, two or three supporting facts",
        credit="Weston et al. 2015 (version 1.0)",
        files=on_github("harvardnlp/MemN2N", _COMMIT, "babi_data/en", _FOLDER, _CHECKSUMS),
        read=_read,
    )
]
