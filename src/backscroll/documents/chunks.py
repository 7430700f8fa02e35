"""Cutting a section into chunks that fit the embedder."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from math import ceil

# The default model reads 256 word pieces. The margin is for errors of the estimate.
CHUNK_PIECES = 240
LABEL_PIECES = 48

# A model's own tokenizer would tie chunks to that model, and `add` to its download.
_WORD_PIECE = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|\d{1,2}|\S")
_BREAKS = [  # best first
    re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?:]\n|[.!?]\s|[。！？]", r"\n", r"\s")
]


def split(text: str, label: str) -> Iterator[tuple[int, int]]:
    """Spans of about equal size, which leave room for the label and end at a natural break."""
    starts = _piece_starts(text)
    room = CHUNK_PIECES - len(_piece_starts(label))
    first = 0
    while left := len(starts) - first:
        stop = len(text)
        if left > room:
            even = left // ceil(left / room)
            earliest, latest = first + even * 2 // 3, first + min(room, even * 4 // 3)
            stop = _last_break(text, starts[earliest], starts[latest])
        yield starts[first], starts[first] + len(text[starts[first] : stop].rstrip())
        first = bisect_left(starts, stop, first)


def label(title: str, heading: str | None) -> str:
    """The line that tells a chunk's reader where it is."""
    parts = dict.fromkeys(part for part in (title, heading) if part)
    return " > ".join(_shortened(part, LABEL_PIECES // len(parts)) for part in parts)


def labelled(chunk: str, label: str) -> str:
    """What is indexed and embedded."""
    return chunk if chunk.startswith(label) else f"{label}\n{chunk}"


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest


def _shortened(text: str, pieces: int) -> str:
    starts = _piece_starts(text)
    return text if len(starts) <= pieces else text[: starts[pieces]].rstrip()


def _piece_starts(text: str) -> list[int]:
    return [match.start() for match in _WORD_PIECE.finditer(text)]
