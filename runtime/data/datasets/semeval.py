"""SemEval-2010 task 8: the relation between two marked nouns."""

import re
from pathlib import Path

from genc.compiler.example import Example, Span
from genc.runtime.data.datasets.benchmark import Benchmark, Split, on_github
from genc.runtime.files import read_source

_TRAIN = {"TRAIN_FILE.TXT": "c22fee88957d245a4b1650c6743eb8c594dcdeffc6a2aa1fa6cced059eebf0e3"}
_TEST = {"TEST_FILE_FULL.TXT": "9ec7a35d5582b4da0fb72aa55a6121bc414ade573459e1dcf68bf189f8c18ae8"}
_REPOSITORY = "sahitya0000/Relation-Classification"
_COMMIT = "8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c"
_FOLDER = "semeval2010_task8"
_RECORD = re.compile(r'^\d+\t"(.*)<e1>(.*)</e1>(.*)<e2>(.*)</e2>(.*)"\n(\S+)', re.MULTILINE)


def _read(folder: Path, split: Split) -> list[Example] | None:
    if split == "dev":
        return None
    (name,) = _TRAIN if split == "train" else _TEST
    text = read_source(folder / _FOLDER / name).text
    return [_example(*record) for record in _RECORD.findall(text)]


def _example(before: str, first: str, between: str, second: str, after: str, label: str) -> Example:
    head = before + first + between
    spans = (
        Span(len(before), len(before + first), "e1"),
        Span(len(head), len(head + second), "e2"),
    )
    return Example(head + second + after, label, spans)


BENCHMARKS = [
    Benchmark(
        name="semeval",
        about="Nine directed relations between two nouns (SemEval-2010 task 8)",
        credit="Hendrickx et al. 2010",
        files=[
            *on_github(_REPOSITORY, _COMMIT, "corpus/SemEval2010_task8_training", _FOLDER, _TRAIN),
            *on_github(
                _REPOSITORY, _COMMIT, "corpus/SemEval2010_task8_testing_keys", _FOLDER, _TEST
            ),
        ],
        read=_read,
    )
]
