"""Arithmetic word problems with their equations: AI2, Illinois and CommonCore."""

import json
import re
from functools import partial
from pathlib import Path

from genc.compiler.example import Example
from genc.runtime.data.datasets.benchmark import Benchmark, Split, on_github
from genc.runtime.files import read_source

_CHECKSUMS = {
    "ai2_crossval/questions.json": (
        "a0136d326c2a9ab961d5a70261039d5636ae222c0b1d573fd68109f8e869fc2b"
    ),
    "ai2_dev/fold0.txt": "2b09ba022303707b0671659596bbd0cdd49c18cdc2c883d33e55d801406025af",
    "ai2_dev/fold1.txt": "59e0a1d8003b00cef3f298d80a277610066572558a2c2e4c8dabc044935ea30f",
    "ai2_test/fold0.txt": "12e9d39877de04a79ff97ee50802c1c2fc2fbdfb9f2d2c1ccc18d6a56a7d5c84",
    "commoncore_crossval/questions.json": (
        "a4cb091696fd59bdbe8d8c8801daf5e1ce70e438ad9c8c7d8cd4996d4d328ec1"
    ),
    "commoncore_dev/fold0.txt": "eb0473118b4c933ce7e0bf207868f676a033f6326ba8c8f60446fdaf074aeb80",
    "commoncore_dev/fold1.txt": "b12bd0cd696daf3e5265eec5834c4f56de2ada7c2369a326dbe071a67d9d24a0",
    "commoncore_test/fold0.txt": "78b984401afd36d39edbf51177d1d791193cfb6eafc410df5e79e6e609fbe7fe",
    "illinois_crossval/questions.json": (
        "9e7ce03b2f1ce1838ecd76af762cbf3249b63fe767efe25913953b2aab9db8dc"
    ),
    "illinois_dev/fold0.txt": "23ba9fba85370b7337d0027eebfe04a0f631df0ffc7a8ff115828974ba9eedc8",
    "illinois_dev/fold1.txt": "976755ec00e7d7ec5f5861fe9a3ee620af58fbeb215abd4eeec07b8fb3537459",
    "illinois_test/fold0.txt": "a2cb5450f2bd4375a41b0f6590c622b509924f87d613821b3bf1c28692a54e40",
}
_COMMIT = "2b3a6f2b93e94f424c21cfe7e84b3b105ff4c7f0"
_FOLDER = "roy_roth_2015"
_FOLDS = {"train": "dev/fold1.txt", "dev": "dev/fold0.txt", "test": "test/fold0.txt"}


def _read(name: str, folder: Path, split: Split) -> list[Example]:
    problems = json.loads(read_source(folder / _FOLDER / f"{name}_crossval/questions.json").text)
    by_index = {problem["iIndex"]: problem for problem in problems}
    fold = read_source(folder / _FOLDER / f"{name}_{_FOLDS[split]}").text
    chosen = (by_index[int(index)] for index in fold.split())
    return [Example(each["sQuestion"].strip(), _tidy(each["lEquations"][0])) for each in chosen]


def _tidy(equation: str) -> str:
    """`X=((3.0+4.5)*2.0)` becomes `(3 + 4.5) * 2`."""
    expression = re.sub(r"\.0\b", "", equation.removeprefix("X=(").removesuffix(")"))
    return re.sub(r"[-+*/]", r" \g<0> ", expression)


def _collection(name: str, about: str, credit: str) -> Benchmark:
    checksums = {path: sha for path, sha in _CHECKSUMS.items() if path.startswith(name)}
    files = on_github("ninjin/roy_and_roth_2015", _COMMIT, "data", _FOLDER, checksums)
    return Benchmark(name=name, about=about, credit=credit, files=files, read=partial(_read, name))


BENCHMARKS = [
    _collection("ai2", "Word problems that add and subtract", "Hosseini et al. 2014"),
    _collection("illinois", "Word problems of one step", "Roy, Vieira and Roth 2015"),
    _collection("commoncore", "Word problems of two steps", "Roy and Roth 2015"),
]
