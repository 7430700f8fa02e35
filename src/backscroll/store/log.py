"""The message log."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from backscroll.messages import Message, to_micros
from backscroll.store import units
from backscroll.store.database import Sql
from backscroll.store.message_rows import FIELDS, to_message, to_row
from backscroll.store.shelves import BEGINNING, Locked, Shelf
from backscroll.store.units import Unit

COLUMNS = ", ".join(FIELDS)
PAGE = 1000
_SEQS = 2**34  # more than any shelf has
_SENT_AT = FIELDS.index("sent_at")

Analysed = tuple[Message, Sequence[Unit]]
Place = tuple[int, int]  # a message's shelf and seq


def select(sql: Sql, shelf: Shelf | Locked, rest: str, /, **params: Any) -> list[Message]:
    """A shelf's messages, cut at its `since`. `rest` continues the WHERE clause."""
    since = shelf.since if isinstance(shelf, Shelf) else BEGINNING
    cut = "" if since == BEGINNING else "AND sent_at + 0 >= :since"  # `+ 0`: not a reason to index
    query = f"SELECT {COLUMNS} FROM messages WHERE shelf = :shelf {cut} {rest}"
    return [
        to_message(row, shelf.id) for row in sql.rows(query, shelf=shelf.key, since=since, **params)
    ]


def by_seq(sql: Sql, shelf: Shelf | Locked, seqs: Collection[int]) -> dict[int, Message]:
    return {m.seq: m for m in select(sql, shelf, "AND seq IN :seqs", seqs=list(seqs))}


def at(sql: Sql, shelves: Iterable[Shelf], places: Iterable[Place]) -> dict[Place, Message]:
    """The messages at these places that still exist and lie in these shelves' readable part."""
    by_key = {shelf.key: shelf for shelf in shelves}
    query = f"""SELECT shelf, {COLUMNS}
                FROM (SELECT unnest(CAST(:places AS BIGINT[])) AS value) AS listed
                CROSS JOIN messages
                WHERE shelf = value / {_SEQS} AND seq = value % {_SEQS}"""
    # Each as one number: a statement that never changes is planned only once.
    numbers = [key * _SEQS + seq for key, seq in places if key in by_key]
    return {
        (key, row[0]): to_message(row, by_key[key].id)
        for key, *row in sql.rows(query, places=numbers)
        if row[_SENT_AT] >= by_key[key].since
    }


def by_id(sql: Sql, shelf: Shelf | Locked, ids: Collection[str]) -> dict[str, Message]:
    return {m.id: m for m in select(sql, shelf, "AND id IN :ids", ids=list(ids))}


def latest(
    sql: Sql,
    shelf: Shelf,
    *,
    limit: int | None,
    before: Message | None = None,
    thread: str | None = None,
) -> list[Message]:
    """The last messages, oldest first. `before` may be a message that is not stored yet."""
    return _walk(sql, shelf, before, limit, thread, "<", "DESC")[::-1]


def following(
    sql: Sql, shelf: Shelf, *, limit: int | None, after: Message | None, thread: str | None = None
) -> list[Message]:
    return _walk(sql, shelf, after, limit, thread, ">", "ASC")


def _walk(
    sql: Sql,
    shelf: Shelf,
    start: Message | None,
    limit: int | None,
    thread: str | None,
    side: str,
    direction: str,
) -> list[Message]:
    return select(
        sql,
        shelf,
        f"""{f"AND (sent_at, seq) {side} (:sent_at, :seq)" if start else ""}
            {"" if thread is None else "AND thread = :thread"}
            ORDER BY sent_at {direction}, seq {direction}
            {"" if limit is None else "LIMIT :limit"}""",
        sent_at=start and to_micros(start.sent_at),
        seq=start and (start.seq or -BEGINNING),
        thread=thread,
        limit=limit,
    )


def arrived(sql: Sql, shelf: Shelf | Locked, *, after: int, limit: int = PAGE) -> list[Message]:
    """In order of arrival, from the seq after `after`."""
    rest = "AND seq > :after ORDER BY seq LIMIT :limit"
    return select(sql, shelf, rest, after=after, limit=limit)


def pages(sql: Sql, shelf: Shelf | Locked) -> Iterator[list[Message]]:
    after = 0
    while page := arrived(sql, shelf, after=after):
        after = page[-1].seq
        yield page


def pages_by(sql: Sql, shelf: Shelf | Locked, sender: str) -> Iterator[list[Message]]:
    seqs = written_by(sql, shelf, sender)
    for start in range(0, len(seqs), PAGE):
        yield select(sql, shelf, "AND seq IN :seqs ORDER BY seq", seqs=seqs[start : start + PAGE])


