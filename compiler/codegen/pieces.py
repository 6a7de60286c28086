"""An item's result at compile time. Its text and spans are built as late as possible."""

from collections.abc import Sequence
from itertools import groupby

from attrs import evolve, frozen

from genc.compiler.codegen.code import Code
from genc.compiler.codegen.text_analysis import Form, Kind, Shape
from genc.dsl import limits

Offset = tuple[int | str, ...]
"""A sum of numbers and of code."""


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
    """Writes the code that turns results into values at run time, and back."""

    code: Code
    has_spans: bool
    """Whether anything in the program makes a span."""

    def piece(self, result: Result) -> Piece:
        if isinstance(result, Piece):
            return result
        value, shape = evolve(result, wording=None), result.kind.shape
        if result.wording and not self.has_spans:
            wording = result.wording
            text = self.code.assign(f"{wording}[0] if {wording} else {_shown(result.code)}")
            return Piece((Slot(text),), shape, (), value)
        if result.wording:
            text, spans = self.code.temporary(), self.code.temporary()
            self.code.add(f"{text}, {spans} = {result.wording} or ({_shown(result.code)}, ())")
            return Piece((Slot(text),), shape, (Built((), spans),), value)
        if result.kind is Kind.ANY:
            text = self.code.assign(_shown(result.code))
            return Piece((Slot(text),), shape, (), value)
        name = result.code if result.code.isidentifier() else self.code.assign(result.code)
        return Piece((Slot(name, is_string=False),), shape, (), value)

    def settled(self, piece: Piece) -> Piece:
        """The same piece, with its text in one string."""
        is_one_string = len(piece.parts) < 2 and all(map(_is_string, piece.parts))
        if is_one_string and piece.shape.longest <= limits.CHARACTERS:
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
        tuples = []
        for is_certain, run in groupby(piece.spans, _is_certain):
            codes = [_span_code(span) for span in run]
            tuples += [f"({''.join(codes)})"] if is_certain else codes
        if len(tuples) > 4:  # Adding up many tuples would take quadratic time.
            return f"({''.join(f'*{spans},' for spans in tuples)})"
        return " + ".join(tuples) or "()"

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

    def store(self, names: Sequence[str], fields: Sequence[str]) -> None:
        for name, code in zip(names, fields, strict=False):
            self.code.add(f"{name} = {code}")


def total(offset: Offset) -> str:
    known = sum(term for term in offset if isinstance(term, int))
    terms = [term for term in offset if isinstance(term, str)]
    return " + ".join([*terms, str(known)] if known or not terms else terms)


def _shown(code: str) -> str:
    return f"{code} if type({code}) is str else show({code})"


def _is_string(part: str | Slot) -> bool:
    return isinstance(part, str) or part.is_string


def _is_certain(span: Mark | Built) -> bool:
    return isinstance(span, Mark) and not span.unless_empty


def _span_code(span: Mark | Built) -> str:
    """An element of a tuple if the span is certain to exist, and otherwise a whole tuple."""
    start = total(span.start)
    if isinstance(span, Built):
        return span.name if start == "0" else f"shift({span.name}, {start})"
    code = f"Span({start}, {total(span.start + span.length)}, {span.label}),"
    return f"(({code}) if {span.unless_empty} else ())" if span.unless_empty else code
