"""What the parts of a prompt cost, and how a text is cut to fit."""

from collections.abc import Callable

from backscroll.text import tokens
from backscroll.text.excerpts import GAP, excerpt

PER_MESSAGE = 5  # what a chat template wraps around each
PER_PROMPT = 3  # and its opening of the reply
BREAK = "\n\n"  # between the parts of the system message

_LEAST_EXCERPT = 8


def message_cost(content: str) -> int:
    return tokens.count(content) + PER_MESSAGE


def part_cost(part: str) -> int:
    return tokens.count(part) + len(BREAK) if part else 0


def fitted(text: str, query: str, line: Callable[[str], str], room: int) -> str:
    """As much of the text as fits once `line` has quoted it, or "" if that is too little."""
    size, kept = tokens.count(text), text
    while (excess := tokens.count(line(kept)) - room) > 0:
        size = max(size - excess, size // 2) if size <= room else room
        if size < _LEAST_EXCERPT:
            return ""
        kept = excerpt(text, query, tokens=size)
    return kept


def shortened(text: str, room: int) -> str:
    """A text loses its middle: a long paste has its question at one end or the other."""
    if tokens.fits(text, room):
        return text
    gap = f"\n{GAP}\n"
    head = tokens.truncate(text, (room - tokens.count(gap)) // 2)
    tail = text[len(text) - len(head) :]
    while tail and not tokens.fits(head + gap + tail, room):
        tail = tail[len(tail) // 8 + 1 :]
    return head + gap + tail if tail else tokens.truncate(text, room)
