"""The characters that each part's text can start with, so that the parser tries few parts."""

from collections.abc import Hashable, Mapping

from genc.dsl.graphs import components
from genc.runtime.inference.parts import BEGUN, DONE, Must, Opaque, Part, Terminal, subparts

EMPTY, ANYTHING = "", "anything"
Initials = Mapping[Part, set[str]]


def initials_of(root: Part) -> Initials:
    known: dict[Part, set[str]] = {}
    for group in components([root], subparts):
        known |= {part: set() for part in group}
        grew = True
        while grew:
            grew = False
            for part in reversed(group):
                found = _initials(part, known)
                grew |= len(group) > 1 and len(found) > len(known[part])
                known[part] = found
    return known


def _initials(part: Part, known: Initials) -> set[str]:
    if isinstance(part, Terminal):
        return part.initials
    if isinstance(part, Opaque):
        return {ANYTHING}
    found: set[str] = set()
    states: list[Hashable] = [BEGUN]  # Those that are reached without making any text.
    seen = {*states, DONE}
    is_empty = False
    for state in states:
        for move in part.moves(state, ""):
            theirs = {move.reads[:1]} if isinstance(move.reads, str) else known[move.reads]
            found |= theirs
            if EMPTY in theirs and move.must is not Must.HAVE_TEXT:
                is_empty |= move.then is DONE
                if move.then not in seen:
                    seen.add(move.then)
                    states.append(move.then)
    return found | {EMPTY} if is_empty else found - {EMPTY}
