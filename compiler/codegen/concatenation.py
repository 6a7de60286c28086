"""Writes the code that puts pieces together. Their shapes decide most spaces in advance."""

from collections.abc import Sequence
from functools import partial, reduce

from attrs import evolve, frozen

from genc.compiler.codegen.code import Code
from genc.compiler.codegen.pieces import Built, Mark, Offset, Piece, Pieces, Slot, literal, total
from genc.compiler.codegen.text_analysis import TIGHT, Form, Shape

_MOST_PARTS = 32


@frozen
class Joiner:
    code: Code
    pieces: Pieces

    def labelled(self, piece: Piece, label: str) -> Piece:
        piece = self.pieces.settled(piece)
        if not piece.parts:
            return piece
        unless_empty = self.pieces.text(piece) if piece.shape.may_be_empty else None
        mark = Mark((), _length(piece.parts), label, unless_empty)
        return evolve(piece, spans=(mark, *piece.spans))

    def join(self, items: Sequence[Piece]) -> Piece:
        return reduce(self._join, map(_as_text, items)) if items else literal("")

    def glue(self, items: Sequence[str | Piece]) -> Piece:
        return reduce(partial(self._append, gap="", glued=True), map(_as_text, items))

    def template(self, parts: Sequence[str | Piece]) -> Piece:
        """Strings are the template's own words, and pieces its holes."""
        has_spaces = any(isinstance(part, str) and part != part.strip(" ") for part in parts)
        if not (has_spaces and any(map(_may_be_empty, parts))):
            return self.glue(parts)
        parts = [part if isinstance(part, str) else self.pieces.settled(part) for part in parts]
        holes = [part for part in parts if isinstance(part, Piece)]
        form = Form(_filled_shape(parts), any(hole.spans for hole in holes))
        names = self.code.temporary(), self.code.temporary()
        with self.code.block(f"if {self._all_filled(holes)}"):
            self.pieces.store(names, self.pieces.pack(self.glue(parts), form))
        with self.code.block("else"):
            self.code.add(f"{', '.join(names)} = fill([{', '.join(map(self._filling, parts))}])")
        return self.pieces.unpack(form, names)

    def join_list(self, name: str, items: Form, shape: Shape) -> Piece:
        """Join a list of packed items, which together have the given shape."""
        if items.has_spans:
            code = f"join_spanned({name})"
        elif not items.shape.is_spaced_from(items.shape):
            code = f"join({name})"
        else:
            code = f"' '.join({f'filter(None, {name})' if items.shape.may_be_empty else name})"
        piece = self.pieces.receive(Form(shape, items.has_spans), code)
        return self.pieces.settled(evolve(piece, shape=shape))

    def _filling(self, part: str | Piece) -> str:
        if isinstance(part, str):
            return repr(part)
        return f"({self.pieces.text(part)}, {self.pieces.spans(part)})"

    def _all_filled(self, items: Sequence[Piece]) -> str:
        """Code that says that none is empty; or nothing, if none can be."""
        return " and ".join(self.pieces.text(item) for item in items if item.shape.may_be_empty)

    def _join(self, left: Piece, right: Piece) -> Piece:
        if left.shape.touches(right.shape):
            return self._append(left, right, "", glued=False)
        is_spaced = left.shape.is_spaced_from(right.shape)
        left, right = (
            side if is_spaced and not side.shape.may_be_empty else self.pieces.settled(side)
            for side in (left, right)
        )
        if not is_spaced:
            gap = self._gap(left, right)
        elif filled := self._all_filled([left, right]):
            gap = f"' ' if {filled} else ''"
        else:
            return self._append(left, right, " ", glued=False)
        return self._append(left, right, Slot(self.code.assign(gap)), glued=False)

    def _gap(self, left: Piece, right: Piece) -> str:
        """Code for an undecided gap. Between plain letters it needs no call."""
        before, after = self.pieces.text(left), self.pieces.text(right)
        tests = [
            self._all_filled([left, right]),
            f"{before}[-1] in spaced_ends" if left.shape.last & TIGHT else "",
            f"{after}[0] in spaced_starts" if right.shape.first & TIGHT else "",
        ]
        return f"' ' if {' and '.join(filter(None, tests))} else gap({before}, {after})"

    def _append(self, left: Piece, right: Piece, gap: str | Slot, *, glued: bool) -> Piece:
        if not (left.parts and right.parts):
            return left if left.parts else right
        left, right = self._shortened(left), self._shortened(right)
        before, spans = _merged(*left.parts, gap), left.spans
        if right.spans:
            offset = _length(before)
            if any(isinstance(term, str) for term in offset):
                offset = (self.code.assign(total(offset)),)
            spans += tuple(evolve(span, start=offset + span.start) for span in right.spans)
        shape = left.shape.then(right.shape, glued=glued)
        return Piece(_merged(*before, *right.parts), shape, spans)

    def _shortened(self, piece: Piece) -> Piece:
        """Keeps the code linear in a rule's length, and no string far past the limit."""
        if len(piece.spans) > _MOST_PARTS:
            piece = evolve(piece, spans=(Built((), self.code.assign(self.pieces.spans(piece))),))
        return self.pieces.settled(piece) if len(piece.parts) > _MOST_PARTS else piece


def _as_text(item: str | Piece) -> Piece:
    if isinstance(item, str):
        return literal(item)
    return evolve(item, value=None) if item.value else item


def _may_be_empty(part: str | Piece) -> bool:
    return isinstance(part, Piece) and part.shape.may_be_empty


def _merged(*parts: str | Slot) -> tuple[str | Slot, ...]:
    merged: list[str | Slot] = []
    for part in filter(None, parts):
        if merged and isinstance(part, str) and isinstance(merged[-1], str):
            merged[-1] += part
        else:
            merged.append(part)
    return tuple(merged)


def _length(parts: Sequence[str | Slot]) -> Offset:
    def code(slot: Slot) -> str:
        return f"len({slot.name})" if slot.is_string else f"len(str({slot.name}))"

    return tuple(len(part) if isinstance(part, str) else code(part) for part in parts)


def _filled_shape(parts: Sequence[str | Piece]) -> Shape:
    """Beside a hole that may be empty, a template's own words may lose a space."""
    shapes = []
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        if isinstance(part, Piece):
            shapes.append(part.shape)
            continue
        texts = {part, part.removeprefix(" ")} if _may_be_empty(before) else {part}
        if _may_be_empty(after):
            texts |= {text.removesuffix(" ") for text in texts}
        shapes.append(Shape.of(texts))
    return reduce(partial(Shape.then, glued=True), shapes)
