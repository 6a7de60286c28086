"""Writes the code that builds text and spans, as late and as little as their shapes allow."""

from collections.abc import Sequence
from functools import reduce

from attrs import evolve, frozen

from genc.compiler.code import Code
from genc.compiler.shapes import Form, Kind, Shape
from genc.dsl import limits

Offset = tuple[int | str, ...]
"""A sum of numbers and of code."""

_MOST_PARTS = 32


@frozen
class Slot:
    """A variable whose text stands among a piece's parts. It may hold an integer."""

    name: str
    is_string: bool = True


@frozen
class Mark:
    """A span not yet built. With `unless_empty`, it exists only if that variable's text does."""

    start: Offset
    length: Offset
    label: str
    unless_empty: str | None


@frozen
class Built:
    """A variable's tuple of spans, to be shifted."""

    start: Offset
    name: str


@frozen
class Value:
    """Code for a value, whose text is not worked out until something emits it."""

    code: str
    kind: Kind
    wording: str | None = None
    """A variable that may hold other text and spans for it, as an argument's does."""


@frozen
class Piece:
    parts: tuple[str | Slot, ...]
    shape: Shape
    spans: tuple[Mark | Built, ...] = ()
    value: Value | None = None
    """`None` if the value is the text."""

    @property
    def form(self) -> Form:
        return Form(self.shape, bool(self.spans), self.value.kind if self.value else None)


Result = Piece | Value


def literal(text: str, value: Value | None = None) -> Piece:
    return Piece((text,) if text else (), Shape.of([text]), (), value)


@frozen
class Pieces:
    code: Code
    has_spans: bool
    """Whether anything in the program makes a span."""

    # From results to code.

    def piece(self, result: Result) -> Piece:
        if isinstance(result, Piece):
            return result
        value, shape = evolve(result, wording=None), result.kind.shape
        if result.wording:
            text, spans = self.code.temporary(), self.code.temporary()
            self.code.add(f"{text}, {spans} = {result.wording} or (show({result.code}), ())")
            return Piece((Slot(text),), shape, (Built((), spans),) * self.has_spans, value)
        if result.kind is Kind.ANY:
            text = self.code.assign(
                f"{result.code} if type({result.code}) is str else show({result.code})"
            )
            return Piece((Slot(text),), shape, (), value)
        name = result.code if result.code.isidentifier() else self.code.assign(result.code)
        return Piece((Slot(name, is_string=False),), shape, (), value)

    def settled(self, piece: Piece) -> Piece:
        """The same piece, with its text in one string."""
        match piece.parts:
            case () | (str(),) | (Slot(is_string=True),) if (
                piece.shape.longest <= limits.CHARACTERS
            ):
                return piece
        parts = (repr(p) if isinstance(p, str) else f'f"{{{p.name}}}"' for p in piece.parts)
        text = self.code.assign(" ".join(parts))
        shape = piece.shape
        if shape.longest > limits.CHARACTERS:
            self.code.add(f"if len({text}) > 999: reserve_text(len({text}))")
            shape = evolve(shape, longest=limits.CHARACTERS)
        return Piece((Slot(text),), shape, piece.spans, piece.value)

    def text(self, piece: Piece) -> str:
        part = (self.settled(piece).parts or ("",))[0]
        return repr(part) if isinstance(part, str) else part.name

    def value(self, result: Result) -> Value:
        if isinstance(result, Value):
            return evolve(result, wording=None)
        return result.value or Value(self.text(result), result.form.kind)

    def spans(self, piece: Piece) -> str:
        certain: list[str] = []
        tuples: list[str] = []
        for span in piece.spans:
            start = _total(span.start)
            if isinstance(span, Built):
                code = span.name if start == "0" else f"shift({span.name}, {start})"
            else:
                code = f"Span({start}, {_total(span.start + span.length)}, {span.label}),"
                if not span.unless_empty:
                    certain.append(code)
                    continue
                code = f"(({code}) if {span.unless_empty} else ())"
            tuples += [f"({''.join(certain)})"] * bool(certain) + [code]
            certain = []
        tuples += [f"({''.join(certain)})"] * bool(certain or not tuples)
        if len(tuples) > 4:
            return f"({''.join(f'*{spans},' for spans in tuples)})"
        return " + ".join(tuples)

    def wording(self, result: Result) -> str:
        """Code for a result's text and spans, or `None` where its value says it all."""
        if isinstance(result, Value):
            return result.wording or "None"
        if not (result.spans or result.value):
            return "None"
        return f"({self.text(result)}, {self.spans(result)})"

    def pack(self, piece: Piece, form: Form) -> list[str]:
        """Code for each field that `form` passes."""
        piece = self.settled(piece)
        fields = [self.text(piece)]
        if form.has_spans:
            fields.append(self.spans(piece))
        if form.own_value is not None:
            fields.append(self.value(piece).code)
        return fields

    def unpack(self, form: Form, names: Sequence[str]) -> Piece:
        """The piece whose fields are in `names`."""
        shape = evolve(form.shape, longest=min(form.shape.longest, limits.CHARACTERS))
        spans = (Built((), names[1]),) if form.has_spans else ()
        value = None if form.own_value is None else Value(names[form.width - 1], form.own_value)
        return Piece((Slot(names[0]),), shape, spans, value)

    def receive(self, form: Form, code: str) -> Piece:
        names = [self.code.temporary() for _ in range(form.width)]
        self.code.add(f"{', '.join(names)} = {code}")
        return self.unpack(form, names)

    # From pieces to pieces.

    def labelled(self, piece: Piece, label: str) -> Piece:
        piece = self.settled(piece)
        if not piece.parts:
            return piece
        unless_empty = self.text(piece) if piece.shape.may_be_empty else None
        return evolve(piece, spans=(Mark((), _length(piece), label, unless_empty), *piece.spans))

    def join(self, pieces: Sequence[Piece]) -> Piece:
        return reduce(self._join, map(_as_text, pieces)) if pieces else literal("")

    def glue(self, pieces: Sequence[Piece]) -> Piece:
        return reduce(
            lambda left, right: self._append(left, "", right, glued=True), map(_as_text, pieces)
        )

    def template(self, parts: Sequence[str | Piece]) -> Piece:
        """Strings are the template's own words, and pieces its holes."""
        has_spaces = any(isinstance(part, str) and part != part.strip(" ") for part in parts)
        if not (has_spaces and any(isinstance(p, Piece) and p.shape.may_be_empty for p in parts)):
            return self.glue([literal(p) if isinstance(p, str) else p for p in parts])
        parts = [p if isinstance(p, str) else self.settled(p) for p in parts]
        holes = [part for part in parts if isinstance(part, Piece)]
        form = Form(_filled_shape(parts), any(hole.spans for hole in holes))
        names = self.code.temporary(), self.code.temporary()
        with self.code.block(
            f"if {' and '.join(self.text(h) for h in holes if h.shape.may_be_empty)}"
        ):
            whole = self.glue([literal(p) if isinstance(p, str) else p for p in parts])
            self.store(names, self.pack(whole, form))
        with self.code.block("else"):
            listed = (
                repr(p) if isinstance(p, str) else f"({self.text(p)}, {self.spans(p)})"
                for p in parts
            )
            self.code.add(f"{', '.join(names)} = fill([{', '.join(listed)}])")
        return self.unpack(form, names)

    def join_list(self, name: str, items: Form, shape: Shape) -> Piece:
        """Join a list of packed items, which together have the given shape."""
        if items.has_spans:
            piece = self.receive(Form(shape, has_spans=True), f"join_spanned({name})")
        elif items.shape.is_spaced_from(items.shape):
            texts = f"filter(None, {name})" if items.shape.may_be_empty else name
            piece = self.receive(Form(shape), f"' '.join({texts})")
        else:
            piece = self.receive(Form(shape), f"join({name})")
        return self.settled(evolve(piece, shape=shape))

    def store(self, names: Sequence[str], fields: Sequence[str]) -> None:
        for name, code in zip(names, fields, strict=False):
            self.code.add(f"{name} = {code}")

    def _join(self, left: Piece, right: Piece) -> Piece:
        if left.shape.touches(right.shape):
            return self._append(left, "", right, glued=False)
        is_spaced = left.shape.is_spaced_from(right.shape)
        left, right = (
            p if is_spaced and not p.shape.may_be_empty else self.settled(p) for p in (left, right)
        )
        gap: str | Slot = " "
        if not is_spaced:
            gap = Slot(self.code.assign(f"gap({self.text(left)}, {self.text(right)})"))
        elif unsure := [self.text(side) for side in (left, right) if side.shape.may_be_empty]:
            gap = Slot(self.code.assign(f"' ' if {' and '.join(unsure)} else ''"))
        return self._append(left, gap, right, glued=False)

    def _append(self, left: Piece, gap: str | Slot, right: Piece, *, glued: bool) -> Piece:
        if not (left.parts and right.parts):
            return left if left.parts else right
        if len(left.parts) > _MOST_PARTS:  # Keeps the code linear, and each step within limits.
            left = self.settled(left)
            if len(left.spans) > _MOST_PARTS:
                left = evolve(left, spans=(Built((), self.code.assign(self.spans(left))),))
        if len(right.parts) > _MOST_PARTS:
            right = self.settled(right)
        before = Piece(_merged(*left.parts, gap), left.shape)
        spans = left.spans
        if right.spans:
            offset = _length(before)
            if any(isinstance(term, str) for term in offset):
                offset = (self.code.assign(_total(offset)),)
            spans += tuple(evolve(span, start=offset + span.start) for span in right.spans)
        shape = left.shape.then(right.shape, glued=glued)
        return Piece(_merged(*before.parts, *right.parts), shape, spans)


