"""Text in spreadsheet cells: keeping it from running as a formula, and telling numbers from it."""

import re
from collections.abc import Sequence
from typing import Any

# Text that already looks guarded is guarded again, so that `unguard` undoes `guard` exactly.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")
_BOOLEANS = {"true": True, "false": False}


def guard(text: str) -> str:
    """Text with an apostrophe in front if a spreadsheet would take it for a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def column_values(cells: Sequence[str]) -> Sequence[Any]:
    """A column as numbers or truth values if all of its filled cells are, and otherwise as text.

    Deciding by column keeps `12` as text beside `007`, and a band called `1975` beside `Queen`.
    """
    cells = [cell.strip() for cell in cells]
    filled = [cell for cell in cells if cell]
    if filled and all(map(_NUMBER.fullmatch, filled)):
        return [(float(cell) if "." in cell else int(cell)) if cell else None for cell in cells]
    if filled and all(cell.lower() in _BOOLEANS for cell in filled):
        return [_BOOLEANS.get(cell.lower()) for cell in cells]
    return cells
