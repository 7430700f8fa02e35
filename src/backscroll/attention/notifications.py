"""A notification is made afresh from the log on every read, so it dies with its messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from backscroll.attention.audience import NOTHING
from backscroll.attention.causes import AT_ONCE, Cause, Item, Priority, find_keyword, item, quote
from backscroll.attention.rules import Rules
from backscroll.messages import Message, from_micros
from backscroll.settings.preferences import Preferences
from backscroll.store import Sql, attention, attention_outbox, log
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


@dataclass(frozen=True, slots=True)
class Inbox:
    """One person's notices, against what they may read and have read by now."""

    sql: Sql
    rules: Rules
    person: str
    shelves: Sequence[Shelf]
    preferences: Preferences

    def latest(self, limit: int) -> list[Notification]:
        return self.load(attention_outbox.records_of(self.sql, self.person, limit))

    def load(self, records: Sequence[Record]) -> list[Notification]:
        """Less those with nothing left to tell."""
        behind = attention_outbox.notices_behind(self.sql, [record.id for record in records])
        items = self.still_due([notice for _, notice in behind])
        grouped = defaultdict(list)
        for id, notice in behind:
            if notice in items:
                grouped[id].append(items[notice])
        return [compose(record, grouped[record.id]) for record in records if record.id in grouped]

    def still_due(self, notices: Sequence[Notice]) -> dict[Notice, Item]:
        """Those whose message still exists, and is unread, readable and not muted."""
        markers = attention.markers(self.sql, {notice.shelf for notice in notices}, self.person)
        unread = {(n.shelf, n.seq): n for n in notices if n.seq > markers[n.shelf]}
        followed = {s.key: s for s in self.shelves if self.preferences.follows(s.id)}
        return {
            unread[key, seq]: found
            for (key, seq), message in log.at(self.sql, followed.values(), unread).items()
            if message.sender != self.person
            and (found := self._item(unread[key, seq], followed[key], message))
        }

    def _item(self, notice: Notice, shelf: Shelf, message: Message) -> Item | None:
        cause = Cause(notice.cause)
        if message.edited_at and cause in AT_ONCE:  # the name or keyword may be gone
            audience = self.rules.audience(self.sql, shelf, among=[self.person])
            [(_, found)] = audience.assess(self.sql, [message])
            own = found.get(self.person, NOTHING)
            return own.item(message) if own.matters else None
        keywords = self.preferences.keywords if cause == Cause.KEYWORD else ()
        keyword = find_keyword(message.text.casefold(), keywords)
        return item(message, cause, priority=cast(Priority, notice.priority), keyword=keyword)
