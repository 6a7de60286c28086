"""What tuning did to the generator, in the terms of its author's spec."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import hypot
from statistics import fmean

from msgspec.structs import replace

from genc.compiler.example import Example
from genc.compiler.sites import Site, Weights
from genc.runtime.experiment.report import Coordinate, Option, Tuning
from genc.runtime.learning.outcome import Outcome
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tuning.shares import shares

_OPTIONS, _HISTORIES, _SAMPLES = 100, 8, 12
_LEAST_MOVE = 0.005


def tuning_of(arm: str, outcome: Outcome) -> Tuning:
    before, after = _samples(outcome, outcome.program.written), _samples(outcome, outcome.weights)
    return Tuning(arm, _options(outcome), list(_coordinates(outcome)), before, after)


def _samples(outcome: Outcome, weights: Weights) -> list[Example]:
    sampler = Sampler(outcome.program, traced=False)
    sampler.set_weights(weights)
    return list(sampler.draw(_SAMPLES, "report"))


def _coordinates(outcome: Outcome) -> Iterator[Coordinate]:
    program = outcome.program
    gaussians = zip(program.written.gaussians, outcome.weights.gaussians, strict=True)
    for seed, pair in zip(program.seeds, gaussians, strict=True):
        for index in range(seed.size if seed.learnt else 0):
            written, learnt = ((each.mean[index], hypot(*each.scale[index])) for each in pair)
            yield Coordinate(seed.name if seed.scalar else f"{seed.name}[{index}]", written, learnt)


def _options(outcome: Outcome) -> list[Option]:
    sites = [site for site in outcome.program.sites if site.learnt and site.size > 1]
    found = [(option, site, i) for site in sites for i, option in enumerate(_of(site, outcome))]
    for option, site, index in nlargest(_HISTORIES, found, key=lambda each: each[0].moved):
        option.history = [shares(site, point.weights)[index] for point in outcome.curve]
    return [option for option, _, _ in found]


def _of(site: Site, outcome: Outcome) -> Iterator[Option]:
    written, learnt = shares(site, outcome.program.written), shares(site, outcome.weights)
    for index, text in enumerate(site.options):
        at = site.places[index] if site.places else site.at
        if site.kind in ("optional", "repeat"):
            text = f"{site.at.text}: {text}"
        evidence = float(outcome.evidence[site.offset + index]) if outcome.evidence else None
        yield Option(
            site.name, at.source.name, at.line, text[:200], written[index], learnt[index], evidence
        )


def averaged(repeats: Sequence[Tuning]) -> Tuning:
    """Options are matched by their text, as a choice among real examples differs by repeat."""
    alike = defaultdict(list)
    for tuning in repeats:
        seen = Counter[tuple[str, str]]()
        for option in tuning.options:
            seen[option.site, option.text] += 1
            alike[option.site, option.text, seen[option.site, option.text]].append(option)
    options = [_mean(each) for each in alike.values() if len(each) == len(repeats)]
    notable = [option for option in options if option.effect or option.moved >= _LEAST_MOVE]
    kept = nlargest(_OPTIONS, notable, key=lambda option: (bool(option.effect), option.moved))
    return replace(repeats[0], options=kept)


def _mean(options: Sequence[Option]) -> Option:
    evidence = [option.evidence for option in options if option.evidence is not None]
    return replace(
        options[0],
        written=fmean(option.written for option in options),
        learnt=fmean(option.learnt for option in options),
        evidence=fmean(evidence) if evidence else None,
    )
