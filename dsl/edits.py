"""Changes to a spec's text that leave the rest of it as it was written."""

from collections.abc import Iterable

Edit = tuple[int, int, str]
"""Put this text between these offsets."""


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, position = [], 0
    for start, end, replacement in sorted(edits):
        parts += [text[position:start], replacement]
        position = end
    return "".join([*parts, text[position:]])
