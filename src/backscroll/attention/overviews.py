"""Each of a person's conversations at a glance. Cached by revision, so it is never stale."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from backscroll.attention.causes import quote
from backscroll.attention.highlights import highlights, topics_of
from backscroll.messages import from_micros
from backscroll.store import Sql, attention, attention_log, log, members
from backscroll.store.log import Place
from backscroll.store.shelves import Shelf

LATEST = 100  # messages in a user's context, and behind the measure of taking part

_SUMMARISED = 20
_CACHED = 5000

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """One conversation as one member sees it."""

    id: str
    title: str | None
    group: bool  # or else private to its owner
    participants: Sequence[str]
    last_activity: datetime | None
    unread: int
    participation: float  # their share of the latest 100 messages
    topics: Sequence[str]
    summary: str  # the most telling of the latest messages, quoted


@dataclass(frozen=True, slots=True)
class _Activity:
    """What all members with the same `since` see."""

    participants: tuple[str, ...]
    times_and_seqs: NDArray[np.int64]  # latest first
    senders: Counter[str]
    topics: tuple[str, ...]
    summary: str


class _Versioned(Generic[T]):
    """Keeps one version of each key's value, and the keys that were written last."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Hashable, T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, version: Hashable) -> T | None:
        entry = self._entries.get(key)
        return entry[1] if entry and entry[0] == version else None

    def put(self, key: Hashable, version: Hashable, value: T) -> T:
        with self._lock:
            self._entries[key] = version, value
            self._entries.move_to_end(key)
            if len(self._entries) > _CACHED:
                self._entries.popitem(last=False)
        return value


class Overviews:
    def __init__(self) -> None:
        self._activities: _Versioned[_Activity] = _Versioned()
        self._unread: _Versioned[int] = _Versioned()

    def of(self, sql: Sql, shelves: Sequence[Shelf], person: str) -> list[Overview]:
        """The most recently active first."""
        titles = attention_log.titles(sql, [shelf.key for shelf in shelves])
        unread = self.unread(sql, shelves, person)
        activities = [(shelf, self._activity(sql, shelf)) for shelf in shelves]
        activities.sort(key=lambda pair: pair[1].times_and_seqs[:1].tolist(), reverse=True)
        return [
            _overview(shelf, activity, person, titles.get(shelf.key), unread[shelf.key])
            for shelf, activity in activities
        ]

    def latest(self, sql: Sql, shelves: Sequence[Shelf], *, after: int, until: int) -> list[Place]:
        """The latest messages over all of these conversations, oldest first."""
        if not shelves:
            return []
        timelines = [self._timeline(sql, shelf, until) for shelf in shelves]
        keys = np.repeat([shelf.key for shelf in shelves], list(map(len, timelines)))
        times, seqs = np.concatenate(timelines).T
        inside = np.flatnonzero(times >= after)
        chosen = inside[np.lexsort((seqs[inside], times[inside]))[-LATEST:]]
        return list(zip(keys[chosen].tolist(), seqs[chosen].tolist(), strict=True))

    def unread(self, sql: Sql, shelves: Sequence[Shelf], person: str) -> Mapping[int, int]:
        markers = attention.markers(sql, [shelf.key for shelf in shelves], person)
        counts, stale = {}, {}
        for shelf in shelves:
            count = self._unread.get((shelf.key, person), (shelf, markers[shelf.key]))
            if count is None:
                stale[shelf] = markers[shelf.key]
            else:
                counts[shelf.key] = count
        counts |= attention_log.unread_counts(sql, stale, person)
        for shelf, marker in stale.items():
            self._unread.put((shelf.key, person), (shelf, marker), counts[shelf.key])
        return counts

    def _timeline(self, sql: Sql, shelf: Shelf, until: int) -> NDArray[np.int64]:
        timeline = self._activity(sql, shelf).times_and_seqs
        if len(timeline) and timeline[0, 0] > until:  # the cached messages lie in the future
            return _times_and_seqs(attention_log.timeline(sql, shelf, LATEST, until))
        return timeline

    def _activity(self, sql: Sql, shelf: Shelf) -> _Activity:
        key = shelf.key, shelf.since
        cached = self._activities.get(key, shelf.revision)
        return cached or self._activities.put(key, shelf.revision, _read_activity(sql, shelf))


def _read_activity(sql: Sql, shelf: Shelf) -> _Activity:
    timeline = attention_log.timeline(sql, shelf, LATEST)
    latest = log.latest(sql, shelf, limit=_SUMMARISED)
    return _Activity(
        tuple(person for person, m in members.of_shelf(sql, shelf.key).items() if m.active),
        _times_and_seqs(timeline),
        Counter(sender for _, _, sender in timeline),
        tuple(topics_of(latest)),
        " / ".join(map(quote, highlights(latest, 2))),
    )


def _times_and_seqs(timeline: Sequence[tuple[int, int, str]]) -> NDArray[np.int64]:
    return np.array([row[:2] for row in timeline], np.int64).reshape(-1, 2)


def _overview(
    shelf: Shelf, activity: _Activity, person: str, title: str | None, unread: int
) -> Overview:
    timeline = activity.times_and_seqs
    return Overview(
        id=shelf.id,
        title=title,
        group=shelf.owner is None,
        participants=activity.participants,
        last_activity=from_micros(int(timeline[0, 0])) if len(timeline) else None,
        unread=unread,
        participation=activity.senders[person] / max(len(timeline), 1),
        topics=activity.topics,
        summary=activity.summary,
    )
