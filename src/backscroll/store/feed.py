"""What search reads: a shelf's changes for the cache, and the messages that filters pick."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from backscroll.store.database import Row, Sql

PAGE = 8192  # rows in memory at once while they stream past

_UNITS = "FROM units WHERE shelf = :shelf AND id > :after AND id <= :until"
_VECTORS = """SELECT unit, vector FROM vectors WHERE shelf = :shelf AND vector IS NOT NULL
              AND model = (SELECT key FROM models WHERE name = :model)"""


class Changes(NamedTuple):
    """What happened to a shelf between two revisions."""

    shelf: int
    after: int
    until: int

    def pages(self) -> Iterator["Changes"]:
        """As ranges, so that each is one index scan whatever the planner's statistics say."""
        for after in range(self.after, self.until, PAGE):
            yield Changes(self.shelf, after, min(after + PAGE, self.until))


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


def units(sql: Sql, changes: Changes) -> tuple[Iterator[UnitBatch], int]:
    """The new units a page at a time, and how many there are at most."""
    if changes.until - changes.after <= PAGE:
        pages = list(_unit_pages(sql, changes))
        return iter(pages), sum(len(page.id) for page in pages)
    count = sql.value(f"SELECT count(*) {_UNITS}", **changes._asdict())
    return _unit_pages(sql, changes), count


def _unit_pages(sql: Sql, changes: Changes) -> Iterator[UnitBatch]:
    query = f"SELECT {', '.join(UnitBatch._fields)} {_UNITS} ORDER BY id"
    for page in changes.pages():
        if rows := sql.rows(query, **page._asdict()):
            yield UnitBatch(*zip(*rows, strict=True))


def removals(sql: Sql, changes: Changes) -> list[tuple[int, int]]:
    query = """SELECT first, last FROM removals
               WHERE shelf = :shelf AND revision > :after AND revision <= :until"""
    return sql.rows(query, **changes._asdict())


def new_vectors(sql: Sql, changes: Changes, model: str) -> Iterator[VectorBatch]:
    query = f"{_VECTORS} AND revision > :after AND revision <= :until"
    for page in changes.pages():
        if rows := sql.rows(query, model=model, **page._asdict()):
            yield _batch(rows)


def all_vectors(sql: Sql, shelf: int, model: str) -> Iterator[VectorBatch]:
    last = sql.value("SELECT last_unit FROM shelves WHERE key = :shelf", shelf=shelf) or 0
    query = f"{_VECTORS} AND unit > :after AND unit <= :until"
    for page in Changes(shelf, 0, last).pages():
        if rows := sql.rows(query, model=model, **page._asdict()):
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
