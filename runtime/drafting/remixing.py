"""Recombines the slots of sentences, each with the words that lead up to it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set
from itertools import pairwise

from genc.runtime.drafting.merging import either
from genc.runtime.drafting.sentences import Tokens

_MOST_SHUFFLED = 8
_LONGEST_TAIL = 2
"""In words. Those of "[4] of us" belong to the slot; more are a clause of their own."""
_MORE_OFTEN = 1.3
_LIKELIEST = 0.8

Slots = frozenset[str]


def remix(
    sentences: Sequence[Tokens],
    extra: Sequence[Tokens],
    joiners: Set[str],
    define: Callable[[str, str], str],
) -> dict[str, float]:
    """Templates: a sentence's first phrase, then later phrases of any sentence with other slots.

    `extra` are more such phrases. `joiners` are the words that open one, if these are known.
    `define` takes a name and a source, and gives a rule.
    """
    firsts, laters = defaultdict[Slots, list[Tokens]](list), list(extra)
    sentences = [tokens for tokens in sentences if not any(token.is_paired for token in tokens)]
    for first, *later in (_phrases(tokens, joiners) for tokens in sentences):
        firsts[_slots(first)].append(first)
        laters += later
    if len(sentences) < 2 or not laters:
        return {}
    optional = {}
    for slots, count in Counter(map(_slots, laters)).most_common(_MOST_SHUFFLED):
        # Its chance among the sentences that do not open with it, and a little more.
        room = sum(len(alike) for opening, alike in firsts.items() if not opening & slots)
        if room:
            chance = round(min(_LIKELIEST, max(0.01, _MORE_OFTEN * count / room)), 2)
            phrases = either(phrase for phrase in laters if _slots(phrase) == slots)
            source = f'[{chance}] {phrases} | [{1 - chance:.2g}] ""'
            optional[slots] = define("_".join(sorted(slots)), source)
    stops = [tokens[-1:] if tokens[-1].is_stop else () for tokens in sentences]
    stop = [either(stops)] if any(stops) else []
    templates = {}
    for opening, alike in firsts.items():
        rules = [rule for slots, rule in optional.items() if not opening & slots]
        rest = [f"shuffle({', '.join(rules)})"] if len(rules) > 1 else rules
        templates[" ".join([either(alike), *rest, *stop])] = float(len(alike))
    return templates


def _phrases(tokens: Tokens, joiners: Set[str]) -> list[Tokens]:
    slots = [place for place, token in enumerate(tokens) if token.slots]
    cuts = []
    for place, following in pairwise(slots):
        between = [token.text.lower() for token in tokens[place + 1 : following]]
        openings = [i for i, word in enumerate(between[: _LONGEST_TAIL + 1]) if word in joiners]
        # A first and a last name stay in one phrase, and so does "[2] adults [3] children".
        if openings or len(between) > bool(joiners):
            cuts.append(place + 1 + min(openings, default=0))
    end = len(tokens) - tokens[-1].is_stop
    end = end if end - slots[-1] - 1 <= _LONGEST_TAIL else slots[-1] + 1
    return [tokens[start:stop] for start, stop in pairwise([0, *cuts, end])]


def _slots(phrase: Tokens) -> Slots:
    return Slots().union(*(token.slots for token in phrase))
