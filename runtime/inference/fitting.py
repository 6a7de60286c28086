"""Fits a grammar's weights to a corpus by expectation maximisation."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from attrs import evolve, frozen

from genc.compiler.sites import Site, Weights
from genc.dsl.diagnostics import GencError, error
from genc.runtime.inference.chances import Floats
from genc.runtime.inference.chart import Node
from genc.runtime.inference.likelihood import Likelihood
from genc.runtime.inference.parser import Parser, reasons

MOST_ROUNDS = 1000
_TOLERANCE = 1e-8
"""Fitting ends once a round gains less log-probability than this for each text."""


@frozen
class Fit:
    weights: Weights
    before: float
    after: float
    """The mean log-probability of the texts that parse."""
    rounds: int
    parsed: int
    unparsed: Counter[str]


def fit(parser: Parser, texts: Iterable[str], smoothing: float = 1.0) -> Fit:
    """Each site also counts `smoothing` draws made with its written weights."""
    program, corpus = parser.program, Counter(texts)
    parsed: dict[str, int] = {}
    likelihood = Likelihood(program, _forests(parser, corpus, parsed))
    if not parsed:
        raise _nothing_parses(parser, corpus)
    counts = np.array(list(parsed.values()), float)
    odds = np.array(program.written.odds, float)
    prior = smoothing * likelihood.chances.of_tickets(odds)
    is_free = _free_options(program.sites, parser.sites_above_opaque())
    history: list[float] = []
    while True:
        logs, tickets = likelihood.expected_tickets(odds, counts)
        history.append(float(logs @ counts / counts.sum()))
        if len(history) > MOST_ROUNDS or _has_settled(history):
            break
        moved = _maximised(odds, *likelihood.chances.tally(tickets + prior, odds), is_free)
        if program.cycles and not program.is_finite(evolve(program.written, odds=moved.tolist())):
            break
        odds = moved
    weights, unparsed = evolve(program.written, odds=odds.tolist()), corpus - Counter(parsed)
    return Fit(weights, history[0], history[-1], len(history) - 1, sum(parsed.values()), unparsed)


def _forests(parser: Parser, corpus: Counter[str], parsed: dict[str, int]) -> Iterator[Node]:
    """One at a time, as a forest takes far more memory than its layout. Fills in `parsed`."""
    for text, count in corpus.items():
        if root := parser.parse(text).root:
            parsed[text] = count
            yield root


def _maximised(odds: Floats, drawn: Floats, expected: Floats, is_free: Floats) -> Floats:
    """At a site without guards this is the maximum; with guards, a step towards it."""
    return odds * np.divide(drawn, expected, np.ones_like(odds), where=is_free * expected > 0)


def _free_options(sites: Iterable[Site], held: set[Site]) -> Floats:
    return np.array([s.learnt and s not in held for s in sites for _ in range(s.size)], float)


def _has_settled(history: list[float]) -> bool:
    return len(history) > 1 and abs(history[-1] - history[-2]) < _TOLERANCE


def _nothing_parses(parser: Parser, corpus: Counter[str]) -> GencError:
    if parser.opaque:
        return GencError(*reasons(parser.opaque))
    if not corpus:
        return error("no-examples", "the corpus is empty", fix="give it one text on each line")
    message = f"the grammar makes no text of the corpus, such as {next(iter(corpus))!r:.80}"
    return error("no-parse", message, fix="`genc parse` shows where a text goes wrong")
