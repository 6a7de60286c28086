"""Fits weights, slopes and seeds together, by L-BFGS on the marginal likelihood.

A seed that reaches the texts only through `by` gets the reparameterised gradient, as in a compound
PCFG (Kim, Dyer and Rush, 2019). An expression can jump, as `round` and `if` do, and that gradient
does not see a jump. So a seed that an expression reads gets the posterior mean of its score.
"""

from contextlib import suppress
from time import monotonic

import numpy as np
from attrs import evolve

from genc.runtime.inference.likelihood import Expected
from genc.runtime.inference.objective import Objective, is_among
from genc.runtime.inference.parameters import Floats, Parameters, block, log

_MOST_STEPS = 300
_TOLERANCE = 1e-6
"""Ascent ends once a step gains less log-probability than this for each text."""
_JITTER = 0.3
"""Flat slopes are a saddle point, so they start with noise of this size."""
_LARGEST_EXPONENT = 150.0


def ascend(objective: Objective, start: Parameters, deadline: float) -> tuple[Parameters, int]:
    """The best parameters found, and the steps taken."""
    from scipy.optimize import Bounds, minimize  # It is slow to import.

    moves = _Moves(objective, start)
    best, lowest, steps = start, moves.loss(np.zeros_like(moves.units))[0], 0

    def loss(scaled: Floats) -> tuple[float, Floats]:
        nonlocal best, lowest, steps
        if monotonic() > deadline:
            raise TimeoutError
        value, gradient = moves.loss(scaled * moves.units)
        steps += 1
        if value < lowest and objective.is_finite(moved := moves.moved(scaled * moves.units)):
            best, lowest = moved, value
        return value, gradient * moves.units

    tolerance = _TOLERANCE * objective.counts.sum() / max(abs(lowest), 1)
    limits = moves.limits() / moves.units
    with suppress(TimeoutError):
        minimize(
            loss,
            moves.jitter() / moves.units,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(-limits, limits),
            options={"maxfun": _MOST_STEPS, "ftol": tolerance, "maxls": 6, "maxcor": 30},
        )
    return best, steps


class _Moves:
    """Moves from the start, as one vector, in units that do not depend on a seed's own.

    It holds changes to the free logits at the seeds' mean; to each learnt site's slopes, for one
    standard deviation; and to the seeds' noise, as a shift and a lower triangle.
    """

    def __init__(self, objective: Objective, start: Parameters) -> None:
        self._objective, self._start = objective, start
        size = len(start.mean)
        self._is_moved = np.zeros((size, 1 + size), bool)
        self._is_scored = np.zeros((size, 1), bool)
        for seed in objective.seeds:
            own = block(seed)
            self._is_moved[own, 0] = True
            self._is_moved[:, 1:][own, own] = np.tri(seed.size, dtype=bool)
            self._is_scored[own] = is_among(seed, objective.likelihood.computed_from)
        due = objective.expect(start)[1].counts.due
        self._is_free = objective.is_free & (due > 0)
        errors = 1 / np.sqrt(1 + due)
        parts = [
            errors[self._is_free],
            *(np.repeat(errors[site.slice], len(site.by)) for site in objective.sloped),
            np.full(self._is_moved.sum(), 1 / np.sqrt(objective.counts.sum())),
        ]
        self._ends = np.cumsum([len(part) for part in parts])[:-1]
        self.units = np.concatenate(parts)
        """About each number's standard error, which makes the loss equally curved in all."""

    def jitter(self) -> Floats:
        random, move = np.random.default_rng(0), np.zeros_like(self.units)
        for site, slopes in zip(self._objective.sloped, self._split(move)[1], strict=True):
            if not self._start.slopes[site].any():
                slopes += random.normal(0, _JITTER, slopes.shape)
        return move

    def limits(self) -> Floats:
        """Odds are stored for a seed of 0, which may be far from its mean, and must stay floats."""
        limits = np.full_like(self.units, 30)
        distances = np.abs(self._start.mean) / self._start.sds
        for site, slopes in zip(self._objective.sloped, self._split(limits)[1], strict=True):
            slopes[:] = _LARGEST_EXPONENT / max(distances[list(site.by)].sum(), 5)
        self._split(limits)[2][:] = 5
        return limits

    def moved(self, move: Floats) -> Parameters:
        start, (logits, slopes, noise) = self._start, self._split(move)
        changes, moved = np.zeros_like(start.odds), dict(start.slopes)
        changes[self._is_free] = logits
        for site, rows in zip(self._objective.sloped, slopes, strict=True):
            steeper = rows / start.sds[list(site.by)]
            moved[site] = start.slopes[site] + steeper
            changes[site.slice] -= steeper @ start.mean[list(site.by)]
        shift, stretch = self._noise(noise)
        mean = start.mean + start.scale @ shift
        return Parameters(start.odds * np.exp(changes), moved, mean, start.scale @ stretch)

    def loss(self, move: Floats) -> tuple[float, Floats]:
        """Minus the log-posterior, with its gradient. Slopes and seeds have a normal prior."""
        objective, start, moved = self._objective, self._start, self.moved(move)
        logs, expected = objective.expect(moved)
        surplus = expected.counts.drawn - expected.counts.due
        shares = evolve(moved, mean=start.mean).shares(objective.program)
        parts = [(surplus + objective.prior - objective.smoothing * shares)[self._is_free]]
        for site in objective.sloped:
            by = list(site.by)
            centred = expected.counts.slopes[site] - np.outer(surplus[site.slice], start.mean[by])
            parts.append((centred / start.sds[by]).ravel())
        parts.append(self._seed_gradient(move, moved, expected))
        shrunk = np.where(np.arange(len(move)) < self._ends[0], 0, move)
        prior = objective.prior @ log(shares.clip(1e-300))
        prior -= objective.smoothing * (shrunk @ shrunk) / 2
        total = objective.mean(logs) * objective.counts.sum() + prior
        return -float(total), objective.smoothing * shrunk - np.concatenate(parts)

    def _seed_gradient(self, move: Floats, moved: Parameters, expected: Expected) -> Floats:
        moments = expected.moments
        deviations = (moments - moments[0, 0] * np.eye(len(moments)))[1:]
        score = np.linalg.solve(moved.scale.T, deviations)
        gradient = np.where(self._is_scored, score, expected.pathwise) * self._is_moved
        gradient = self._start.scale.T @ gradient
        stretch = self._noise(self._split(move)[2])[1]
        gradient[:, 1:][np.diag_indices_from(stretch)] *= stretch.diagonal()
        return np.asarray(gradient[self._is_moved])

    def _noise(self, move: Floats) -> tuple[Floats, Floats]:
        matrix = np.zeros(self._is_moved.shape)
        matrix[self._is_moved] = move
        shift, triangle = matrix[:, 0], matrix[:, 1:]
        return shift, np.tril(triangle, -1) + np.diag(np.exp(triangle.diagonal()))

    def _split(self, move: Floats) -> tuple[Floats, list[Floats], Floats]:
        """Views of its three parts."""
        logits, *slopes, noise = np.split(move, self._ends)
        pairs = zip(self._objective.sloped, slopes, strict=True)
        return logits, [rows.reshape(site.size, -1) for site, rows in pairs], noise
