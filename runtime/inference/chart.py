"""Earley's algorithm over characters. It finds every derivation of a text, shared in a forest."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from attrs import define, field

from genc.compiler.support.values import brief
from genc.dsl.diagnostics import error
from genc.dsl.spacing import gap
from genc.runtime.inference.draws import Draws
from genc.runtime.inference.initials import ANYTHING, EMPTY, Initials
from genc.runtime.inference.parts import (
    BEGUN,
    DONE,
    Either,
    Move,
    Must,
    Opaque,
    Part,
    Terminal,
)

MOST_STEPS = 2_000_000
LOOKAHEAD = 4
"""The characters at the start of an item that decide the space before it."""


class Edge(NamedTuple):
    """One way to reach a node: from the part's earlier state, by some draws, over another part."""

    earlier: "Node | None"
    draws: Draws
    inner: "Node | None"


@define(eq=False)
class Node:
    """A part in some state, having made `text[start:end]`."""

    part: Part
    state: Hashable
    start: int
    end: int
    edges: list[Edge] = field(factory=list, repr=False)


def below(node: Node) -> list[Node]:
    return [child for earlier, _, inner in node.edges for child in (earlier, inner) if child]


@define
class _Attempt:
    """A part tried at one position: who waits for it, and what it has made there."""

    waiting: list[tuple[Node, Move]] = field(factory=list)
    done: list[Node] = field(factory=list)


class Chart:
    """Without `initials` it tries every part, which is slower but shows all that was expected."""

    def __init__(self, root: Part, text: str, initials: Initials | None) -> None:
        self.text = text
        self.attempts: dict[tuple[Part, int], _Attempt] = {}
        self.missed: list[tuple[str, int]] = []
        """The strings that are not at the position where they were tried."""
        self.misspaced: list[tuple[int, int]] = []
        """Where the spacing before an item was wrong, and where that item ended."""
        self._initials = initials
        self._nodes: dict[tuple[Part, Hashable, int, int], Node] = {}
        self._agenda: list[Node] = []
        self.steps = 0
        self.prefixes = self._attempt(root, 0).done
        while self._agenda:
            node = self._agenda.pop()
            (self._finish if node.state is DONE else self._go_on)(node)
        self.root = self._nodes.get((root, DONE, 0, len(text)))

    @property
    def opaque(self) -> list[Opaque]:
        """The parts that may make some of this text, but that the parser cannot read."""
        return list(dict.fromkeys(part for part, _ in self.attempts if isinstance(part, Opaque)))

    def _attempt(self, part: Part, start: int) -> _Attempt:
        if not (attempt := self.attempts.get((part, start))):
            attempt = self.attempts[part, start] = _Attempt()
            self._agenda.append(Node(part, BEGUN, start, start))
        return attempt

    def _finish(self, done: Node) -> None:
        attempt = self.attempts[done.part, done.start]
        attempt.done.append(done)
        for node, move in attempt.waiting:
            self._advance(node, move, done.start, done.end, done)

    def _go_on(self, node: Node) -> None:
        text, end = self.text, node.end
        last = text[end - 1] if end > node.start else ""
        for move in self._moves_from(node, last):
            self._read(node, move, end)
            if move.is_spaced and last and text.startswith(" ", end):
                self._read(node, move, end + 1)

    def _moves_from(self, node: Node, last: str) -> Iterator[Move]:
        part = node.part
        if isinstance(part, Terminal) or (isinstance(part, Either) and self._initials):
            return part.matches(self.text, node.end)
        return part.moves(node.state, last)

    def _read(self, node: Node, move: Move, start: int) -> None:
        if isinstance(wanted := move.reads, str):
            if self.text.startswith(wanted, start):
                self._advance(node, move, start, start + len(wanted), None)
            elif self._initials is None and move.must is not Must.BE_EMPTY:
                self.missed.append((wanted, start))
        elif self._may_start(wanted, start, move.must):
            attempt = self._attempt(wanted, start)
            attempt.waiting.append((node, move))
            for done in attempt.done:
                self._advance(node, move, start, done.end, done)

    def _may_start(self, part: Part, start: int, must: Must | None) -> bool:
        if self._initials is None:
            return True
        initials = self._initials[part]
        if EMPTY in initials or ANYTHING in initials:
            return True
        return must is not Must.BE_EMPTY and self.text[start : start + 1] in initials

    def _advance(self, node: Node, move: Move, start: int, end: int, inner: Node | None) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            message = f"parsing {brief(self.text)} takes more than {MOST_STEPS:,} steps"
            raise error("too-much-work", message, fix="use a shorter text, or fewer empty items")
        if self._fits(node, move, start, end):
            key = (node.part, move.then, node.start, end)
            if not (reached := self._nodes.get(key)):
                reached = self._nodes[key] = Node(*key)
                self._agenda.append(reached)
            reached.edges.append(Edge(None if node.state is BEGUN else node, move.draws, inner))

    def _fits(self, node: Node, move: Move, start: int, end: int) -> bool:
        """Whether `text[start:end]` can follow the node's text."""
        if start == end:
            return start == node.end and move.must is not Must.HAVE_TEXT
        if move.must is Must.BE_EMPTY:
            return False
        if not move.is_spaced or node.start == node.end:
            return True
        opening = self.text[start : min(end, start + LOOKAHEAD)]
        if len(gap(self.text[node.end - 1], opening)) == start - node.end:
            return True
        self.misspaced.append((node.end, end))
        return False
