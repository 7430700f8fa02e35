"""A notification is made afresh from the log on every read, so it dies with its messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from backscroll.attention.causes import Cause, Item, Priority, find_keyword, item, quote
from backscroll.messages import Message, from_micros
from backscroll.settings.preferences import Preferences
from backscroll.store import Sql, attention, attention_log, attention_outbox
from backscroll.store.attention_outbox import Notice, Record
from backscroll.store.shelves import Shelf


@dataclass(frozen=True, slots=True, kw_only=True)
class Notification:
    id: str  # the same on every attempt and channel
    user: str
    priority: Priority
    reason: str
    text: str  # one line
    messages: Sequence[Message]  # the most pressing first
    digest: bool  # of what quiet hours held
    created_at: datetime


def compose(record: Record, items: Iterable[Item]) -> Notification:
    first, *others = sorted(items, key=lambda item: item.rank)
    return Notification(
        id=record.id,
        user=record.person,
        priority=first.priority,
        reason=("During quiet hours, " if record.digest else "") + first.reason,
        text=quote(first.message) + (f" (and {len(others)} more)" if others else ""),
        messages=[first.message, *(other.message for other in others)],
        digest=bool(record.digest),
        created_at=from_micros(record.created_at),
    )


def load(
    sql: Sql, shelves: Sequence[Shelf], preferences: Preferences, records: Sequence[Record]
) -> list[Notification]:
    """One person's notifications, less those with nothing left to tell."""
    behind = attention_outbox.notices_behind(sql, [record.id for record in records])
    items = still_due(sql, shelves, preferences, [notice for _, notice in behind])
    grouped = defaultdict(list)
    for id, notice in behind:
        if notice in items:
            grouped[id].append(items[notice])
    return [compose(record, grouped[record.id]) for record in records if record.id in grouped]


def still_due(
    sql: Sql, shelves: Sequence[Shelf], preferences: Preferences, notices: Sequence[Notice]
) -> dict[Notice, Item]:
    """One person's notices whose message still exists, and is unread, readable and not muted."""
    if not notices:
        return {}
    markers = attention.markers(sql, {notice.shelf for notice in notices}, notices[0].person)
    unread = [notice for notice in notices if notice.seq > markers[notice.shelf]]
    followed = [shelf for shelf in shelves if preferences.follows(shelf.id)]
    messages = attention_log.at(sql, followed, [(notice.shelf, notice.seq) for notice in unread])
    return {
        notice: _item(notice, message, preferences)
        for notice in unread
        if (message := messages.get((notice.shelf, notice.seq))) and message.sender != notice.person
    }


def _item(notice: Notice, message: Message, preferences: Preferences) -> Item:
    cause = Cause(notice.cause)
    keywords = preferences.keywords if cause == Cause.KEYWORD else ()
    keyword = find_keyword(message.text.casefold(), keywords)
    return item(message, cause, priority=cast(Priority, notice.priority), keyword=keyword)
