"""Where spaces go between items."""

import re
from collections.abc import Sequence

# Han, kana, their punctuation, and full-width forms.
_UNSPACED = (
    "\u2e80-\u2fdf\u3000-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff01-\uff9f\uffe0-\uffe6\U00020000-\U000323af"
)
_SPACELESS = rf"\s{_UNSPACED}"
_TIGHT_START = re.compile(
    rf"[{_SPACELESS},;:!?)\]%]|\.(?![0-9])|(?:'s|n't)(?![^\W{_UNSPACED}])"
).match
_TIGHT_END = re.compile(rf"[{_SPACELESS}(\[$]").match
_MAY_BE_TIGHT = re.compile(r"[\x00-\x1f.,;:!?)\]%'(\[$]").search
_ASCII = [chr(point) for point in range(128)]
SPACED_ENDS = frozenset(c for c in _ASCII if not _TIGHT_END(c))
SPACED_STARTS = frozenset(c for c in _ASCII if not _TIGHT_START(c)) - set("'n")

UNSETTLED = frozenset({".", "'", "'s", "n", "n'", "n't"})
"""Texts for which `starts_tight` can change when more text is glued to their end."""

WORD = re.compile(rf"[{_UNSPACED}](?<!\s)|[^{_SPACELESS}]+")
"""One word; in a script without spaces, one character."""


def starts_tight(text: str) -> bool:
    return text[0] not in SPACED_STARTS and _TIGHT_START(text) is not None


def ends_tight(text: str) -> bool:
    return text[-1] not in SPACED_ENDS and _TIGHT_END(text[-1]) is not None


def gap(left: str, right: str) -> str:
    """What stands between two items."""
    if not (left and right):
        return ""
    if left[-1] in SPACED_ENDS and right[0] in SPACED_STARTS:
        return " "
    return "" if ends_tight(left) or starts_tight(right) else " "


def join(texts: Sequence[str]) -> str:
    spaced = " ".join(texts)
    if spaced.isascii() and "  " not in spaced and "" not in texts and not _MAY_BE_TIGHT(spaced):
        return spaced
    parts, last = [], ""
    for text in texts:
        if text:
            parts.append(gap(last, text) + text)
            last = text
    return "".join(parts)
