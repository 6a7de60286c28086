"""`report.html`, and a report's look in a notebook."""

from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from genc.compiler.example import Example, Span
from genc.runtime.data.bio import stretches
from genc.runtime.data.formats.jsonl import as_text
from genc.runtime.experiment import plots, summary
from genc.runtime.experiment.report import Report
from genc.runtime.review import summary as reviewed
from genc.runtime.training.outcome import LEAST_MOVE


def page(report: Report) -> str:
    """One file that loads nothing and runs nothing."""
    return _templates().get_template("report.html.jinja").render(report=report)


def notebook_cell(report: Report) -> str:
    return _templates().get_template("cell.html.jinja").render(report=report)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(plots=plots, summary=summary, reviewed=reviewed)
    templates.globals.update(pieces=_pieces, as_text=as_text, least_move=LEAST_MOVE)
    return templates


def _pieces(example: Example) -> Iterator[tuple[str, str | None]]:
    """The text in stretches, labelled by its outermost spans."""
    outermost: list[Span] = []
    for span in example.spans:
        if not outermost or outermost[-1].end <= span.start:
            outermost.append(span)
    return stretches(Example(example.text, spans=tuple(outermost)))
