"""Examples as they look on a terminal."""

from collections.abc import Iterable, Sequence
from zlib import crc32

from rich.table import Column, Table
from rich.text import Text

from genc.cli.terminal import plain, stdout
from genc.compiler.example import Example
from genc.dsl.printing import literal

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")


def show_examples(blocks: Iterable[Sequence[Example]]) -> None:
    for number, block in enumerate(filter(None, blocks)):
        has_targets = any(example.target != example.text for example in block)
        columns = (Column(name, overflow="fold") for name in ["text", "target"][: 1 + has_targets])
        table = Table(*columns, box=None, pad_edge=False, show_header=number == 0)
        for example in block:
            target = example.target if isinstance(example.target, str) else literal(example.target)
            table.add_row(marked_text(example), *[plain(target, "bold")] * has_targets)
        stdout.print(table)


def marked_text(example: Example) -> Text:
    """The text, with each span in its label's colour and followed by that label."""
    text, position = Text(), 0
    ends = sorted(example.spans, key=lambda span: (span.end, -span.start))
    for cut in sorted(
        {len(example.text), *(s.start for s in example.spans), *(s.end for s in ends)}
    ):
        inside = [span for span in example.spans if span.start <= position < span.end]
        text += plain(
            example.text[position:cut], f"underline {_colour(inside[-1].label)}" if inside else ""
        )
        for span in ends:
            if span.end == cut:
                text += plain(f"@{span.label}", f"dim {_colour(span.label)}")
        position = cut
    return text


def _colour(label: str) -> str:
    return _COLOURS[crc32(label.encode(errors="replace")) % len(_COLOURS)]
