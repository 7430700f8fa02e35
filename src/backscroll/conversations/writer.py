"""Adding and editing messages."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal

from backscroll.conversations import locking
from backscroll.conversations.planning import AddReport, Plan, plan_batch, revised, rewrite
from backscroll.errors import ConflictError, ErasedError, InputError
from backscroll.messages import Message, checked_id, utc_now
from backscroll.store import Database, log, members

logger = logging.getLogger(__name__)

OnConflict = Literal["raise", "report"]
Subscriber = Callable[[list[Message]], None]


class _RollbackError(Exception):
    pass


class Writer:
    def __init__(self, db: Database, *, wrote: Callable[[int, int], None]) -> None:
        self._db, self._wrote = db, wrote
        self._subscribers: list[Subscriber] = []

    def add(self, message: Message) -> Message:
        _, [plan] = self._write([message], "raise")
        if message.id not in plan.current:
            raise ErasedError(f"Message {message.id!r} was erased: a new message needs a new id.")
        return plan.current[message.id]

    def add_many(self, messages: Iterable[Message], on_conflict: OnConflict) -> AddReport:
        if on_conflict not in ("raise", "report"):
            raise InputError(f"on_conflict must be 'raise' or 'report', not {on_conflict!r}.")
        return self._write(list(messages), on_conflict)[0]

    def preview(self, messages: Iterable[Message]) -> AddReport:
        report, batch = AddReport(), list(messages)
        with suppress(_RollbackError), self._db.write() as sql:
            plan_batch(sql, batch, report, restoring=False)
            raise _RollbackError  # planning creates the conversations that it locks
        return report

    def restore(self, messages: list[Message]) -> AddReport:
        """Messages from an export, which brings its own rosters and its own erasures."""
        return self._write(messages, "report", restoring=True)[0]

    def edit(self, id: str, conversation: str, text: str, edited_at: datetime | None) -> Message:
        checked_id(id, "message")
        with self._db.write() as sql:
            shelf = locking.lock(sql, conversation)
            stored = shelf and log.by_id(sql, shelf, [id]).get(id)
            if not (shelf and stored):
                raise locking.no_such_message(id, conversation)
            edited = revised(stored, text, edited_at or utc_now())
            if edited.text == stored.text:
                return stored
            rewrite(sql, shelf, [edited])
        self._wrote(shelf.key, 1)
        self._db.wipe()
        return edited

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        self._subscribers.append(subscriber)
        return lambda: self._subscribers.remove(subscriber)

    def _write(
        self, batch: list[Message], on_conflict: OnConflict, *, restoring: bool = False
    ) -> tuple[AddReport, list[Plan]]:
        if not all(isinstance(message, Message) for message in batch):
            raise InputError("add_many takes Message objects.")
        report = AddReport()
        with self._db.write() as sql:
            plans = plan_batch(sql, batch, report, restoring=restoring)
            if report.conflicts and on_conflict == "raise":
                raise _conflict(report.conflicts[0])
            if len(plans) > 1 and not restoring:  # in one order, or two batches could deadlock
                members.add_people(sql, {m.sender for m in _added(plans) if m.role == "user"})
            for plan in plans:
                plan.apply(sql, restoring=restoring)
        for plan in plans:
            self._wrote(plan.shelf.key, len(plan.new) + len(plan.edited))
        if not restoring:
            self._announce(plans)
        if report.edited:
            self._db.wipe()
        return report, plans

    def _announce(self, plans: Sequence[Plan]) -> None:
        if added := _added(plans):
            for subscriber in list(self._subscribers):
                try:
                    subscriber(added)
                except Exception as error:  # the write is durable, and must be reported as such
                    logger.error("subscriber_failed", extra={"reason": type(error).__name__})


def _added(plans: Sequence[Plan]) -> list[Message]:
    return [message for plan in plans for message in plan.added]


def _conflict(message: Message) -> ConflictError:
    return ConflictError(
        f"The id {message.id!r} is used by another message in {message.conversation!r}: "
        "give this one its own id, or call edit. Nothing was stored."
    )
