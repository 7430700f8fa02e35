"""Tags, with which a search asks for insights: `phone`, `place:Paris`, `sentiment:negative`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from backscroll.errors import InputError
from backscroll.insights import entities, sentiment, summaries
from backscroll.insights.keywords import stem
from backscroll.store.insights import Piece
from backscroll.text.folding import fold

_KINDS = (*entities.KINDS, "topic", "sentiment")


class Tag(NamedTuple):
    kind: str
    value: str  # folded; empty for any


def parse(tag: str) -> Tag:
    kind, _, value = (part.strip() for part in fold(tag).partition(":"))
    if kind not in _KINDS:
        raise InputError(f"Unknown tag {tag[:50]!r}: start it with one of {', '.join(_KINDS)}.")
    if kind == "sentiment" and value not in sentiment.LABELS:
        raise InputError(f"Follow `sentiment:` with one of {', '.join(sentiment.LABELS)}.")
    if kind == "topic" and not value:
        raise InputError("Follow `topic:` with a word.")
    if kind == "amount":  # spelled as stored ones are
        value = next((fold(v) for k, v in entities.entities(value) if k == kind), value)
    return Tag(kind, value)


def tagged(pieces: Sequence[Piece], tag: Tag) -> set[int]:
    """The seqs of the messages that have a tag. Each has the topics of its episode."""
    if tag.kind == "topic":
        wanted = set(stem(tag.value).split())
        groups = [
            episode
            for episode in summaries.by_episode(pieces)
            if wanted and wanted <= set(" ".join(map(stem, summaries.topics_of(episode))).split())
        ]
    elif tag.kind == "sentiment":
        messages = summaries.by_message(pieces)
        groups = [each for each in messages if sentiment.label(summaries.mood(each)) == tag.value]
    else:
        groups = [[piece] for piece in pieces if tag.kind in piece.entities and _names(piece, tag)]
    return {piece.seq for group in groups for piece in group}


def _names(piece: Piece, tag: Tag) -> bool:
    found = summaries.entities_in([piece])
    return any(kind == tag.kind and _agrees(fold(value), tag) for kind, value in found)


def _agrees(value: str, tag: Tag) -> bool:
    if not tag.value:
        return True
    if tag.kind == "phone":  # either may lack the country code, or have a trunk zero
        short, long = sorted(
            (re.sub(r"\D", "", n).lstrip("0") for n in (value, tag.value)), key=len
        )
        return len(short) >= 7 and long.endswith(short)
    if tag.kind == "link":
        return tag.value in value
    return f" {tag.value} " in f" {value} "  # "Ana" finds "Ana Silva", and "50" finds "50 €"
