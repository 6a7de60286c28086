"""The consoles, and diagnostics as they look on one."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from genc.cli.streams import discard
from genc.dsl.diagnostics import Diagnostic, GencError
from genc.dsl.source import Location


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Nobody reads on, but the command still finishes its work and gives its own status."""
        self.quiet = True
        discard(self.file)


stdout = _Console(highlight=False)
stderr = _Console(highlight=False, stderr=True)

_COLOURS = {"error": "bold red", "warning": "bold yellow"}
_GUTTER = "bold blue"
_EXCERPT_WIDTH = 120
_MOST_SHOWN = 100


def plain(text: str, style: str = "") -> Text:
    """Users' text, with no markup and no control codes for the terminal to obey."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return Text(text, style)


def show_error(problem: GencError) -> None:
    show_diagnostics(problem.diagnostics)


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    listed = list(diagnostics)
    for diagnostic in listed[:_MOST_SHOWN]:
        stderr.print(Text("\n").join([*_lines(diagnostic), Text()]), soft_wrap=True)
    if len(listed) > _MOST_SHOWN:
        stderr.print(f"... and {len(listed) - _MOST_SHOWN:,} more")


def _lines(diagnostic: Diagnostic) -> Iterator[Text]:
    colour = _COLOURS[diagnostic.severity]
    places = filter(None, [diagnostic.at, *(note.at for note in diagnostic.notes)])
    margin = " " * max((len(str(at.line)) for at in places), default=1)
    title = Text(f"{diagnostic.severity}[{diagnostic.code}]", colour)
    yield Text.assemble(title, plain(f": {diagnostic.message}", "bold"))
    notes = list(diagnostic.notes)
    if diagnostic.at:
        label = notes.pop(0).message if notes and notes[0].at == diagnostic.at else ""
        yield from _excerpt(diagnostic.at, margin, Text("^", colour), label)
    for note in notes:
        if note.at:
            yield from _excerpt(note.at, margin, Text("-", _GUTTER), note.message)
        else:
            yield Text.assemble((f"{margin} = ", _GUTTER), plain(note.message))
    if diagnostic.fix:
        yield Text.assemble((f"{margin} = ", _GUTTER), ("fix: ", "bold"), plain(diagnostic.fix))


def _excerpt(at: Location, margin: str, mark: Text, label: str) -> Iterator[Text]:
    """The line that `at` starts on, cut to fit around it, with `mark` underneath."""
    line, start = at.source.lines[at.line - 1].replace("\t", " "), at.column - 1
    left = max(0, start - _EXCERPT_WIDTH // 2) if len(line) > _EXCERPT_WIDTH else 0
    right = left + _EXCERPT_WIDTH
    end = min(start + at.end - at.start, right)
    before = plain("…" * bool(left) + line[left:start])
    marked = plain(line[start:end])
    after = plain(line[end:right] + "…" * (len(line) > right))
    marks = mark.plain * max(1, cell_len(marked.plain.rstrip())) + f" {label}".rstrip()
    yield Text.assemble((f"{margin}--> ", _GUTTER), plain(str(at)))
    yield Text(f"{margin} |", _GUTTER)
    yield Text.assemble((f"{at.line:>{len(margin)}} | ", _GUTTER), before, marked, after)
    indent = " " * cell_len(before.plain)
    yield Text.assemble((f"{margin} | ", _GUTTER), indent, plain(marks, str(mark.style)))
