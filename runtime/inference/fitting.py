"""Fits a grammar's weights, slopes and seeds to a corpus.

Expectation maximisation fits the weights. If seeds reach the texts, a few of its rounds bring
weights and seeds near, and gradient ascent then fits them together with the slopes.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import inf
from random import Random
from time import monotonic

import numpy as np
from attrs import evolve, frozen

from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.dsl.diagnostics import GencError, error
from genc.runtime.inference.ascent import ascend
from genc.runtime.inference.chart import Node
from genc.runtime.inference.likelihood import Expected, Likelihood
from genc.runtime.inference.objective import Objective
from genc.runtime.inference.parameters import Floats, Parameters, block
from genc.runtime.inference.parser import Parser, reasons

MOST_ROUNDS = 1000
_ROUNDS_BEFORE_ASCENT = 5
_TOLERANCE = 1e-8
"""Fitting ends once a round gains less log-probability than this for each text."""
_PARSING_SHARE = 0.6
"""Of a limit on time."""


@frozen
class Fit:
    weights: Weights
    before: float
    after: float
    """The mean log-probability of the texts that parse; NaN if none does."""
    rounds: int
    parsed: int
    unparsed: Counter[str]

    @property
    def share(self) -> float:
        """Of the texts that there was time to try, the share that parse."""
        return self.parsed / ((self.parsed + self.unparsed.total()) or 1)


def fit(parser: Parser, texts: Iterable[str], smoothing: float = 1.0) -> Fit:
    """Each site also counts `smoothing` draws made with its written weights."""
    found = _fit(parser, Counter(texts), smoothing, inf)
    if not found.parsed:
        raise _nothing_parses(parser, found.unparsed)
    return found


def fit_within(
    program: Program, texts: Iterable[str], seconds: float, smoothing: float = 1.0
) -> Fit:
    """Fits to as many texts as there is time for, in a fixed random order.

    If none parses, the weights are the written ones. It can overrun by one parse or one round.
    """
    deadline, corpus = monotonic() + seconds, list(Counter(texts).items())
    Random(0).shuffle(corpus)
    return _fit(Parser(program), Counter(dict(corpus)), smoothing, deadline)


def _fit(parser: Parser, corpus: Counter[str], smoothing: float, deadline: float) -> Fit:
    program, parsed, unparsed = parser.program, list[str](), Counter[str]()
    parse_until = monotonic() + _PARSING_SHARE * (deadline - monotonic())

    def forests() -> Iterator[Node]:
        """One at a time, as a forest takes far more memory than its layout."""
        for text in corpus:
            if monotonic() > parse_until:
                return
            if (chart := parser.try_parse(text)) and chart.root:
                parsed.append(text)
                yield chart.root
            else:
                unparsed[text] = corpus[text]

    likelihood, written = Likelihood(program, forests()), Parameters.of(program)
    before = likelihood.logs(written)
    # Parts of a text can ask for values of a seed that rule each other out.
    unparsed.update({t: corpus[t] for t, log in zip(parsed, before, strict=True) if log == -inf})
    counts = np.array([corpus[text] for text in parsed], float) * (before > -inf)
    if not counts.any():
        return Fit(program.written, np.nan, np.nan, 0, 0, unparsed)
    objective = Objective.of(parser, likelihood, counts, before, smoothing)
    has_seeds = bool(objective.sloped or objective.seeds)
    fitted, rounds = _maximise(
        objective, _ROUNDS_BEFORE_ASCENT if has_seeds else MOST_ROUNDS, deadline
    )
    if has_seeds:
        fitted, steps = ascend(objective, fitted, deadline)
        rounds += steps
    means = objective.mean(before), objective.mean(likelihood.logs(fitted))
    return Fit(fitted.weights(program), *means, rounds, round(counts.sum()), unparsed)


def _maximise(objective: Objective, most: int, deadline: float) -> tuple[Parameters, int]:
    parameters, before = Parameters.of(objective.program), -inf
    for rounds in range(most):
        logs, expected = objective.expect(parameters)
        if abs((mean := objective.mean(logs)) - before) < _TOLERANCE or monotonic() > deadline:
            return parameters, rounds
        moved = _with_seeds(objective, parameters, expected)
        moved = evolve(moved, odds=_odds(objective, parameters, expected))
        if not objective.is_finite(moved):
            return parameters, rounds
        parameters, before = moved, mean
    return parameters, most


def _odds(objective: Objective, parameters: Parameters, expected: Expected) -> Floats:
    """At a site without guards or slopes this is the maximum; with them, a step towards it."""
    drawn = expected.counts.drawn + objective.prior
    due = expected.counts.due + objective.smoothing * parameters.shares(objective.program)
    is_moved = objective.is_free & (due > 0) & (expected.counts.due > 0)
    return parameters.odds * np.divide(drawn, due, np.ones_like(due), where=is_moved)


def _with_seeds(objective: Objective, parameters: Parameters, expected: Expected) -> Parameters:
    mean, scale = parameters.mean.copy(), parameters.scale.copy()
    means, covariance = expected.seeds(parameters)
    # One more text with today's spread keeps a small corpus from leaving a seed without any.
    texts = objective.counts.sum()
    covariance = (texts * covariance + scale @ scale.T) / (texts + 1)
    for own in map(block, objective.seeds):
        mean[own], scale[own, own] = means[own], np.linalg.cholesky(covariance[own, own])
    return evolve(parameters, mean=mean, scale=scale)


def _nothing_parses(parser: Parser, corpus: Counter[str]) -> GencError:
    if parser.opaque:
        return GencError(*reasons(parser.opaque))
    if not corpus:
        return error("no-examples", "the corpus is empty", fix="give it one text on each line")
    message = f"the grammar makes no text of the corpus, such as {next(iter(corpus))!r:.80}"
    return error("no-parse", message, fix="`genc parse` shows where a text goes wrong")
