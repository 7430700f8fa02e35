"""Cutting a long text into pieces that an embedder reads whole."""

import re

# About 200 tokens of English, of the 256 that the default model reads.
MAX_BYTES = 900
# That model spends a token on each ideograph, and on about every second letter of other scripts.
_MAX_BYTES_BEYOND_ASCII = 600

# Where to cut, best first. A cut between digits could halve a phone number.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"\n\s*\n\s*",
        r"\n\s*",
        r"(?<!\d)[.!?][\"')\]]*\s+|[。！？।؟]\s*",
        r"[,;:]\s+|[，、；]",
        r"(?<![\d)\s-])\s+",
        r"\s+",
    )
]


def split(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each piece. They cover the text; a short or empty text is one piece."""
    pieces, start = [], 0
    while (room := _room(text, start)) < len(text) - start:
        # The last two pieces share what is left, so that neither is a scrap.
        end = _last_break(text, start, start + min(room, (len(text) - start) * 2 // 3))
        pieces.append((start, end))
        start = end
    return [*pieces, (start, len(text))]


def _room(text: str, start: int) -> int:
    """How many characters from `start` fit in a piece."""
    window = text[start : start + MAX_BYTES]
    if window.isascii():
        return MAX_BYTES
    encoded = window.encode(errors="replace")
    limit = MAX_BYTES if len(encoded) < len(window) * 1.2 else _MAX_BYTES_BEYOND_ASCII
    return len(encoded[:limit].decode(errors="ignore"))


def _last_break(text: str, start: int, limit: int) -> int:
    for pattern in _BREAKS:
        if breaks := [match.end() for match in pattern.finditer(text, (start + limit) // 2, limit)]:
            return breaks[-1]
    return limit
