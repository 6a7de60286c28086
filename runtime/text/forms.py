"""When two texts are the same: in Unicode form, and for finding copies."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from hashlib import blake2b
from itertools import accumulate

from msgspec import structs

from genc.compiler.example import Example, Span

_SAME_SIGNS = str.maketrans("−–⁄", "--/")


def in_nfc(example: Example) -> tuple[Example, Callable[[Span], Span]]:
    """The example with its text in NFC, and a function that moves a span back to the original.

    A span that starts or ends inside a letter that NFC changes takes in the whole letter.
    """
    if unicodedata.is_normalized("NFC", example.text):
        return example, lambda span: span
    pieces = _pieces(example.text)
    composed = [unicodedata.normalize("NFC", piece) for piece in pieces]
    before, after = ([0, *accumulate(map(len, parts))] for parts in (pieces, composed))
    spans = tuple(_moved(span, before, after) for span in example.spans)
    normal = structs.replace(example, text="".join(composed), spans=spans)
    return normal, lambda span: _moved(span, after, before)


def comparison_key(text: str) -> str:
    """Equal for texts that differ only in case, punctuation, spacing or Unicode form.

    Symbols count, and so do the signs of numbers: `3 - 4`, `-5`, `1.5`, `5%` and `1 2` each
    differ from the text without them. A text of punctuation alone keeps it.
    """
    if not text.isascii():
        # Turkish has an `i` with a dot and one without, in either case.
        folded = unicodedata.normalize("NFKD", text).casefold().replace("i\u0307", "i")
        text = unicodedata.normalize("NFKC", folded.replace("ı", "i")).translate(_SAME_SIGNS)
    text = " ".join(text.lower().split())
    return "".join(_meaningful()(text)) or text.replace(" ", "")


def fingerprint(text: str) -> int:
    """A number for a text's comparison key. It can be stored without giving the text away."""
    key = comparison_key(text).encode(errors="surrogatepass")
    return int.from_bytes(blake2b(key, digest_size=6).digest())


@cache
def _meaningful() -> Callable[[str], list[str]]:
    """Finds the parts of a text that its key keeps."""
    import regex  # Slow to import, and `re` has no Unicode categories.

    pattern = r"""
        [[\p{L}\p{M}\p{N}\p{S}]--[`´\p{Variation_Selector}]]+
        | (?<=\d) [.,:] (?=\d) | (?<=\d[.,;]?) [ ] (?=\d)         # 1.5, 10:30, 1 2
        | (?<![\w.]) \. (?=\d)                                    # .5
        | (?<=\d[ ]?) %
        | (?<!\p{L}) - (?=\p{Sc}?\.?\d)                           # -5, but not covid-19
        | (?<=(?:[\d)]|\b\p{L})[ ]?) [-*/] (?=[ ]?(?:[\d(]|\p{L}\b))  # 3 - 4, x * y
        | \( (?=[ (]{0,9}[\d.]+[ ]?[-+*/]) | \) (?<=[-+*/][ ]?[\d.]+[ )]{1,9})  # (3 + 4) * 2
        | (?<=\b\p{L}) \# (?!\w)                                  # C#
    """
    return regex.compile(pattern, regex.VERBOSE | regex.V1).findall


def _pieces(text: str) -> list[str]:
    """The shortest stretches that NFC treats apart: mostly a letter with its marks."""
    starts = [0]
    for index in range(1, len(text)):
        character = text[index]
        if character.isascii() or _stands_apart(text[starts[-1] : index], character):
            starts.append(index)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


def _stands_apart(piece: str, character: str) -> bool:
    if unicodedata.combining(unicodedata.normalize("NFD", character)[0]):
        return False
    apart = unicodedata.normalize("NFC", piece) + unicodedata.normalize("NFC", character)
    return unicodedata.is_normalized("NFC", apart)


def _moved(span: Span, old: Sequence[int], new: Sequence[int]) -> Span:
    start, end = bisect_right(old, span.start) - 1, bisect_left(old, span.end)
    return Span(new[start], new[end], span.label)
