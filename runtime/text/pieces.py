"""Words aligned with the pieces into which a pretrained model's tokeniser cuts their text."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from tokenizers import Encoding, Tokenizer

from genc.runtime.text.words import Passage

DEPTHS = 8
"""Depths are numbered from 0, below this."""

_MAX_WORD_PIECES = 8


class Pieces(NamedTuple):
    """A batch of passages, in windows that a network can take. No window or row is empty."""

    windows: list[list[int]]
    marks: list[list[int]]
    """For each piece of each window, the mark of the words that it covers."""
    places: list[list[int]]
    """For each word of each passage, the piece that holds its first character, counted over all
    windows end to end."""
    depths: list[list[int]]
    """How far into that piece each word starts, which tells apart words that share one."""
    counts: list[int]
    """How many windows each passage has."""

    def by_length(self, most: int, most_padding: float = inf) -> Iterator[list[int]]:
        """The windows' numbers, in groups of about one length and at most `most` pieces."""
        group: list[int] = []
        width = padding = 0
        for row in sorted(range(len(self.windows)), key=lambda row: -len(self.windows[row])):
            padding += width - len(self.windows[row])
            if group and ((len(group) + 1) * width > most or padding > most_padding):
                yield group
                group = []
            if not group:
                width, padding = len(self.windows[row]), 0
            group.append(row)
        if group:
            yield group


class _Piece(NamedTuple):
    id: int
    start: int
    end: int


def cut_passages(tokenizer: Tokenizer, passages: Sequence[Passage], limit: int) -> Pieces:
    """`limit` is the length of a window, with its special pieces."""
    texts = [passage.words.text or " " for passage in passages]
    batch, before = Pieces([], [], [], [], []), 0
    for passage, encoding in zip(passages, _encode(tokenizer, texts, special=True), strict=True):
        windows = list(_windows(encoding, limit))
        pieces = [piece for window in windows for piece in window]
        starts = passage.words.starts or (0,)
        places = _places(starts, pieces)
        depths = (start - pieces[place].start for start, place in zip(starts, places, strict=True))
        batch.windows.extend([piece.id for piece in window] for window in windows)
        batch.marks.extend(_marks(passage, windows))
        batch.places.append([before + place for place in places])
        batch.depths.append([min(max(depth, 0), DEPTHS - 1) for depth in depths])
        batch.counts.append(len(windows))
        before += len(pieces)
    return batch


def cut_words(tokenizer: Tokenizer, words: Sequence[str]) -> list[list[int]]:
    """The first pieces of each word, out of context."""
    # Some tokenisers cut a word differently after a space.
    encodings = _encode(tokenizer, [f" {word}" for word in words], special=False)
    return [encoding.ids[:_MAX_WORD_PIECES] for encoding in encodings]


def _encode(tokenizer: Tokenizer, texts: list[str], special: bool) -> list[Encoding]:
    # Both may be set by the tokeniser's file, or left over from another caller.
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return list(tokenizer.encode_batch(texts, add_special_tokens=special))


def _windows(encoding: Encoding, limit: int) -> Iterator[list[_Piece]]:
    """Each opens and closes with the special pieces of the whole text. The library's own
    `overflowing` will not do: in tokenizers 0.23.2 it stops short of the text's end."""
    pieces = [_Piece(id_, *at) for id_, at in zip(encoding.ids, encoding.offsets, strict=True)]
    ordinary = [place for place, special in enumerate(encoding.special_tokens_mask) if not special]
    if not ordinary:
        yield pieces or [_Piece(0, 0, 0)]
        return
    first, end = ordinary[0], ordinary[-1] + 1
    opening, text, closing = pieces[:first], pieces[first:end], pieces[end:]
    room = limit - len(opening) - len(closing)
    for start in range(0, len(text), room):
        yield opening + text[start : start + room] + closing


def _places(starts: Sequence[int], pieces: Sequence[_Piece]) -> list[int]:
    # Special pieces cover no text. A text that the tokeniser drops whole has only those.
    covering = [place for place, piece in enumerate(pieces) if piece.end > piece.start] or [0]
    ends = [pieces[place].end for place in covering]
    return [covering[min(bisect_right(ends, start), len(covering) - 1)] for start in starts]


def _marks(passage: Passage, windows: Sequence[Sequence[_Piece]]) -> list[list[int]]:
    if not passage.marked:
        return [[0] * len(window) for window in windows]
    marks = passage.marks()

    def mark(piece: _Piece) -> int:
        words = passage.words.covering(piece.start, piece.end)
        return max((marks[word] for word in words), default=0)

    return [[mark(piece) for piece in window] for window in windows]
