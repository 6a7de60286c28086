"""The formatter. It keeps the author's comments and line breaks, and settles all else."""

from genc.dsl.formatter.definitions import Definitions
from genc.dsl.formatter.gaps import Gaps
from genc.dsl.formatter.layout import render
from genc.dsl.parser import parse
from genc.dsl.source import Source


def format_source(source: Source) -> str:
    file = parse(source)
    return render(Definitions(Gaps(file)).file(file))
