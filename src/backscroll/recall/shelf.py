"""One shelf's units as time-ordered arrays, and how they take in changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from backscroll.recall.arrays import Floats, Ints, Vectors, code, codes, inverse_norms, locate
from backscroll.recall.postings import Postings
from backscroll.store.feed import UnitBatch, VectorBatch
from backscroll.text.terms import term_ids

_OVERHEAD_BYTES = 2_000  # the Python objects around a shelf's arrays
_NAME_BYTES = 300


class Columns(NamedTuple):
    """What is known of each unit. Labels are held as their `code`."""

    unit: Ints
    item: Ints
    start: Ints
    stop: Ints
    sent_at: Ints
    traits: Ints
    length: Ints  # in terms
    sender: Ints
    name: Ints
    thread: Ints
    role: Ints
    slot: Ints  # of its vector and postings, which stay put when an older unit arrives


_SENT_AT = Columns._fields.index("sent_at")


@dataclass(frozen=True, slots=True)
class VectorRows:
    """Vectors side by side. `scale` makes each unit length, and is NaN until it is embedded."""

    values: Vectors
    scale: Floats

    @classmethod
    def blank(cls, rows: int, dimensions: int) -> "VectorRows":
        return cls(np.zeros((rows, dimensions), np.int8), np.full(rows, np.nan, np.float32))

    def taken(self, rows: Ints | slice, capacity: int) -> "VectorRows":
        scale = self.scale[rows]
        moved = self.blank(capacity, self.values.shape[1])
        moved.values[: len(scale)], moved.scale[: len(scale)] = self.values[rows], scale
        return moved


@dataclass(frozen=True, slots=True)
class ShelfIndex:
    """A shelf as of one revision.

    Later revisions share its buffers, but write only past its `size` or into its blank
    vectors, so a search can go on using it without a lock.
    """

    revision: int = 0
    size: int = 0
    table: Ints = field(default_factory=lambda: np.empty((len(Columns._fields), 0), np.int64))
    postings: Postings = field(default_factory=Postings)
    names: Mapping[int, frozenset[int]] = field(default_factory=dict)  # term -> speakers' names
    holds_vectors: bool = False  # if not, they are read from the store when needed
    vectors: VectorRows | None = None

    @property
    def columns(self) -> Columns:
        return Columns(*self.table[:, : self.size])

    @property
    def capacity(self) -> int:
        return int(self.table.shape[1])

    @property
    def nbytes(self) -> int:
        vectors = self.vectors.values.nbytes + self.vectors.scale.nbytes if self.vectors else 0
        objects = _OVERHEAD_BYTES + _NAME_BYTES * len(self.names)
        return self.table.nbytes + self.postings.nbytes + vectors + objects

    def rows_before(self, moment: int) -> int:
        return int(self.table[_SENT_AT, : self.size].searchsorted(moment))

    def with_units(self, batches: Iterable[UnitBatch], count: int) -> "ShelfIndex":
        """With new units, of which there are at most `count`."""
        index = self if self.size + count <= self.capacity else self._enlarged(self.size + count)
        for batch in batches:
            index = index._appended(batch)
        return index._in_time_order(unsorted_from=self.size)

    def without(self, ranges: Sequence[tuple[int, int]]) -> "ShelfIndex":
        """Rid of the units whose ids lie in these inclusive ranges, and of all trace of them."""
        old, (firsts, lasts) = self.columns, np.sort(ranges, axis=0).T
        kept = firsts.searchsorted(old.unit, "right") == lasts.searchsorted(old.unit, "left")
        if kept.all():
            return self
        slots = old.slot[kept]
        new_slots = np.full(self.size, -1)
        new_slots[slots] = np.arange(len(slots))
        speaking = frozenset(np.unique(old.name[kept]).tolist())
        index = replace(
            self._with_rows(np.flatnonzero(kept), _with_room(len(slots))),
            postings=self.postings.renumbered(new_slots),
            names={term: left for term, names in self.names.items() if (left := names & speaking)},
            vectors=self.vectors and self.vectors.taken(slots, _with_room(len(slots))),
        )
        index.columns.slot[:] = np.arange(index.size)
        return index

    def with_vectors(self, batch: VectorBatch) -> "ShelfIndex":
        vectors = self.vectors or VectorRows.blank(self.capacity, batch.values.shape[1])
        rows = locate(self.columns.unit, batch.units)
        values, slots = batch.values[rows >= 0], self.columns.slot[rows[rows >= 0]]
        if len(slots):
            vectors.values[slots] = values
            vectors.scale[slots] = inverse_norms(values)  # last: it marks the vector as ready
        return replace(self, vectors=vectors)

    def _appended(self, units: UnitBatch) -> "ShelfIndex":
        lengths = np.fromiter(map(len, units.terms), np.int64) // 4
        terms = np.frombuffer(b"".join(units.terms), np.uint32)
        names = [name or sender for name, sender in zip(units.name, units.sender, strict=True)]
        slots = np.arange(self.size, self.size + len(lengths))
        numbers = (units.id, units.item, units.start, units.stop, units.sent_at, units.traits)
        labels = map(codes, (units.sender, names, units.thread, units.role))
        columns = (*numbers, lengths, *labels, slots)
        for column, values in zip(self.table, columns, strict=True):
            column[self.size : self.size + len(slots)] = values
        postings = self.postings.extended(terms, lengths, self.size)
        size = self.size + len(slots)
        return replace(self, size=size, postings=postings, names=self._named(names))

    def _named(self, names: Sequence[str | None]) -> Mapping[int, frozenset[int]]:
        added: dict[int, set[int]] = {}
        for name in filter(None, set(names)):
            for term in term_ids(name):
                added.setdefault(term, set(self.names.get(term, ()))).add(code(name))
        return {**self.names, **{term: frozenset(named) for term, named in added.items()}}

    def _in_time_order(self, unsorted_from: int) -> "ShelfIndex":
        recent = Columns(*self.table[:, max(unsorted_from - 1, 0) : self.size])
        pause, step = np.diff(recent.sent_at), np.diff(recent.item)
        if ((pause > 0) | (pause == 0) & (step >= 0)).all():
            return self
        # The sort is stable, and an item's pieces arrive in order.
        rows = np.lexsort((self.columns.item, self.columns.sent_at))
        return self._with_rows(rows, self.capacity)

    def _enlarged(self, size: int) -> "ShelfIndex":
        vectors = self.vectors and self.vectors.taken(slice(self.size), _with_room(size))
        return replace(self._with_rows(np.arange(self.size), _with_room(size)), vectors=vectors)

    def _with_rows(self, rows: Ints, capacity: int) -> "ShelfIndex":
        table = np.empty((len(self.table), capacity), np.int64)
        for old, new in zip(self.table, table, strict=True):
            old.take(rows, out=new[: len(rows)], mode="clip")  # other modes copy twice
        return replace(self, size=len(rows), table=table)


def _with_room(size: int) -> int:
    return size + size // 16 + 8
