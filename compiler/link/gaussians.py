"""A seed's Gaussian, from the arguments of its `normal(...)`."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from genc.compiler.sites import Gaussian, Matrix
from genc.compiler.support.values import describe
from genc.dsl import limits
from genc.dsl.diagnostics import GencError, error


def is_scalar(arguments: Mapping[str, Any]) -> bool:
    return "size" not in arguments and not any(isinstance(v, list) for v in arguments.values())


def gaussian(arguments: Mapping[str, Any]) -> Gaussian:
    lengths = (len(value) for value in arguments.values() if isinstance(value, list))
    size = arguments.get("size", next(lengths, 1))
    if type(size) is not int or not 1 <= size <= limits.SEED_SIZE:
        raise _bad(f"a seed has 1 to {limits.SEED_SIZE} coordinates, not {describe(size)}")
    mean = _vector(arguments.get("mean", 0), size, "mean")
    if "cov" in arguments:
        if "sd" in arguments:
            raise _bad("a seed takes `sd` or `cov`, not both")
        return Gaussian(mean, _cholesky(matrix(arguments["cov"], size, size, "cov")))
    sds = _vector(arguments.get("sd", 1), size, "sd")
    if min(sds) <= 0:
        raise _bad("`sd` must be above 0")
    return Gaussian(mean, [[sd * (i == j) for j in range(size)] for i, sd in enumerate(sds)])


def covariance(scale: Matrix) -> list[list[float]]:
    return [[_dot(row, other) for other in scale] for row in scale]


def matrix(value: Any, rows: int, columns: int, name: str) -> list[list[float]]:
    if (
        not isinstance(value, list)
        or len(value) != rows
        or not all(isinstance(r, list) for r in value)
    ):
        raise _bad(f"`{name}` must be a list of {rows} lists, but is {describe(value)}")
    return [_vector(row, columns, name) for row in value]


def _vector(value: Any, size: int, name: str) -> list[float]:
    numbers = value if isinstance(value, list) else [value] * size
    if len(numbers) != size or not all(type(x) in (int, float) and abs(x) < 1e150 for x in numbers):
        raise _bad(f"`{name}` must be a number or a list of {size}, but is {describe(value)}")
    return [float(x) for x in numbers]


def _cholesky(cov: Matrix) -> list[list[float]]:
    scale = [[0.0] * len(cov) for _ in cov]
    for i, row in enumerate(scale):
        for j in range(i + 1):
            rest = cov[i][j] - _dot(row, scale[j])
            if not math.isclose(cov[i][j], cov[j][i]) or (i == j and not rest > 0):
                raise _bad("`cov` must be symmetric and positive definite")
            row[j] = math.sqrt(rest) if i == j else rest / scale[j][j]
    return scale


def _dot(left: Sequence[float], right: Sequence[float]) -> float:
    return math.fsum(map(operator.mul, left, right))


def _bad(message: str) -> GencError:
    return error("bad-seed", message, fix="write `normal(2)`, or `normal(mean=10, sd=4)`")
