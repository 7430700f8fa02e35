"""Erasure. All that is derived from a message hangs on it in the schema, and goes with it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from backscroll.conversations import locking
from backscroll.errors import NotFoundError
from backscroll.messages import checked_id, to_micros, utc_now
from backscroll.store import Database, Sql, aliases, answers, log, members, shelves, tombstones
from backscroll.store.shelves import Locked
from backscroll.store.tombstones import Tombstone


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure:
    messages: int
    conversations: int = 0
    wiped: bool  # the words are gone from the database's files too; never so on Postgres


class Eraser:
    def __init__(self, db: Database, *, evict: Callable[[Collection[int]], None]) -> None:
        self._db, self._evict = db, evict

    def forget_message(self, id: str, conversation: str) -> Erasure:
        checked_id(id, "message")
        with self._db.write() as sql:
            shelf = locking.lock(sql, conversation)
            stored = shelf and log.by_id(sql, shelf, [id]).get(id)
            count = _erase(sql, shelf, [stored.seq]) if shelf and stored else 0
            if not tombstones.erased_messages(sql, locking.real_id(sql, conversation), [id]):
                raise locking.no_such_message(id, conversation)
        return self._finish(count, 0, [])  # a cached shelf drops one message at its next read

    def forget_conversation(self, conversation: str, missing_ok: bool) -> Erasure:
        # Alone: a batch that had to create the shelf anew would take its locks out of order.
        with self._db.write(alone=True) as sql:
            shelf = locking.lock(sql, conversation)
            if not (shelf or missing_ok or _was_erased(sql, "conversation", conversation)):
                raise locking.no_such_conversation(conversation)
            count = _erase_whole(sql, shelf) if shelf else 0
        return self._finish(count, int(bool(shelf)), [shelf.key] if shelf else [])

    def forget_user(self, user: str, missing_ok: bool) -> Erasure:
        with self._db.write(alone=True) as sql:
            person = aliases.target(sql, "person", checked_id(user, "user"))
            touched = shelves.lock_keys(sql, members.shelves_touched_by(sql, person))
            count = sum(
                _erase_whole(sql, shelf)
                if shelf.owner == person
                else _erase(sql, shelf, log.written_by(sql, shelf, person))
                for shelf in touched
            )
            is_known = members.delete_person(sql, person) or touched
            if not (is_known or missing_ok or _was_erased(sql, "person", person)):
                raise NotFoundError(f"There is no person {user!r}: `status --people` lists them.")
            _bury(sql, "person", person)
        owned = sum(shelf.owner == person for shelf in touched)
        return self._finish(count, owned, [shelf.key for shelf in touched])

    def forget_before(self, moment: datetime) -> Erasure:
        cutoff, count = to_micros(moment), 0
        with self._db.read() as sql:
            touched = shelves.holding_older(sql, cutoff)
        for key in touched:
            while erased := self._erase_page_before(key, cutoff):
                count += erased
        return self._finish(count, 0, touched)

    def adopt(self, stones: Sequence[Tombstone]) -> int:
        """Take over another store's tombstones, and erase the messages here that they mark."""
        subjects, count = {stone.subject for stone in stones}, 0
        with self._db.write(alone=True) as sql:
            tombstones.add(sql, stones)
            here = shelves.every(sql, "conversation")
            marked = [s.key for s in here if tombstones.subject("conversation", s.id) in subjects]
            for shelf in shelves.lock_keys(sql, marked):
                ids = tombstones.erased_messages(sql, shelf.id, log.ids(sql, shelf))
                count += _erase(sql, shelf, [m.seq for m in log.by_id(sql, shelf, ids).values()])
        return self._finish(count, 0, marked).messages

    def _erase_page_before(self, key: int, cutoff: int) -> int:
        with self._db.write() as sql:
            locked = shelves.lock_keys(sql, [key])
            return sum(_erase(sql, shelf, log.sent_before(sql, shelf, cutoff)) for shelf in locked)

    def _finish(self, messages: int, conversations: int, touched: Collection[int]) -> Erasure:
        self._evict(touched)
        return Erasure(messages=messages, conversations=conversations, wiped=self._db.wipe())


def _erase(sql: Sql, shelf: Locked, seqs: Sequence[int]) -> int:
    """The assistant's direct reply goes too, as it tends to repeat what it answers."""
    doomed = sorted({*seqs, *log.direct_replies(sql, shelf, seqs)})
    _bury_messages(sql, shelf, log.ids(sql, shelf, doomed))
    log.delete(sql, shelf, doomed)
    shelves.advance(sql, shelf)  # a member who never wrote changes only the roster
    return len(doomed)


def _erase_whole(sql: Sql, shelf: Locked) -> int:
    ids, people = log.ids(sql, shelf), members.of_shelf(sql, shelf.key)
    _bury_messages(sql, shelf, ids)
    names = [shelf.id, *aliases.pointing_at(sql, "conversation", shelf.id)]
    tombstones.add(sql, tombstones.for_prefixes(shelf.id, names, to_micros(utc_now())))
    _bury(sql, "conversation", shelf.id)
    shelves.delete(sql, [shelf.key])
    members.delete_strays(sql, people)  # an imported id is often a name or a phone number
    return len(ids)


def _was_erased(sql: Sql, kind: aliases.Kind, id: str) -> bool:
    return bool(tombstones.erased_until(sql, kind, [id]))


def _bury_messages(sql: Sql, shelf: Locked, ids: Sequence[str]) -> None:
    if ids:
        answers.clear(sql)  # a cached answer can repeat its question's words
    tombstones.add(sql, tombstones.for_messages(shelf.id, ids, to_micros(utc_now())))


def _bury(sql: Sql, kind: aliases.Kind, id: str) -> None:
    """Under every id that it went by, as the aliases themselves are erased."""
    ids = [id, *aliases.pointing_at(sql, kind, id)]
    tombstones.add(sql, tombstones.for_all_of(kind, ids, to_micros(utc_now())))
    aliases.delete(sql, kind, id)