def append(sql: Sql, shelf: Locked, batch: Sequence[Analysed]) -> list[range]:
    """Store new messages with their units, give each its `seq`, and return the units' ids."""
    rows = []
    spans = units.write(sql, shelf, [pieces for _, pieces in batch])
    for (message, _), span in zip(batch, spans, strict=True):
        message.seq = span.start
        rows.append((shelf.key, span.start, span[-1], *to_row(message)))
    sql.insert("messages", ("shelf", "first_unit", "last_unit", *FIELDS), rows)
    if live := [message.seq for message, _ in batch if not message.imported]:
        sql.run("UPDATE shelves SET last_live = :seq WHERE key = :key", seq=live[-1], key=shelf.key)
    return spans


def replace(sql: Sql, shelf: Locked, batch: Sequence[Analysed]) -> None:
    """Overwrite stored messages, each found by its `seq`, and their units."""
    seqs = [message.seq for message, _ in batch]
    old = unit_spans(sql, shelf, seqs)
    spans = units.write(sql, shelf, [pieces for _, pieces in batch], seqs)
    units.carry_vectors(sql, shelf, old, spans)
    units.remove(sql, shelf, old)
    changes = ", ".join(f"{name} = :{name}" for name in ("first_unit", "last_unit", *FIELDS[2:]))
    sql.many(
        f"UPDATE messages SET {changes} WHERE shelf = :shelf AND seq = :seq",
        (
            dict(zip(FIELDS, to_row(message), strict=True))
            | {"shelf": shelf.key, "first_unit": span.start, "last_unit": span[-1]}
            for (message, _), span in zip(batch, spans, strict=True)
        ),
    )


def delete(sql: Sql, shelf: Locked, seqs: Sequence[int]) -> None:
    """The files that they carried go with them."""
    units.remove(sql, shelf, unit_spans(sql, shelf, seqs))
    files = "DELETE FROM shelves WHERE parent = :key AND parent_item IN :seqs"
    sql.run(files, key=shelf.key, seqs=seqs)
    sql.run("DELETE FROM messages WHERE shelf = :key AND seq IN :seqs", key=shelf.key, seqs=seqs)


def unit_spans(sql: Sql, shelf: Locked, seqs: Sequence[int]) -> list[range]:
    query = "SELECT first_unit, last_unit FROM messages WHERE shelf = :shelf AND seq IN :seqs"
    return [range(first, last + 1) for first, last in sql.rows(query, shelf=shelf.key, seqs=seqs)]


def written_by(sql: Sql, shelf: Shelf | Locked, sender: str) -> list[int]:
    query = "SELECT seq FROM messages WHERE shelf = :shelf AND sender = :sender ORDER BY seq"
    return sql.column(query, shelf=shelf.key, sender=sender)


def sent_before(sql: Sql, shelf: Locked, moment: int) -> list[int]:
    query = "SELECT seq FROM messages WHERE shelf = :shelf AND sent_at < :moment LIMIT :page"
    return sql.column(query, shelf=shelf.key, moment=moment, page=PAGE)


def ids(sql: Sql, shelf: Locked, seqs: Sequence[int] | None = None) -> list[str]:
    some = "" if seqs is None else "AND seq IN :seqs"
    query = f"SELECT id FROM messages WHERE shelf = :shelf {some}"
    return sql.column(query, shelf=shelf.key, seqs=seqs)


def direct_replies(sql: Sql, shelf: Locked, seqs: Sequence[int]) -> list[int]:
    """Assistants' messages that reply to these, or that reply to nothing and come right after."""
    after = """SELECT seq FROM messages WHERE shelf = :shelf AND thread {}
               AND (sent_at, seq) > (asked.sent_at, asked.seq) ORDER BY sent_at, seq LIMIT 1"""
    # No join: on a table that Postgres has not analysed yet, it would compare all with all.
    asked = sql.rows(
        f"""SELECT id, CASE WHEN role <> 'user' THEN NULL
                            WHEN thread IS NULL THEN ({after.format("IS NULL")})
                            ELSE ({after.format("= asked.thread")}) END
            FROM messages asked WHERE shelf = :shelf AND seq IN :seqs""",
        shelf=shelf.key,
        seqs=seqs,
    )
    replies = "SELECT seq FROM messages WHERE shelf = :shelf AND role = 'assistant'"
    return sql.column(
        f"{replies} AND reply_to IN :ids UNION {replies} AND reply_to IS NULL AND seq IN :next",
        shelf=shelf.key,
        ids=[id for id, _ in asked],
        next=[seq for _, seq in asked if seq],
    )
