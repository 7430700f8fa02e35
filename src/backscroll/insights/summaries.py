"""From what was noticed in pieces to what holds for a message or an episode."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean

from backscroll.insights.entities import Entity, entities
from backscroll.insights.keywords import commonest, keywords
from backscroll.insights.sentiment import sentiment
from backscroll.messages import from_micros
from backscroll.store.insights import Noticed, Piece

_PAUSE = 3 * 3600 * 1_000_000  # microseconds of silence that end an episode
_LONGEST_EPISODE = 200  # pieces; a busy channel never pauses
_TOPICS = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Insight:
    entities: tuple[Entity, ...]
    topics: tuple[str, ...]
    sentiment: float  # from -1 to 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode(Insight):
    """A run of messages without a long pause."""

    start: datetime
    end: datetime
    messages: int


def notice(text: str) -> Noticed:
    lines = "\n".join(f"{kind}:{value}" for kind, value in entities(text))
    return Noticed(round(sentiment(text) * 100), " ".join(keywords(text)), lines)


def insight(pieces: Sequence[Piece]) -> Insight:
    return Insight(entities=entities_in(pieces), topics=topics_of(pieces), sentiment=mood(pieces))


def episode(pieces: Sequence[Piece]) -> Episode:
    return Episode(
        entities=entities_in(pieces),
        topics=topics_of(pieces),
        sentiment=mood(pieces),
        start=from_micros(pieces[0].sent_at),
        end=from_micros(pieces[-1].sent_at),
        messages=len({piece.seq for piece in pieces}),
    )


def entities_in(pieces: Sequence[Piece]) -> tuple[Entity, ...]:
    lines = dict.fromkeys(line for piece in pieces for line in piece.entities.split("\n") if line)
    return tuple(Entity(*line.split(":", 1)) for line in lines)


def topics_of(pieces: Sequence[Piece]) -> tuple[str, ...]:
    return tuple(commonest((piece.keywords.split() for piece in pieces), _TOPICS))


def mood(pieces: Sequence[Piece]) -> float:
    return round(fmean([piece.sentiment for piece in pieces]) / 100, 2)


def by_message(pieces: Sequence[Piece]) -> list[list[Piece]]:
    return [list(group) for _, group in itertools.groupby(pieces, lambda piece: piece.seq)]


def by_episode(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Drawn when read, since late history, edits and a reader's `since` all move the borders."""
    episodes: list[list[Piece]] = []
    for message in by_message(pieces):
        last = episodes[-1] if episodes else []
        if 0 < len(last) < _LONGEST_EPISODE and message[0].sent_at - last[-1].sent_at <= _PAUSE:
            last += message
        else:
            episodes.append(message)
    return episodes
