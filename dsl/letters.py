"""Letters as a reader sees them, in any script."""

from functools import cache
from typing import Any

_WORD = r"\p{L}(?:[\p{L}\p{M}\u200c\u200d]|['’-](?=\p{L}))*+"


def letters(text: str) -> list[str]:
    """Grapheme clusters: a letter with its marks, a flag, a joined emoji."""
    return list(text) if text.isascii() else list(_pattern(r"\X").findall(text))


def is_word(text: str) -> bool:
    """All letters, apart from inner hyphens and apostrophes."""
    return text.isalpha() or _pattern(_WORD).fullmatch(text) is not None


@cache
def _pattern(source: str) -> Any:
    import regex  # Most grammars start without it.

    return regex.compile(source)
