"""Cursors and leases: how far a loop has got in each conversation, and who is running it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from backscroll.messages import Message, new_id, to_micros, utc_now
from backscroll.store import aliases, counters, log, shelves
from backscroll.store.database import Database, Sql
from backscroll.store.shelves import Shelf

# Neither imported nor restored from a backup
LIVE = "NOT imported AND seq > (SELECT last_restored FROM shelves WHERE key = :shelf)"


class Backlog(NamedTuple):
    shelf: int
    conversation: str
    head: int  # the seq of the newest live message
    leased: bool


class Claim(NamedTuple):
    shelf: Shelf
    head: int
    positions: dict[str, int]


class Outcome(NamedTuple):
    shelf: int
    position: int
    wake_at: datetime | None
    counts: Counter[str]


class Cursors:
    """One loop's rows, as one holder of leases sees them."""

    def __init__(
        self, db: Database, loop: str, readers: Sequence[str], *, everywhere: bool = False
    ) -> None:
        self._db, self._readers, self._everywhere = db, list(readers), everywhere
        self._loop = loop
        self._names = {"loop": loop, "holder": new_id(), "readers": self._readers}

    def open(self, conversation: str) -> str:
        """Start missing cursors at the head, and return the conversation's real id."""
        with self._db.read() as sql:
            id = aliases.target(sql, "conversation", conversation)
            for shelf in shelves.find(sql, "conversation", [id]):
                if len(self._positions(sql, [shelf.key])[shelf.key]) == len(self._readers):
                    return id
        with self._db.write() as sql:
            key = shelves.lock_or_create(sql, "conversation", [id])[id].key
            new = set(self._readers) - self._positions(sql, [key])[key].keys()
            head = heads(sql, [id])[id]
            self._move(sql, [(key, reader, head) for reader in new])
        return id

    def backlogs(self, among: Collection[str] | None) -> list[Backlog]:
        """The conversations with messages past a cursor, or with a timer that is due."""
        query = f"""
            SELECT s.key, s.id, s.last_live, COALESCE(l.expires_at, 0) > :now
            FROM shelves s {"LEFT" if self._everywhere else ""} JOIN cursors c
                ON c.shelf = s.key AND c.loop = :loop AND c.reader IN :readers
            LEFT JOIN leases l ON l.shelf = s.key AND l.loop = :loop
            WHERE (s.last_live > COALESCE(c.position, 0) OR l.wake_at <= :now)
                {"" if among is None else "AND s.kind = 'conversation' AND s.id IN :among"}"""
        with self._db.read() as sql:
            ids = aliases.targets(sql, "conversation", among).values() if among else ()
            rows = sql.rows(query, **self._names, now=_after(0), among=list(ids))
        return [Backlog(key, id, head, bool(held)) for key, id, head, held in dict.fromkeys(rows)]

    def claim(self, keys: Collection[int], seconds: float) -> dict[int, Claim]:
        """Take these leases, but for those that another holds or whose conversation is gone."""
        with self._db.write(durable=False) as sql:  # a power cut ends every lease anyway
            taken = sql.column(
                """INSERT INTO leases (shelf, loop, holder, expires_at)
                   SELECT key, :loop, :holder, :until FROM shelves WHERE key IN :keys ORDER BY key
                   ON CONFLICT (shelf, loop) DO UPDATE
                   SET holder = excluded.holder, expires_at = excluded.expires_at
                   WHERE leases.expires_at <= :now RETURNING shelf""",
                **self._names,
                keys=list(keys),
                now=_after(0),
                until=_after(seconds),
            )
            query = "SELECT key, id, revision, owner, last_live FROM shelves WHERE key IN :keys"
            rows, known = sql.rows(query, keys=taken), self._positions(sql, taken)
        return {
            key: Claim(Shelf(key, id, revision, owner=owner), head, self._for_all(known[key]))
            for key, id, revision, owner, head in rows
        }

    def renew(self, keys: Collection[int], seconds: float) -> list[int]:
        """Set when these leases end, and return those that are still this holder's."""
        with self._db.write(durable=False) as sql:
            held = self._lock_held(sql, keys)
            query = "UPDATE leases SET expires_at = :until WHERE shelf IN :held AND loop = :loop"
            sql.run(query, **self._names, held=held, until=_after(seconds))
        return held

    def advance(self, shelf: int, reader: str, position: int) -> None:
        with self._db.write() as sql:
            self._move(sql, [(shelf, reader, position)])

    def finish(self, outcomes: Sequence[Outcome]) -> None:
        """Move the cursors, set the timers and free the leases that are still this holder's."""
        # A power cut may undo this, and repeat a turn: no worse than one that comes just before.
        with self._db.write(durable=False) as sql:
            held = set(self._lock_held(sql, [outcome.shelf for outcome in outcomes]))
            done = [outcome for outcome in outcomes if outcome.shelf in held]
            sql.many(
                """UPDATE leases SET holder = '', expires_at = 0, wake_at = :wake_at
                   WHERE shelf = :shelf AND loop = :loop""",
                (
                    {"loop": self._loop, "shelf": shelf, "wake_at": wake_at and to_micros(wake_at)}
                    for shelf, _, wake_at, _ in done
                ),
            )
            self._move(sql, [(o.shelf, name, o.position) for o in done for name in self._readers])
            counters.add(sql, sum((outcome.counts for outcome in done), Counter()))

    def release_all(self) -> None:
        with self._db.write() as sql:
            query = "UPDATE leases SET holder = '', expires_at = 0 WHERE holder = :holder"
            sql.run(query, **self._names)

    def position(self, shelf: int, reader: str) -> int | None:
        with self._db.read() as sql:
            return self._positions(sql, [shelf])[shelf].get(reader)

    def read(self, shelf: Shelf, *, after: int) -> list[Message]:
        """A page of live messages, in order of arrival."""
        rest = f"AND seq > :after AND {LIVE} ORDER BY seq LIMIT :limit"
        with self._db.read() as sql:
            return log.select(sql, shelf, rest, after=after, limit=log.PAGE)

    def _positions(self, sql: Sql, keys: Sequence[int]) -> dict[int, dict[str, int]]:
        query = """SELECT shelf, reader, position FROM cursors
                   WHERE shelf IN :keys AND loop = :loop AND reader IN :readers"""
        positions: dict[int, dict[str, int]] = {key: {} for key in keys}
        for key, reader, position in sql.rows(query, **self._names, keys=keys):
            positions[key][reader] = position
        return positions

    def _for_all(self, known: dict[str, int]) -> dict[str, int]:
        """A reader added since the conversation was opened starts beside the others."""
        return dict.fromkeys(self._readers, max(known.values(), default=0)) | known

    def _lock_held(self, sql: Sql, keys: Collection[int]) -> list[int]:
        """In order of key, as claims are, so that two processes cannot deadlock."""
        query = """SELECT shelf FROM leases WHERE shelf IN :keys AND loop = :loop
                   AND holder = :holder ORDER BY shelf FOR UPDATE"""
        return sql.column(query, **self._names, keys=list(keys))

    def _move(self, sql: Sql, moves: Iterable[tuple[int, str, int]]) -> None:
        sql.many(
            """INSERT INTO cursors (shelf, loop, reader, position)
               SELECT key, :loop, :reader, :position FROM shelves WHERE key = :shelf
               ON CONFLICT (shelf, loop, reader) DO UPDATE SET position = excluded.position
               WHERE cursors.position < excluded.position""",
            (
                {"shelf": shelf, "loop": self._loop, "reader": reader, "position": position}
                for shelf, reader, position in sorted(moves)
            ),
        )


def heads(sql: Sql, conversations: Collection[str]) -> dict[str, int]:
    query = "SELECT id, last_live FROM shelves WHERE kind = 'conversation' AND id IN :ids"
    return dict(sql.rows(query, ids=list(conversations)))


def arrivals(sql: Sql, conversation: str, after: int, up_to: int) -> tuple[int, Message | None]:
    """How many live messages came between two positions, and the last of them."""
    span = f"AND seq > :after AND seq <= :up_to AND {LIVE}"
    for shelf in shelves.find(sql, "conversation", [conversation]):
        query = f"SELECT count(*), max(seq) FROM messages WHERE shelf = :shelf {span}"
        count, last = sql.rows(query, shelf=shelf.key, after=after, up_to=up_to)[0]
        return count, log.by_seq(sql, shelf, [last or 0]).get(last)
    return 0, None


def _after(seconds: float) -> int:
    return to_micros(utc_now()) + round(seconds * 1e6)
