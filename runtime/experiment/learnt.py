"""What tuning did to the generator, in the terms of its author's spec."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import hypot
from statistics import fmean

from msgspec import convert
from msgspec.structs import replace

from genc.compiler.example import Example
from genc.compiler.sites import Site, Weights
from genc.runtime.experiment.report import Coordinate, Option, SeedEffect, Tuning
from genc.runtime.inference.seed_effects import seed_effects
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.training.outcome import LEAST_MOVE, Outcome
from genc.runtime.tuning.shares import shares

_OPTIONS, _HISTORIES, _SAMPLES = 100, 8, 12


def tuning_of(arm: str, outcome: Outcome) -> Tuning:
    before, after = _samples(outcome, outcome.program.written), _samples(outcome, outcome.weights)
    seeds = list(_coordinates(outcome))
    effects = convert(seed_effects(outcome.program, outcome.weights, samples=2), list[SeedEffect])
    return Tuning(arm, _options(outcome), seeds, before, after, dict(outcome.settings), effects)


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
        history = [shares(site, each.weights)[index] for each in outcome.curve]
        option.history = history if len(set(history)) > 2 else []  # `auto` tunes before training.
    return [option for option, _, _ in found]


def _of(site: Site, outcome: Outcome) -> Iterator[Option]:
    written, learnt = shares(site, outcome.program.written), shares(site, outcome.weights)
    for index, text in enumerate(site.options):
        at = site.places[index] if site.places else site.at
        if site.kind in ("optional", "repeat"):
            text = f"{site.at.text}: {text}"
        shown = site.name, at.source.name, at.line, text[:200], written[index], learnt[index]
        option = Option(*shown, verdict=None)
        if finding := outcome.findings.get(site.offset + index):
            option.evidence, option.verdict = finding.evidence, finding.verdict
            option.example, option.witness = _plain(finding.generated), _plain(finding.real)
        yield option


def _plain(example: Example | None) -> Example | None:
    return example and Example(example.text, example.target, example.spans)


def averaged(repeats: Sequence[Tuning]) -> Tuning:
    """Options are matched by their text, as a choice among real examples differs by repeat."""
    alike = defaultdict(list)
    for tuning in repeats:
        seen = Counter[tuple[str, str]]()
        for option in tuning.options:
            seen[option.site, option.text] += 1
            alike[option.site, option.text, seen[option.site, option.text]].append(option)
    options = [_mean(each) for each in alike.values() if len(each) == len(repeats)]
    notable = [option for option in options if option.verdict or option.moved >= LEAST_MOVE]
    kept = nlargest(_OPTIONS, notable, key=lambda option: (bool(option.verdict), option.moved))
    return replace(repeats[0], options=kept)


def _mean(options: Sequence[Option]) -> Option:
    """A verdict stands if most repeats give it."""
    evidence = [option.evidence for option in options if option.evidence is not None]
    verdict, votes = Counter(option.verdict for option in options).most_common(1)[0]
    judged = next(option for option in options if option.verdict == verdict)
    if 2 * votes <= len(options):
        judged = replace(judged, verdict=None, example=None, witness=None)
    return replace(
        judged,
        written=fmean(option.written for option in options),
        learnt=fmean(option.learnt for option in options),
        evidence=fmean(evidence) if evidence else None,
        history=options[0].history,
    )
