"""What search reads: a shelf's changes for the cache, and the messages that filters pick."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from backscroll.store.database import Row, Sql

PAGE = 4096  # vectors in memory at once while they stream past

_VECTORS = """SELECT unit, vector FROM vectors WHERE shelf = :shelf AND vector IS NOT NULL
              AND model = (SELECT key FROM models WHERE name = :model)"""


class Changes(NamedTuple):
    """What happened to a shelf between two revisions."""

    shelf: int
    after: int
    until: int


class UnitBatch(NamedTuple):
    """Units, column by column."""

    id: Sequence[int]
    item: Sequence[int]
    start: Sequence[int]
    stop: Sequence[int]
    sent_at: Sequence[int]
    traits: Sequence[int]
    sender: Sequence[str | None]
    name: Sequence[str | None]
    thread: Sequence[str | None]
    role: Sequence[str | None]
    terms: Sequence[bytes]


class VectorBatch(NamedTuple):
    units: NDArray[np.int64]
    values: NDArray[np.int8]


def units(sql: Sql, changes: Changes) -> UnitBatch | None:
    query = f"""SELECT {", ".join(UnitBatch._fields)} FROM units
                WHERE shelf = :shelf AND id > :after AND id <= :until ORDER BY id"""
    rows = sql.rows(query, **changes._asdict())
    return UnitBatch(*zip(*rows, strict=True)) if rows else None


def removals(sql: Sql, changes: Changes) -> list[tuple[int, int]]:
    query = """SELECT first, last FROM removals
               WHERE shelf = :shelf AND revision > :after AND revision <= :until"""
    return sql.rows(query, **changes._asdict())


def new_vectors(sql: Sql, changes: Changes, model: str) -> Iterator[VectorBatch]:
    query = f"{_VECTORS} AND revision > :after AND revision <= :until"
    if rows := sql.rows(query, model=model, **changes._asdict()):
        yield _batch(rows)


def all_vectors(sql: Sql, shelf: int, model: str) -> Iterator[VectorBatch]:
    # Pages are ranges of units, so that each is one index scan whatever the planner's statistics.
    last = sql.value("SELECT last_unit FROM shelves WHERE key = :shelf", shelf=shelf) or 0
    query = f"{_VECTORS} AND unit > :after AND unit <= :after + {PAGE}"
    for after in range(0, last, PAGE):
        if rows := sql.rows(query, shelf=shelf, model=model, after=after):
            yield _batch(rows)


def vectors_of(sql: Sql, shelf: int, model: str, ids: Sequence[int]) -> Iterator[VectorBatch]:
    if rows := sql.rows(f"{_VECTORS} AND unit IN :ids", shelf=shelf, model=model, ids=ids):
        yield _batch(rows)


def dimensions(sql: Sql, shelf: int, model: str) -> int:
    """0 while the shelf has no vectors of this model."""
    row = sql.row(f"{_VECTORS} LIMIT 1", shelf=shelf, model=model)
    return len(row[1]) if row else 0


def seqs_of(sql: Sql, shelf: int, ids: Collection[str]) -> list[int]:
    query = "SELECT seq FROM messages WHERE shelf = :shelf AND id IN :ids"
    return sql.column(query, shelf=shelf, ids=list(ids))


def metadata(sql: Sql, shelf: int, *, holding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The seq and metadata of messages, among them all whose JSON holds this text."""
    query = """SELECT seq, extra FROM messages
               WHERE shelf = :shelf AND replace(extra, :text, '') <> extra"""
    for seq, extra in sql.rows(query, shelf=shelf, text=holding):
        yield seq, json.loads(extra).get("metadata", {})


def _batch(rows: list[Row]) -> VectorBatch:
    ids, vectors = zip(*rows, strict=True)
    values = np.frombuffer(b"".join(vectors), np.int8).reshape(len(ids), -1)
    return VectorBatch(np.array(ids), values)
