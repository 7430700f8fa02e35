"""Reading conversations in order. What a user may not read looks like what does not exist."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from backscroll.access import Access
from backscroll.conversations.locking import no_such_message
from backscroll.errors import InputError
from backscroll.messages import Message, checked_id, checked_ids, checked_limit, from_micros
from backscroll.store import Database, census, log


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    id: str
    title: str | None
    owner: str | None  # None for a group
    messages: int
    last_at: datetime | None


class Reader:
    def __init__(self, db: Database, access: Access) -> None:
        self._db, self._access = db, access

    def conversations(self, user: str | None, ids: Sequence[str] | None) -> list[Conversation]:
        scope = self._access.scope(conversations=ids, user=user, everything=True)
        with self._db.read() as sql:
            rows = census.conversations(sql, scope.shelves)
        rows.sort(key=lambda row: (row[4] is None, -(row[4] or 0), row[0]))
        return [
            Conversation(
                id=id,
                title=title,
                owner=owner,
                messages=count,
                last_at=None if last is None else from_micros(last),
            )
            for id, title, owner, count, last in rows
        ]

    def get_many(
        self, ids: Sequence[str], conversation: str, user: str | None
    ) -> dict[str, Message]:
        wanted = checked_ids(ids, "message")
        if (shelf := self._access.shelf(conversation, user)) is None:
            return {}
        with self._db.read() as sql:
            return log.by_id(sql, shelf, wanted)

    def get(self, id: str, conversation: str, user: str | None) -> Message:
        if found := self.get_many([id], conversation, user):
            return found[id]
        raise no_such_message(id, conversation)

    def history(
        self,
        conversation: str,
        *,
        user: str | None,
        limit: int | None,
        before: str | None,
        after: str | None,
        thread: str | None,
    ) -> list[Message]:
        limit = None if limit is None else checked_limit(limit)
        thread = None if thread is None else checked_id(thread, "thread")
        if before is not None and after is not None:
            raise InputError("Give before= or after=, not both.")
        edge = before if after is None else after
        start = None if edge is None else self.get(edge, conversation, user)
        if (shelf := self._access.shelf(conversation, user)) is None:
            return []
        with self._db.read() as sql:
            if after is None:
                return log.latest(sql, shelf, limit=limit, before=start, thread=thread)
            return log.following(sql, shelf, limit=limit, after=start, thread=thread)
