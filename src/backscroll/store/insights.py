"""Entities, keywords and sentiment, stored for each unit of a conversation."""

from collections.abc import Collection
from typing import NamedTuple

from backscroll.store import shelves
from backscroll.store.database import Sql
from backscroll.store.shelves import Shelf

_LAST_DONE = "COALESCE((SELECT MAX(unit) FROM insights i WHERE i.shelf = {}), 0)"


class Noticed(NamedTuple):
    sentiment: int
    keywords: str
    entities: str


class Piece(NamedTuple):
    seq: int
    sent_at: int
    sentiment: int
    keywords: str
    entities: str


def behind(sql: Sql, keys: Collection[int]) -> list[int]:
    """Those of these shelves that may have units to look at."""
    query = f"""SELECT key FROM shelves s WHERE key IN :keys AND kind = 'conversation'
                AND last_unit > {_LAST_DONE.format("s.key")}"""
    return sql.column(query, keys=list(keys))


def pending(sql: Sql, shelf: int, limit: int) -> dict[int, str]:
    """The next units' texts. A shelf's units are done in order, so the last one marks the place."""
    rows = sql.rows(
        f"""SELECT id, item, start, stop FROM units
            WHERE shelf = :shelf AND id > {_LAST_DONE.format(":shelf")} ORDER BY id LIMIT :limit""",
        shelf=shelf,
        limit=limit,
    )
    query = "SELECT seq, text FROM messages WHERE shelf = :shelf AND seq IN :seqs"
    texts: dict[int, str] = dict(sql.rows(query, shelf=shelf, seqs=list({row[1] for row in rows})))
    return {unit: texts[seq][start:stop] for unit, seq, start, stop in rows}


def save(sql: Sql, shelf: int, noticed: dict[int, Noticed]) -> None:
    """Skips units that were removed meanwhile, or that another process has done."""
    shelves.lock_keys(sql, [shelf])
    wanted = sql.column(
        f"""SELECT id FROM units
            WHERE shelf = :shelf AND id > {_LAST_DONE.format(":shelf")} AND id <= :last""",
        shelf=shelf,
        last=max(noticed),
    )
    rows = [(shelf, unit, *noticed[unit]) for unit in wanted]
    sql.insert("insights", ("shelf", "unit", *Noticed._fields), rows)


def pieces(sql: Sql, shelf: Shelf, *, seq: int | None = None, kind: str = "") -> list[Piece]:
    """What this reader may see, in time order: all, one message's, or those with such entities."""
    message = "FROM messages WHERE shelf = :shelf AND seq = :seq"
    one = f"AND unit BETWEEN (SELECT first_unit {message}) AND (SELECT last_unit {message})"
    rows = sql.rows(
        f"""SELECT item, sent_at, sentiment, keywords, entities
            FROM insights i JOIN units u ON u.shelf = i.shelf AND u.id = i.unit
            WHERE i.shelf = :shelf AND sent_at >= :since {"" if seq is None else one}
            {"AND entities LIKE :pattern" if kind else ""}
            ORDER BY sent_at, item, unit""",
        shelf=shelf.key,
        since=shelf.since,
        seq=seq,
        pattern=f"%{kind}:%",
    )
    return list(map(Piece._make, rows))
