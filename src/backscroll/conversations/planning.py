"""What a batch of messages changes: which are new, edited, erased or in conflict."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime

from backscroll import access
from backscroll.indexing.analysis import analyse
from backscroll.messages import Message, to_micros
from backscroll.store import Sql, aliases, answers, log, shelves, tombstones
from backscroll.store.shelves import BEGINNING, Locked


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
class Plan:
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
            self.current[message.id] = revised(stored, message.text, message.edited_at)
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
            rewrite(sql, self.shelf, [self.current[id] for id in edited])


def plan_batch(
    sql: Sql, batch: Sequence[Message], report: AddReport, *, restoring: bool
) -> list[Plan]:
    groups = _by_conversation(sql, batch)
    locked = shelves.lock_or_create(sql, "conversation", groups)
    plans = []
    for id, messages in groups.items():
        erased = tombstones.erased_messages(sql, id, [message.id for message in messages])
        kept = [message for message in messages if message.id not in erased]
        kept = kept if restoring else _without_erased_history(sql, id, kept)
        report.erased += len(messages) - len(kept)
        plan = Plan(locked[id], log.by_id(sql, locked[id], [message.id for message in kept]))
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


def rewrite(sql: Sql, shelf: Locked, edited: Sequence[Message]) -> None:
    log.replace(sql, shelf, analyse(edited))
    answers.clear(sql)  # a cached answer can repeat its question's old words


def revised(stored: Message, text: str, edited_at: datetime) -> Message:
    return replace(stored, text=text, edited_at=edited_at)
