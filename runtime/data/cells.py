"""Text in spreadsheet cells: keeping it from running as a formula, and telling numbers from it."""

import re
from collections.abc import Sequence
from typing import Any

# Text that already looks guarded is guarded again, so that `unguard` undoes `guard` exactly.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE][+-][0-9]{1,2})?")
_SURELY_DECIMAL = re.compile(r"-?[0-9]+([.,])(?:(?![0-9]{3}$)|(?<=\b0[.,]))[0-9].*")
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
    if separator == ";":
        numerals = _with_decimal_points(numerals)
    if any(cells) and all(map(_NUMBER.fullmatch, filter(None, numerals))):
        return [_number(numeral) if numeral else None for numeral in numerals]
    if any(cells) and all(cell.lower() in _BOOLEANS for cell in cells if cell):
        return [_BOOLEANS.get(cell.lower()) for cell in cells]
    return cells


def _with_decimal_points(numerals: list[str]) -> list[str]:
    """In a file with semicolons, either mark may be the decimal one, and `1.204` may be 1204.

    The other mark comes out as a comma, which keeps the column text; so do both, if in doubt.
    """
    marks = {found[1] for found in map(_SURELY_DECIMAL.fullmatch, numerals) if found}
    if marks == {"."}:
        return numerals
    marked = str.maketrans(",.", ".," if marks == {","} else ",,")
    return [numeral.translate(marked) for numeral in numerals]


def _number(numeral: str) -> float:
    return int(numeral) if numeral.lstrip("-").isdigit() else float(numeral)
