"""SNIPS: requests to a voice assistant, each with an intent and slots."""

from pathlib import Path

from genc.compiler.example import Example
from genc.runtime.data.bio import from_tags
from genc.runtime.data.datasets.benchmark import Benchmark, Split, on_github
from genc.runtime.files import read_source

_CHECKSUMS = {
    "dev/label": "9c1dd041216f647bcfca838aaf1a48eb5781e4404256d31ff07cd38a5436c52f",
    "dev/seq.in": "64e0f6d8ad8aab3a3828164d7d53731a0993d3ca1aed437ceaca6d3d568d410e",
    "dev/seq.out": "712e6d34feb8d52d208b820a5f8bae6e6ff990f08374507dfde22de389088319",
    "test/label": "37a26da3ad079bb41c42c85a3a8f827eb47efec4c5917ce5d08f4b2736e4f830",
    "test/seq.in": "c1e341173fcea2951a8ca371956a6f81c76de87b9583c62eb87edd6158fa3a7c",
    "test/seq.out": "58c07c9097d5e1f78889765c2a535a160f6455b90b3142055c8051847afcca47",
    "train/label": "bfd7df6cf9dd76c5da5d8b61bc85f90386197bdd3d7510c1d324c051537b962f",
    "train/seq.in": "04ad1e3f2121d83c6478f9a4b17d2dbdc21d06d6127f73cb7af835ed733f9855",
    "train/seq.out": "fd5f2121d8055827e5d6b3d3bac30f3d7e94e82a5d437751960cbdd9e1b4f6d3",
}
_COMMIT = "00324f60dda4a491b2913bc3065ae93966caea3f"


def _read(folder: Path, split: Split) -> list[Example]:
    words, tags, intents = (
        read_source(folder / "snips" / split / name).text.rstrip().split("\n")
        for name in ("seq.in", "seq.out", "label")
    )
    return [
        from_tags(line.split(), line_tags.split(), intent.strip())
        for line, line_tags, intent in zip(words, tags, intents, strict=True)
    ]


BENCHMARKS = [
    Benchmark(
        name="snips",
        about="Voice-assistant requests with 7 intents and their slots",
        credit="Coucke et al. 2018, as split by Goo et al. 2018",
        files=on_github("monologg/JointBERT", _COMMIT, "data/snips", "snips", _CHECKSUMS),
        read=_read,
    )
]
