"""Joining two ids of one person or conversation, such as an imported one and a live one."""

from collections import defaultdict
from dataclasses import replace

from backscroll.conversations import locking
from backscroll.errors import ConflictError
from backscroll.indexing.analysis import analyse
from backscroll.messages import Message, checked_id, new_id, to_micros, utc_now
from backscroll.store import (
    Database,
    Sql,
    aliases,
    log,
    members,
    people,
    shelves,
    tombstones,
    units,
)
from backscroll.store.shelves import Locked


class Linker:
    def __init__(self, db: Database) -> None:
        self._db = db

    def link_user(self, alias: str, to: str) -> None:
        with self._db.write(alone=True) as sql:
            old, new = (aliases.target(sql, "person", checked_id(id, "user")) for id in (alias, to))
            if old == new:
                return
            for shelf in shelves.lock_keys(sql, members.shelves_touched_by(sql, old)):
                _change_sender(sql, shelf, old, new)
            shelves.change_owner(sql, old, new)
            people.merge(sql, old, new)
            aliases.add(sql, "person", old, new)
            tombstones.inherit(sql, "person", old, new)

    def link_conversation(self, alias: str, to: str) -> None:
        with self._db.write(alone=True) as sql:
            old, new = locking.real_id(sql, alias), locking.real_id(sql, to)
            if old == new:
                return
            source, target = locking.lock(sql, old), locking.lock(sql, new)
            # An erased message's id may belong to another message on the other side.
            spared = log.ids(sql, target) if target else []
            tombstones.inherit(sql, "conversation", old, new, spared=spared)
            if source and target:
                _merge(sql, source, target)
            elif source:
                shelves.rename(sql, source, new)
            aliases.add(sql, "conversation", old, new)


def _change_sender(sql: Sql, shelf: Locked, old: str, new: str) -> None:
    shelves.advance(sql, shelf)  # its roster changes, even if they never wrote
    for page in log.pages_by(sql, shelf, old):
        log.replace(sql, shelf, analyse(replace(message, sender=new) for message in page))


def _merge(sql: Sql, source: Locked, target: Locked) -> None:
    if source.owner != target.owner:
        raise ConflictError(
            f"{source.id!r} and {target.id!r} cannot be linked: "
            "they must both be groups, or both be private to the same person."
        )
    mover = _Mover(sql, source, target)
    for page in log.pages(sql, source):
        mover.move(page)
    shelves.move_files(sql, source.key, target.key, mover.seqs)
    known = members.of_shelf(sql, target.key)
    theirs = members.of_shelf(sql, source.key).values()
    members.save(sql, target.key, [record for record in theirs if record.person not in known])
    shelves.delete(sql, [source.key])


class _Mover:
    """Moves messages without doubling those that both sides hold, whatever their ids."""

    def __init__(self, sql: Sql, source: Locked, target: Locked) -> None:
        self._sql, self._source, self._target = sql, source, target
        self._twins: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)
        for page in log.pages(sql, target):
            for message in page:
                self._twins[_likeness(message)].append((message.id, message.seq))
        self._ids: dict[str, str] = {}  # those that changed
        self.seqs: dict[int, int] = {}

    def move(self, page: list[Message]) -> None:
        sql, target, ids = self._sql, self._target, [message.id for message in page]
        taken = log.by_id(sql, target, ids)
        erased = tombstones.erased_messages(sql, target.id, ids) - taken.keys()
        moving, doubles = {}, []
        for message in page:
            if twins := self._twins[_likeness(message)]:
                self._ids[message.id], self.seqs[message.seq] = twins.pop(0)
                doubles += [] if message.id in taken else [message.id]
            elif message.id not in erased:
                moving[message.seq] = self._moved(message, message.id in taken)
        spans = log.append(sql, target, analyse(moving.values()))
        old_spans = log.unit_spans(sql, self._source, list(moving))
        units.carry_vectors(sql, target, old_spans, spans, self._source.key)
        self.seqs |= {seq: message.seq for seq, message in moving.items()}
        # Or the next import of the same file would add them again.
        tombstones.add(sql, tombstones.for_messages(target.id, doubles, to_micros(utc_now())))

    def _moved(self, message: Message, is_taken: bool) -> Message:
        if is_taken:
            self._ids[message.id] = new_id()
        return replace(
            message,
            conversation=self._target.id,
            id=self._ids.get(message.id, message.id),
            reply_to=message.reply_to and self._ids.get(message.reply_to, message.reply_to),
            imported=True,  # history here: it must not be answered or notified again
        )


def _likeness(message: Message) -> int:
    """Exports keep times to the second."""
    return hash((message.sent_at.replace(microsecond=0), message.sender, message.text))
