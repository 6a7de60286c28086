"""Tables: the result of each option of a site, worked out once, so that a draw is a look-up."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from genc.compiler import ir
from genc.compiler.codegen.text_analysis import Form, Kind, Shape
from genc.compiler.sites import Site
from genc.compiler.support.spans import Spans


@frozen(eq=False)
class Table:
    site: Site
    form: Form
    rows: Sequence[Any]
    """Packed as `form` says."""


def tabulate(
    site: Site, texts: Sequence[str], values: Sequence[Any], spans: Sequence[Spans] = ()
) -> Table:
    is_text = all(type(value) is str for value in values) and list(values) == list(texts)
    form = Form(Shape.of(texts), any(spans), None if is_text else max(set(map(Kind.of, values))))
    columns: list[Sequence[Any]] = [texts, *[spans] * form.has_spans, *[values] * (not is_text)]
    return Table(site, form, texts if len(columns) == 1 else list(zip(*columns, strict=True)))


def tabulate_literals(choice: ir.Choice, site: Site) -> Table | None:
    """The table of a choice, if each alternative is a string with, at most, a literal value."""
    texts: list[str] = []
    values: list[object] = []
    for alternative in choice.alternatives:
        match alternative.body.steps:
            case ():
                text = ""
            case (ir.Text(text),):
                pass
            case _:
                return None
        match alternative.body.value:
            case None:
                values.append(text)
            case ir.Text(value) | ir.Constant(value):
                values.append(value)
            case _:
                return None
        texts.append(text)
    return tabulate(site, texts, values)
