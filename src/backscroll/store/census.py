"""Counts, for `status` and for lists of conversations."""

from collections.abc import Sequence

from backscroll.store.database import Row, Sql
from backscroll.store.shelves import Shelf


def conversations(sql: Sql, shelves: Sequence[Shelf]) -> list[Row]:
    """Id, title, owner, number of messages and the time of the last, as the reader sees each."""
    by_since: dict[int, list[int]] = {}
    for shelf in shelves:
        by_since.setdefault(shelf.since, []).append(shelf.key)
    visible = "FROM messages WHERE shelf = key AND sent_at >= :since"
    query = f"""SELECT id, title, owner,
                       (SELECT count(*) {visible}), (SELECT max(sent_at) {visible})
                FROM shelves WHERE key IN :keys"""
    return [
        row for since, keys in by_since.items() for row in sql.rows(query, since=since, keys=keys)
    ]


def people(sql: Sql) -> list[Row]:
    """Each person's id, and a name that they go by."""
    query = "SELECT id, (SELECT max(name) FROM members WHERE person = id) FROM people ORDER BY id"
    return sql.rows(query)


def totals(sql: Sql, model: int | None) -> dict[str, int]:
    counted = {
        "conversations": "shelves WHERE kind = 'conversation'",
        "messages": "messages",
        "people": "people",
        "documents": "documents",
        "units": "units",
        "embedded": "vectors WHERE model = :model AND vector IS NOT NULL",
        "skipped": "vectors WHERE model = :model AND vector IS NULL",
    }
    return {
        name: sql.value(f"SELECT count(*) FROM {rows}", model=model or 0)
        for name, rows in counted.items()
    }
