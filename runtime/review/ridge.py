"""Kernel ridge regression that can leave out any set of rows without being fitted again."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.linalg import cholesky, solve, solve_triangular

_JITTER = 1e-3
"""Keeps the landmarks' system solvable when some are the same."""


class Ridge:
    """Every row is described by its similarity to the landmarks (Nyström's method), so time and
    memory grow in step with the rows. If all rows are landmarks, nothing is approximated.

    `penalties` has each row's ridge, which is the inverse of its weight.
    """

    def __init__(
        self,
        similarity: Callable[[Tensor, Tensor], Tensor],
        inputs: Tensor,
        wanted: Tensor,
        penalties: Tensor,
        landmarks: Tensor,
    ) -> None:
        self._similarity, self._landmarks, self._wanted = similarity, landmarks, wanted
        self._scales = penalties.rsqrt()[:, None]
        basis = _factor(similarity(landmarks, landmarks), _JITTER)
        rows = _divided(similarity(inputs, landmarks), basis).mul_(self._scales)
        factor = _factor(rows.T @ rows, 1)
        self._rows = _divided(rows, factor)
        """The hat matrix is their Gram matrix."""
        fit = self._rows.T @ (wanted * self._scales)
        self._residuals = wanted * self._scales - self._rows @ fit
        self._coefficients = _divided(_divided(fit.T, factor.T, False), basis.T, False).T

    def scores(self, inputs: Tensor) -> Tensor:
        return self._similarity(inputs, self._landmarks) @ self._coefficients

    def scores_without(self, places: Tensor) -> Tensor:
        """What a fit to all other rows gives for these."""
        rows, residuals = self._rows[places], self._residuals[places]
        if len(rows) <= rows.shape[1]:
            residuals = solve(torch.eye(len(rows)) - rows @ rows.T, residuals)
        else:  # The same, by Woodbury's identity.
            system = torch.eye(rows.shape[1]) - rows.T @ rows
            residuals = residuals + rows @ solve(system, rows.T @ residuals)
        scores: Tensor = self._wanted[places] - residuals / self._scales[places]
        return scores


def _factor(matrix: Tensor, diagonal: float) -> Tensor:
    matrix.diagonal().add_(diagonal)
    upper: Tensor = cholesky(matrix, upper=True)
    return upper


def _divided(rows: Tensor, triangle: Tensor, upper: bool = True) -> Tensor:
    quotient: Tensor = solve_triangular(triangle, rows, upper=upper, left=False)
    return quotient
