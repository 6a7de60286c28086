"""What each seed does to the text, as plain data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from genc.compiler.example import Traced, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site, Weights
from genc.dsl.diagnostics import GencError
from genc.runtime.inference.chances import Sites
from genc.runtime.inference.parameters import Floats, Parameters, coordinate_names
from genc.runtime.sampling.chance import Pseudorandom
from genc.runtime.sampling.sampler import Sampler, odds_at

Record = dict[str, Any]
STEPS = (-2, -1, 0, 1, 2)
_DRAWS = 100
_LEAST_MOVE = 0.01


def seed_effects(
    program: Program, weights: Weights, samples: int = 3, options: int = 8
) -> list[Record]:
    """A record for each coordinate of each seed, with `name`, `mean`, `sd`, `steps` and `options`.

    A step sets the coordinate `sds` standard deviations from its mean, to `value`, and the seed's
    other coordinates to what is then expected of them. It has some `samples`, and the mean length
    of an example in `characters`. The options are those whose probability differs most between
    the first step and the last: each has `site`, `option`, `file`, `line` and `probabilities`,
    one for each step, or None where the site was not reached.
    """
    sampler, parameters = Sampler(program, rewrites=False), Parameters.of(program, weights)
    sampler.set_weights(weights)
    records = []
    for index, name in enumerate(coordinate_names(program)):
        mean, sd = float(parameters.mean[index]), float(parameters.sds[index])
        steps, shares = [], []
        for sds in STEPS:
            noise = sds * parameters.scale[index] / sd
            drawn = list(_draw(sampler, noise.tolist()))
            texts = [example.text for example in drawn]
            step = {"sds": sds, "value": mean + sds * sd, "samples": texts[:samples]}
            steps.append(step | {"characters": sum(map(len, texts)) / (len(texts) or 1)})
            seeds = (parameters.mean + parameters.scale @ noise).tolist()
            shares.append(_shares(program, weights, seeds, drawn))
        moved = _most_moved(shares, options)
        records.append({"name": name, "mean": mean, "sd": sd, "steps": steps, "options": moved})
    return records


class _FixedNoise(Pseudorandom):
    def __init__(self, noise: Sequence[float]) -> None:
        super().__init__()
        self._noise = cycle(noise)

    def normal(self) -> float:
        return next(self._noise)


def _draw(sampler: Sampler, noise: Sequence[float]) -> Iterator[Traced]:
    """Every step's n-th example starts from the same random state, so that they are alike."""
    chance = _FixedNoise(noise)
    for number in range(_DRAWS):
        chance.seed(number)
        try:
            yield sampler.draw_with(chance)
        except GencError:  # A spec may fail at values that its seed seldom takes.
            return


def _shares(
    program: Program, weights: Weights, seeds: Sequence[float], drawn: Sequence[Traced]
) -> dict[Site, Floats]:
    """The probabilities of the options at each site that seeds can change."""
    sites = Sites(program)
    factors: dict[Site, Counter[Sequence[float] | None]] = {
        site: Counter([None]) for site in program.sites if site.by and not site.weighed
    }
    for step in (step for example in drawn for step in example.trace):
        if isinstance(step, Weighed):
            factors.setdefault(sites.of(step)[0], Counter())[step.factors] += 1
    shares = {}
    for site, seen in factors.items():
        # Factors that differ between draws under the same seeds depend on other choices.
        if site.by or len(seen) == 1:
            odds = np.array(odds_at(site, weights, seen.most_common(1)[0][0], seeds))
            shares[site] = odds / odds.sum()
    return shares


def _most_moved(shares: Sequence[dict[Site, Floats]], most: int) -> list[Record]:
    first, last = shares[0], shares[-1]
    moves = [
        (move, site, option)
        for site in first
        if site in last
        for option, move in enumerate(np.abs(last[site] - first[site]))
        if move > _LEAST_MOVE
    ]
    records = []
    for _, site, option in sorted(moves, key=lambda each: -each[0])[:most]:
        at = site.places[option] if site.places else site.at
        along = [float(step[site][option]) if site in step else None for step in shares]
        about = {"site": site.name, "option": site.options[option], "probabilities": along}
        records.append({**about, "file": at.source.name, "line": at.line})
    return records
