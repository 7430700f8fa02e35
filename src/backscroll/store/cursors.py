"""Cursors and leases: how far a loop has got in each conversation, and who is running it."""

from collections.abc import Collection, Mapping, Sequence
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


class Cursors:
    """One loop's rows, as one holder of leases sees them."""

    def __init__(
        self, db: Database, loop: str, readers: Sequence[str], *, everywhere: bool = False
    ) -> None:
        self._db, self._readers, self._everywhere = db, list(readers), everywhere
        self._names = {"loop": loop, "holder": new_id(), "readers": self._readers}

    def open(self, conversation: str) -> str:
        """Start missing cursors at the head, and return the conversation's real id."""
        with self._db.read() as sql:
            id = aliases.target(sql, "conversation", conversation)
            for shelf in shelves.find(sql, "conversation", [id]):
                if len(self._positions(sql, shelf.key)) == len(self._readers):
                    return id
        with self._db.write() as sql:
            key = shelves.lock_or_create(sql, "conversation", [id])[id].key
            new = set(self._readers) - self._positions(sql, key).keys()
            self._move(sql, key, new, heads(sql, [id])[id])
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

    def claim(self, shelf: int, seconds: float) -> Claim | None:
        """Take the lease, unless another holds it or the conversation is gone."""
        with self._db.write(durable=False) as sql:  # a power cut ends every lease anyway
            taken = sql.run(
                """INSERT INTO leases (shelf, loop, holder, expires_at)
                   SELECT key, :loop, :holder, :until FROM shelves WHERE key = :shelf
                   ON CONFLICT (shelf, loop) DO UPDATE
                   SET holder = excluded.holder, expires_at = excluded.expires_at
                   WHERE leases.expires_at <= :now""",
                **self._names,
                shelf=shelf,
                now=_after(0),
                until=_after(seconds),
            )
            if not taken:
                return None
            query = "SELECT id, revision, owner, last_live FROM shelves WHERE key = :shelf"
            id, revision, owner, head = sql.rows(query, shelf=shelf)[0]
            known = self._positions(sql, shelf)
            # A reader added since the conversation was opened starts beside the others.
            positions = dict.fromkeys(self._readers, max(known.values(), default=0)) | known
            return Claim(Shelf(shelf, id, revision, owner=owner), head, positions)

    def renew(self, keys: Collection[int], seconds: float) -> list[int]:
        """Set when these leases end, and return those that are still this holder's."""
        with self._db.write(durable=False) as sql:
            return sql.column(
                """UPDATE leases SET expires_at = :until
                   WHERE shelf IN :keys AND loop = :loop AND holder = :holder RETURNING shelf""",
                **self._names,
                keys=list(keys),
                until=_after(seconds),
            )

    def advance(self, shelf: int, reader: str, position: int) -> None:
        with self._db.write() as sql:
            self._move(sql, shelf, [reader], position)

    def finish(
        self, shelf: int, position: int, wake_at: datetime | None, counts: Mapping[str, int]
    ) -> None:
        """Move every cursor, set the timer and free the lease, if it is still this holder's."""
        # A power cut may undo this, and repeat a turn: no worse than one that comes just before.
        with self._db.write(durable=False) as sql:
            if sql.run(
                """UPDATE leases SET holder = '', expires_at = 0, wake_at = :wake_at
                   WHERE shelf = :shelf AND loop = :loop AND holder = :holder""",
                **self._names,
                shelf=shelf,
                wake_at=wake_at and to_micros(wake_at),
            ):
                self._move(sql, shelf, self._readers, position)
                counters.add(sql, counts)

    def release_all(self) -> None:
        with self._db.write() as sql:
            query = "UPDATE leases SET holder = '', expires_at = 0 WHERE holder = :holder"
            sql.run(query, **self._names)

    def position(self, shelf: int, reader: str) -> int | None:
        with self._db.read() as sql:
            return self._positions(sql, shelf).get(reader)

    def read(self, shelf: Shelf, *, after: int) -> list[Message]:
        """A page of live messages, in order of arrival."""
        rest = f"AND seq > :after AND {LIVE} ORDER BY seq LIMIT :limit"
        with self._db.read() as sql:
            return log.select(sql, shelf, rest, after=after, limit=log.PAGE)

    def _positions(self, sql: Sql, shelf: int) -> dict[str, int]:
        query = """SELECT reader, position FROM cursors
                   WHERE shelf = :shelf AND loop = :loop AND reader IN :readers"""
        return dict(sql.rows(query, **self._names, shelf=shelf))

    def _move(self, sql: Sql, shelf: int, readers: Collection[str], position: int) -> None:
        sql.many(
            """INSERT INTO cursors (shelf, loop, reader, position)
               SELECT key, :loop, :reader, :position FROM shelves WHERE key = :shelf
               ON CONFLICT (shelf, loop, reader) DO UPDATE SET position = excluded.position
               WHERE cursors.position < excluded.position""",
            (
                {"shelf": shelf, "loop": self._names["loop"], "reader": name, "position": position}
                for name in sorted(readers)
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
