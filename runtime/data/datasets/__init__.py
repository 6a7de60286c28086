"""Public benchmarks, for `dataset(name)`. A module here adds some by listing its `BENCHMARKS`."""

import os
from functools import cache
from importlib import import_module
from inspect import Parameter, signature
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from msgspec import ValidationError, convert
from platformdirs import user_cache_path

from genc.compiler.example import Example
from genc.compiler.plans.entries import Dataset
from genc.dsl.diagnostics import error, one_of
from genc.dsl.source import Location
from genc.runtime.data.datasets.benchmark import Benchmark, Split


@cache
def benchmarks() -> dict[str, Benchmark]:
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    return {each.name: each for module in modules for each in getattr(module, "BENCHMARKS", ())}


def find_benchmark(name: str, at: Location | None = None) -> Benchmark:
    if name not in benchmarks():
        fix = one_of(name, benchmarks())
        raise error("unknown-dataset", f"there is no dataset called `{name}`", at, fix)
    return benchmarks()[name]


def data_folder() -> Path:
    return Path(os.environ.get("GENC_DATA_DIR") or user_cache_path("genc")).expanduser()


def is_fetched(benchmark: Benchmark) -> bool:
    return all((data_folder() / file.path).is_file() for file in benchmark.files)


def read_dataset(
    dataset: Dataset, split: Split, at: Location | None = None
) -> list[Example] | None:
    """One split of a benchmark, or None if it has none. Reading never uses the network."""
    benchmark = find_benchmark(dataset.name, at)
    options = _options(benchmark, dataset, at)
    if not is_fetched(benchmark):
        fix = f"run `genc data fetch {dataset.name}`, or set GENC_DATA_DIR to a folder that has it"
        raise error("dataset-missing", f"`{dataset.name}` is not in {data_folder()}", at, fix)
    return benchmark.read(data_folder(), split, **options)


def _options(benchmark: Benchmark, dataset: Dataset, at: Location | None) -> dict[str, Any]:
    parameters = signature(benchmark.read, eval_str=True).parameters.values()
    known = {each.name: each for each in parameters if each.kind is Parameter.KEYWORD_ONLY}
    for key in dataset.options.keys() - known.keys():
        fix = one_of(key, known) if known else "remove it"
        raise error("unknown-key", f"`{dataset.name}` has no option `{key}`", at, fix)
    options = {}
    for key, parameter in known.items():
        value = dataset.options.get(key, parameter.default)
        if value is Parameter.empty:
            fix = f'write `dataset("{dataset.name}", {key}=...)`'
            raise error("bad-entry", f"`{dataset.name}` needs the option `{key}`", at, fix)
        try:
            options[key] = convert(value, parameter.annotation)
        except ValidationError as problem:
            raise error("bad-entry", f"`{key}` cannot be {value!r}: {problem}", at) from None
    return options
