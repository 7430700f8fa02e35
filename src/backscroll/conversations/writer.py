"""Adding and editing messages."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from backscroll import access
from backscroll.conversations import locking
from backscroll.errors import ConflictError, ErasedError, InputError
from backscroll.indexing.analysis import analyse
from backscroll.messages import Message, checked_id, to_micros, utc_now
from backscroll.store import Database, Sql, aliases, answers, log, members, shelves, tombstones
from backscroll.store.shelves import BEGINNING, Locked

logger = logging.getLogger(__name__)

OnConflict = Literal["raise", "report"]
Subscriber = Callable[[list[Message]], None]


@dataclass(slots=True, kw_only=True)
class AddReport:
    added: int = 0
    existing: int = 0
    edited: int = 0  # a later version of a stored message
    erased: int = 0  # erased earlier, and so not stored again
    conflicts: list[Message] = field(default_factory=list)  # their ids belong to other messages

    def include(self, other: "AddReport") -> None:
        self.added += other.added
        self.existing += other.existing
        self.edited += other.edited
        self.erased += other.erased
        self.conflicts += other.conflicts


@dataclass(slots=True)
class _Plan:
    """What a batch changes in one conversation."""

    shelf: Locked
    current: dict[str, Message]  # by id, as they will be stored
    new: list[str] = field(default_factory=list)
    edited: set[str] = field(default_factory=set)

    def consider(self, message: Message, report: AddReport) -> None:
        stored = self.current.get(message.id)
        if stored is None:
            self.current[message.id] = message
            self.new.append(message.id)
            report.added += 1
        elif stored.sender != message.sender:
            report.conflicts.append(message)
        elif stored.text == message.text or _is_earlier_version(message, stored):
            report.existing += 1
        elif message.edited_at:
            self.current[message.id] = _revised(stored, message.text, message.edited_at)
            self.current[message.id].mentions = message.mentions
            self.edited.add(message.id)
            report.edited += 1
        else:
            report.conflicts.append(message)

    @property
    def added(self) -> list[Message]:
        return [self.current[id] for id in self.new]

    def apply(self, sql: Sql, *, restoring: bool) -> None:
        if restoring:
            _append_backup(sql, self.shelf, self.added)
        elif added := self.added:
            access.admit_senders(sql, self.shelf, added)
            log.append(sql, self.shelf, analyse(added))
        if edited := sorted(self.edited.difference(self.new)):
            _rewrite(sql, self.shelf, [self.current[id] for id in edited])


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
            _plan(sql, batch, report, restoring=False)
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
            edited = _revised(stored, text, edited_at or utc_now())
            if edited.text == stored.text:
                return stored
            _rewrite(sql, shelf, [edited])
        self._wrote(shelf.key, 1)
        self._db.wipe()
        return edited

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        self._subscribers.append(subscriber)
        return lambda: self._subscribers.remove(subscriber)

    def _write(
        self, batch: list[Message], on_conflict: OnConflict, *, restoring: bool = False
    ) -> tuple[AddReport, list[_Plan]]:
        if not all(isinstance(message, Message) for message in batch):
            raise InputError("add_many takes Message objects.")
        report = AddReport()
        with self._db.write() as sql:
            plans = _plan(sql, batch, report, restoring=restoring)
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

    def _announce(self, plans: Sequence[_Plan]) -> None:
        if added := _added(plans):
            for subscriber in list(self._subscribers):
                try:
                    subscriber(added)
                except Exception as error:  # the write is durable, and must be reported as such
                    logger.error("subscriber_failed", extra={"reason": type(error).__name__})


def _added(plans: Sequence[_Plan]) -> list[Message]:
    return [message for plan in plans for message in plan.added]


def _plan(sql: Sql, batch: Sequence[Message], report: AddReport, *, restoring: bool) -> list[_Plan]:
    groups = _by_conversation(sql, batch)
    locked = shelves.lock_or_create(sql, "conversation", groups)
    plans = []
    for id, messages in groups.items():
        erased = tombstones.erased_messages(sql, id, [message.id for message in messages])
        kept = [message for message in messages if message.id not in erased]
        kept = kept if restoring else _without_erased_history(sql, id, kept)
        report.erased += len(messages) - len(kept)
        plan = _Plan(locked[id], log.by_id(sql, locked[id], [message.id for message in kept]))
        for message in kept:
            plan.consider(message, report)
        if not kept and not plan.shelf.revision:
            shelves.delete_if_unused(sql, plan.shelf)  # an erased conversation stays away
        plans.append(plan)
    return plans


def _by_conversation(sql: Sql, batch: Sequence[Message]) -> dict[str, list[Message]]:
    """Copies of the messages, under the real ids of their conversations and people."""
    places = aliases.targets(sql, "conversation", {message.conversation for message in batch})
    people = aliases.targets(sql, "person", {p for m in batch for p in (m.sender, *m.mentions)})
    groups: dict[str, list[Message]] = {}
    for message in map(copy, batch):
        message.conversation, message.sender = places[message.conversation], people[message.sender]
        message.mentions = tuple(map(people.__getitem__, message.mentions))
        groups.setdefault(message.conversation, []).append(message)
    return groups


def _without_erased_history(sql: Sql, conversation: str, kept: list[Message]) -> list[Message]:
    """An import may hold messages of an erased person or conversation that were never here."""
    if not (senders := {message.sender for message in kept if message.imported}):
        return kept
    people = tombstones.erased_until(sql, "person", senders)
    whole = tombstones.erased_until(sql, "conversation", [conversation]).get(
        conversation, BEGINNING
    )
    return [
        message
        for message in kept
        if not message.imported
        or to_micros(message.sent_at) > max(whole, people.get(message.sender, BEGINNING))
    ]


def _is_earlier_version(message: Message, stored: Message) -> bool:
    if stored.edited_at is None:
        return False
    if message.edited_at is None:
        return message.sent_at == stored.sent_at
    return message.edited_at <= stored.edited_at


def _append_backup(sql: Sql, shelf: Locked, messages: Sequence[Message]) -> None:
    """Nothing reacts to a backup. Where it joins live messages, it becomes imported history."""
    is_restorable = shelves.is_restorable(sql, shelf)
    for message in messages:
        message.imported |= not is_restorable
    log.append(sql, shelf, analyse(messages))
    if is_restorable:
        shelves.mark_restored(sql, shelf)


def _rewrite(sql: Sql, shelf: Locked, edited: Sequence[Message]) -> None:
    log.replace(sql, shelf, analyse(edited))
    answers.clear(sql)  # a cached answer can repeat its question's old words


def _revised(stored: Message, text: str, edited_at: datetime) -> Message:
    return replace(stored, text=text, edited_at=edited_at)


def _conflict(message: Message) -> ConflictError:
    return ConflictError(
        f"The id {message.id!r} is used by another message in {message.conversation!r}: "
        "give this one its own id, or call edit. Nothing was stored."
    )
