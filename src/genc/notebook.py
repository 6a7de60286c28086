"""How a spec looks in a notebook."""

from collections.abc import Callable, Sequence
from html import escape

from genc.compiler.example import Example
from genc.dsl.diagnostics import GencError
from genc.dsl.printing import literal


def spec_html(name: str, sample: Callable[[int], Sequence[Example]]) -> str:
    title = f"<b>{escape(name)}</b>"
    try:
        rows = "".join(map(_row, sample(5)))
    except GencError as problem:
        return f"{title}<pre>{escape(str(problem))}</pre>"
    return f"{title}<table><tr><th>text</th><th>target</th></tr>{rows}</table>"


def _row(example: Example) -> str:
    parts, position = [], 0
    for span in example.spans:
        if span.start >= position:
            marked = f"<mark>{escape(example.text[span.start : span.end])}</mark>"
            parts += [
                escape(example.text[position : span.start]),
                marked,
                f"<sub>{escape(span.label)}</sub>",
            ]
            position = span.end
    cells = ["".join(parts) + escape(example.text[position:]), escape(literal(example.target))]
    return "<tr>" + "".join(f'<td style="text-align:left">{cell}</td>' for cell in cells) + "</tr>"
