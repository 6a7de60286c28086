"""Finding the part of a long list that the real data draws on.

No training run meets each of 10,000 entries often enough to judge it, and a few labels name only
a few of them. So entries share credit with those that stand near them or are spelt like them.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import torch
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.sites import Site
from genc.runtime.text.words import split
from genc.runtime.tuning.traces import indices
from genc.runtime.tuning.tuner import Tuner

LONG = 100
"""Sites with fewer options are learnt option by option."""

MAX_EXAMPLES = 5_000
MAX_WORDS = 6
MIN_LOG_BAYES_FACTOR = 5.0
CONCENTRATIONS = (3.0, 10.0, 30.0, 100.0)

TRAITS: Sequence[Callable[[str, float], Hashable]] = (
    lambda text, place: int(10 * place),
    lambda text, place: text[:1],
    lambda text, place: text[:3],
    lambda text, place: text[-1:],
    lambda text, place: text[-3:],
    lambda text, place: len(text).bit_length(),
    lambda text, place: text.count(" "),
)
"""Ways to group entries, by their text and their place in the list, from 0 to 1."""


def focus_lexicons(tuner: Tuner, train: Sequence[Example], dev: Sequence[Example]) -> None:
    """Entries that train mentions are no evidence, since a list may have been made from train."""
    long_sites = [site for site in tuner.program.sites if site.learnt and site.size >= LONG]
    if long_sites:
        mentioned = _mentions(dev[:MAX_EXAMPLES]) - _mentions(train[:MAX_EXAMPLES])
        target = tuner.vector.clone()
        for site in long_sites:
            target[site.slice] = _focus(site, tuner.parameters.choices.odds[site.slice], mentioned)
        tuner.move(target * tuner.parameters.learnt)


def _mentions(examples: Iterable[Example]) -> set[str]:
    """What could be an entry of a list: an example's spans or, without any, each short phrase."""

    def phrases(example: Example) -> Iterator[str]:
        text, words = example.text.lower(), split(example.text)
        yield from (text[span.start : span.end] for span in example.spans)
        for index, start in enumerate(() if example.spans else words.starts):
            yield from (text[start:end] for end in words.ends[index : index + MAX_WORDS])

    return {phrase for example in examples for phrase in phrases(example)}


def _focus(site: Site, odds: Tensor, mentioned: set[str]) -> Tensor:
    """A change to the site's logits. It is zero unless the entries mentioned are clearly alike."""
    texts = [option.lower() for option in site.options]
    hits = torch.tensor([text in mentioned for text in texts]) & (odds > 0)
    change = torch.zeros_like(odds)
    unused = [_groups(texts, trait) for trait in TRAITS] if hits.any() else []
    while unused:
        shares = (odds.log() + change).softmax(0)
        fits = [_fit(groups, shares, hits) for groups in unused]
        best = max(range(len(fits)), key=lambda index: fits[index][0])
        if fits[best][0] < MIN_LOG_BAYES_FACTOR:
            break
        change += fits[best][1][unused.pop(best)]
    return change


def _groups(texts: Sequence[str], trait: Callable[[str, float], Hashable]) -> Tensor:
    numbers: dict[Hashable, int] = {}
    values = (trait(text, index / len(texts)) for index, text in enumerate(texts))
    return indices([numbers.setdefault(value, len(numbers)) for value in values])


def _fit(groups: Tensor, shares: Tensor, hits: Tensor) -> tuple[float, Tensor]:
    """The log Bayes factor for a Dirichlet prior on the groups' shares against the shares as they
    are, and each group's log posterior share relative to its present one."""
    expected = torch.bincount(groups, shares).clamp(min=1e-30)
    seen = torch.bincount(groups, hits.double())

    def log_bayes_factor(concentration: float) -> float:
        prior = concentration * expected
        evidence = _log_beta(prior + seen) - _log_beta(prior)
        return float(evidence - seen @ expected.log())

    best = max(CONCENTRATIONS, key=log_bayes_factor)
    return log_bayes_factor(best), ((best + seen / expected) / (best + seen.sum())).log()


def _log_beta(values: Tensor) -> Tensor:
    return values.lgamma().sum() - values.sum().lgamma()
