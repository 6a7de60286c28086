"""SentiHood: opinions about London neighbourhoods, as (location, aspect, polarity)."""

import json
from pathlib import Path
from typing import Literal

from genc.compiler.example import Example
from genc.compiler.plans.entries import Size
from genc.runtime.data.datasets.benchmark import Benchmark, Split, on_github
from genc.runtime.files import read_source

_CHECKSUMS = {
    "sentihood-dev.json": "f0262cbe2ef6db66b0573945c3b9d68c17103331a64e9809604c0dabf2495c97",
    "sentihood-test.json": "61cc5188e6ab0147214af68554877622f15b6e459f5e187bc6607108674d5cc8",
    "sentihood-train.json": "46bb48d007dc35e07e93bd44e007579396336a17ba7d5d2cf1343e4d6a27d376",
}
_COMMIT = "7d238eb8c772946b9e572373c144b11151e4187f"
_PUBLISHED_ASPECTS = {"general", "price", "safety", "transit-location"}


def _read(
    folder: Path, split: Split, *, every: Size = 1, aspects: Literal[4, 12] = 12
) -> list[Example]:
    """`every` thins out train and dev. Published scores cover the 4 commonest `aspects`."""
    sentences = json.loads(read_source(folder / "sentihood" / f"sentihood-{split}.json").text)
    return [
        Example(sentence["text"].strip(), _opinions(sentence["opinions"], aspects))
        for sentence in (sentences if split == "test" else sentences[::every])
    ]


def _opinions(opinions: list[dict[str, str]], aspects: int) -> list[tuple[str, str, str]]:
    return [
        (opinion["target_entity"], opinion["aspect"], opinion["sentiment"])
        for opinion in opinions
        if aspects == 12 or opinion["aspect"] in _PUBLISHED_ASPECTS
    ]


BENCHMARKS = [
    Benchmark(
        name="sentihood",
        about="Opinions on aspects of one or two neighbourhoods",
        credit="Saeidi, Bouchard, Liakata and Riedel 2016",
        files=on_github("HSLCY/ABSA-BERT-pair", _COMMIT, "data/sentihood", "sentihood", _CHECKSUMS),
        read=_read,
    )
]
