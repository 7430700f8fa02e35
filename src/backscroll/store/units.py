"""Writing and removing units: the pieces of messages and documents that search ranks."""

from collections.abc import Sequence
from typing import NamedTuple

from backscroll.store import shelves
from backscroll.store.database import Sql
from backscroll.store.shelves import Locked


class Unit(NamedTuple):
    start: int
    stop: int
    sent_at: int
    sender: str | None
    name: str | None
    thread: str | None
    role: str | None
    traits: int
    digest: int  # store.database.digest of the text to embed
    terms: bytes
    text: str | None = None


class Vector(NamedTuple):
    unit: int
    model: int
    digest: int
    vector: bytes | None


def write(
    sql: Sql, shelf: Locked, groups: Sequence[Sequence[Unit]], items: Sequence[int] | None = None
) -> list[range]:
    """Store each item's units and return their ids. By default an item is its first unit's id."""
    ids = shelves.advance(sql, shelf, sum(map(len, groups)))
    rows, spans, first = [], [], ids.start
    for index, group in enumerate(groups):
        item = items[index] if items else first
        rows += [(shelf.key, id, item, *unit) for id, unit in enumerate(group, first)]
        spans.append(range(first, first + len(group)))
        first += len(group)
    sql.insert("units", ("shelf", "id", "item", *Unit._fields), rows)
    sql.run("UPDATE shelves SET last_unit = revision WHERE key = :key", key=shelf.key)
    return spans


def remove(sql: Sql, shelf: Locked, spans: Sequence[range]) -> None:
    """Their vectors and their place in the backlog go with them."""
    merged: list[list[int]] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if merged and merged[-1][1] + 1 == span.start:
            merged[-1][1] = span[-1]
        else:
            merged.append([span.start, span[-1]])
    sql.many(
        "DELETE FROM units WHERE shelf = :shelf AND id BETWEEN :first AND :last",
        ({"shelf": shelf.key, "first": first, "last": last} for first, last in merged),
    )
    revisions = shelves.advance(sql, shelf, len(merged))
    rows = [(shelf.key, revision, *span) for revision, span in zip(revisions, merged, strict=True)]
    sql.insert("removals", ("shelf", "revision", "first", "last"), rows)


def carry_vectors(
    sql: Sql, shelf: Locked, old: Sequence[range], new: Sequence[range], source: int | None = None
) -> None:
    """Give new units the vectors of old ones with the same text, before those are removed."""
    rows = sql.rows(
        """SELECT digest, model, vector FROM vectors
           WHERE shelf = :shelf AND unit IN :units AND vector IS NOT NULL""",
        shelf=source or shelf.key,
        units=[id for span in old for id in span],
    )
    known: dict[int, dict[int, bytes]] = {}
    for digest, model, vector in rows:
        known.setdefault(digest, {})[model] = vector
    heirs = sql.rows(
        "SELECT id, digest FROM units WHERE shelf = :shelf AND id IN :units",
        shelf=shelf.key,
        units=[id for span in new for id in span],
    )
    carried = [
        Vector(id, model, digest, vector)
        for id, digest in heirs
        for model, vector in known.get(digest, {}).items()
    ]
    write_vectors(sql, shelf, carried)


def write_vectors(sql: Sql, shelf: Locked, vectors: Sequence[Vector]) -> None:
    if vectors:
        revision = shelves.advance(sql, shelf).start
        rows = [(shelf.key, revision, *vector) for vector in vectors]
        sql.insert("vectors", ("shelf", "revision", *Vector._fields), rows)