def _as_text(piece: Piece) -> Piece:
    return evolve(piece, value=None) if piece.value else piece


def _merged(*parts: str | Slot) -> tuple[str | Slot, ...]:
    merged: list[str | Slot] = []
    for part in filter(None, parts):
        if merged and isinstance(part, str) and isinstance(merged[-1], str):
            merged[-1] += part
        else:
            merged.append(part)
    return tuple(merged)


def _length(piece: Piece) -> Offset:
    return tuple(
        len(p)
        if isinstance(p, str)
        else f"len({p.name})"
        if p.is_string
        else f"len(show({p.name}))"
        for p in piece.parts
    )


def _total(offset: Offset) -> str:
    known = sum(term for term in offset if isinstance(term, int))
    terms = [term for term in offset if isinstance(term, str)]
    return " + ".join([*terms, str(known)] if known or not terms else terms)


def _filled_shape(parts: Sequence[str | Piece]) -> Shape:
    """Beside a hole that may be empty, a template's own words may lose a space."""
    is_unsure = [isinstance(part, Piece) and part.shape.may_be_empty for part in parts]
    shapes = []
    for i, part in enumerate(parts):
        if isinstance(part, Piece):
            shapes.append(part.shape)
            continue
        texts = {part, part.removeprefix(" ")} if any(is_unsure[max(i - 1, 0) : i]) else {part}
        if any(is_unsure[i + 1 : i + 2]):
            texts |= {text.removesuffix(" ") for text in texts}
        shapes.append(Shape.of(texts))
    return reduce(lambda left, right: left.then(right, glued=True), shapes)
