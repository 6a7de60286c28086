"""Text in spreadsheet cells: keeping it from running as a formula, and telling numbers from it."""

import re
from collections.abc import Sequence
from typing import Any

# Text that already looks guarded is guarded again, so that `unguard` undoes `guard` exactly.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE][+-][0-9]{1,2})?")
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,(?![0-9]{3}$)[0-9]+")
_SWAP_MARKS = str.maketrans(",.", ".,")
_BOOLEANS = {"true": True, "false": False}


def guard(text: str) -> str:
    """Text with an apostrophe in front if a spreadsheet would take it for a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def column_values(cells: Sequence[str], separator: str) -> Sequence[Any]:
    """A column as numbers or truth values if all of its filled cells are, and otherwise as text.

    Deciding by column keeps `12` as text beside `007`, and a band called `1975` beside `Queen`.
    """
    cells = [cell.strip() for cell in cells]
    numerals = [cell.replace("−", "-") for cell in cells]
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    if separator == ";" and any(map(_DECIMAL_COMMA.fullmatch, numerals)):
        numerals = [numeral.translate(_SWAP_MARKS) for numeral in numerals]
    if any(cells) and all(map(_NUMBER.fullmatch, filter(None, numerals))):
        return [_number(numeral) if numeral else None for numeral in numerals]
    if any(cells) and all(cell.lower() in _BOOLEANS for cell in cells if cell):
        return [_BOOLEANS.get(cell.lower()) for cell in cells]
    return cells


def _number(numeral: str) -> float:
    return int(numeral) if numeral.lstrip("-").isdigit() else float(numeral)
