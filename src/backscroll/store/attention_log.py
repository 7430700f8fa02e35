"""Reads of the log across all of one person's conversations."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from backscroll.messages import Message
from backscroll.store import log
from backscroll.store.database import Sql
from backscroll.store.log import Place
from backscroll.store.shelves import Shelf

END = 2**62  # a time after any message


def _table(name: str, rows: Iterable[Sequence[int]]) -> str:
    """Rows of integers as a table, which the stores have no common way to bind."""
    values = ", ".join(f"({', '.join(f'{number:d}' for number in row)})" for row in rows)
    return f"WITH {name} AS (VALUES {values})"


def titles(sql: Sql, shelves: Collection[int]) -> dict[int, str | None]:
    return dict(sql.rows("SELECT key, title FROM shelves WHERE key IN :keys", keys=list(shelves)))


def unread_counts(sql: Sql, markers: Mapping[Shelf, int], person: str) -> dict[int, int]:
    if not markers:
        return {}
    marked = ((shelf.key, shelf.since, seq) for shelf, seq in markers.items())
    rows = sql.rows(
        f"""{_table("marked (shelf, since, seq)", marked)}
            SELECT k.shelf, (SELECT count(*) FROM messages m
                             WHERE m.shelf = k.shelf AND m.seq > k.seq AND NOT imported
                               AND sent_at + 0 >= k.since AND sender <> :person)
            FROM marked k""",
        person=person,
    )
    return dict(rows)


def live(
    sql: Sql, shelf: Shelf, *, after: int, up_to: int | None = None, limit: int = log.PAGE
) -> list[Message]:
    """The last of the messages that were not imported, between two seqs, in order of arrival."""
    rest = "AND NOT imported AND seq > :after AND seq <= :up_to ORDER BY seq DESC LIMIT :limit"
    up_to = shelf.revision if up_to is None else up_to
    return log.select(sql, shelf, rest, after=after, up_to=up_to, limit=limit)[::-1]


def last_seq(sql: Sql, shelf: int) -> int:
    return sql.value("SELECT max(seq) FROM messages WHERE shelf = :shelf", shelf=shelf) or 0


def last_seq_by(sql: Sql, shelf: int, person: str, before: int) -> int | None:
    query = """SELECT seq FROM messages WHERE shelf = :shelf AND seq < :before AND sender = :person
               ORDER BY seq DESC LIMIT 1"""
    seq: int | None = sql.value(query, shelf=shelf, person=person, before=before)
    return seq


def timeline(sql: Sql, shelf: Shelf, limit: int, until: int = END) -> list[tuple[int, int, str]]:
    """The time, seq and sender of the latest messages, latest first."""
    return sql.rows(
        """SELECT sent_at, seq, sender FROM messages
           WHERE shelf = :shelf AND sent_at BETWEEN :since AND :until
           ORDER BY sent_at DESC, seq DESC LIMIT :limit""",
        shelf=shelf.key,
        since=shelf.since,
        until=until,
        limit=limit,
    )


def sent_by(
    sql: Sql, shelves: Iterable[Shelf], person: str, after: int, until: int, *, limit: int
) -> list[Place]:
    """Where a person's latest messages are, latest first."""
    return sql.rows(
        """SELECT shelf, seq FROM messages WHERE sender = :person AND shelf + 0 IN :keys
           AND sent_at BETWEEN :after AND :until ORDER BY sent_at DESC, seq DESC LIMIT :limit""",
        keys=[shelf.key for shelf in shelves],
        person=person,
        after=after,
        until=until,
        limit=limit,
    )


def responded_to(
    sql: Sql, people: Collection[str], model: int | None, *, within: int, limit: int
) -> list[tuple[str, int, int, bool, bytes | None]]:
    """What each person's latest messages replied to, or else closely followed.

    Each row is the person, the shelf, the seq, whether it has been embedded, and its vector.
    """
    # A branch for each person, since a join would have Postgres scan the whole log.
    senders = {f"sender{number}": person for number, person in enumerate(people)}
    own = " UNION ALL ".join(
        f"""SELECT * FROM (SELECT sender, shelf, seq, sent_at, reply_to FROM messages
                           WHERE sender = :{name} ORDER BY sent_at DESC LIMIT {limit:d}) {name}"""
        for name in senders
    )
    return sql.rows(
        f"""WITH own AS ({own}), targets AS MATERIALIZED (
               SELECT DISTINCT sender AS person, shelf, COALESCE(
                   (SELECT seq FROM messages WHERE shelf = own.shelf AND id = own.reply_to),
                   (SELECT seq FROM messages p
                    WHERE p.shelf = own.shelf AND p.sent_at >= own.sent_at - :within
                      AND (p.sent_at, p.seq) < (own.sent_at, own.seq)
                    ORDER BY p.sent_at DESC, p.seq DESC LIMIT 1)) AS seq
               FROM own
           )
           SELECT person, m.shelf, m.seq, v.unit IS NOT NULL, vector
           FROM targets t CROSS JOIN messages m
           LEFT JOIN vectors v ON v.shelf = m.shelf AND v.unit = m.first_unit AND v.model = :model
           WHERE m.shelf = t.shelf AND m.seq = t.seq AND m.sender <> person AND m.role = 'user'""",
        **senders,
        model=model or 0,
        within=within,
    )


def vectors(sql: Sql, places: Collection[Place], model: int | None) -> dict[Place, bytes | None]:
    """The vector of each message's first piece, for those that have been through the embedder."""
    if not places or model is None:
        return {}
    rows = sql.rows(
        f"""{_table("wanted (shelf, seq)", places)} SELECT m.shelf, m.seq, vector
            FROM wanted w CROSS JOIN messages m CROSS JOIN vectors v
            WHERE m.shelf = w.shelf AND m.seq = w.seq
              AND v.shelf = m.shelf AND v.unit = m.first_unit AND v.model = :model""",
        model=model,
    )
    return {(shelf, seq): vector for shelf, seq, vector in rows}
