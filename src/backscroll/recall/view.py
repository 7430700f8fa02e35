"""A scope's shelves as one run of rows, with the scores that all ranking starts from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from backscroll.recall.arrays import (
    Floats,
    Ints,
    Mask,
    Vectors,
    dots,
    inverse_norms,
    reuse_large_blocks,
)
from backscroll.recall.postings import Matches, counts_of, find, slots_of
from backscroll.recall.shelf import Columns, ShelfIndex, VectorRows
from backscroll.recall.stored import StoredVectors
from backscroll.store.shelves import Shelf

Items = Mapping[int, Collection[int]]  # by their shelf's key

_LARGE = 20_000  # rows
_SAMPLE = 512  # rows that say what an ordinary cosine is
_USUAL_SPREAD, _USUAL_SPREAD_ROWS = 0.1, 4  # steadies the z-scores of a very short chat


class _Part(NamedTuple):
    shelf: Shelf
    source: ShelfIndex
    hidden: int  # the shelf's rows from before `since`
    rows: slice  # where the rest lie in the view


class View:
    """Rows run shelf by shelf, in time order. Nothing before a shelf's `since` has any effect."""

    def __init__(
        self, shelves: Sequence[Shelf], indexes: Sequence[ShelfIndex], stored: StoredVectors
    ) -> None:
        self._stored = stored
        self._parts = list(_parts(shelves, indexes))
        if sum(index.size for index in indexes) > _LARGE:
            reuse_large_blocks()
        tables = [part.source.table[:, part.hidden : part.source.size] for part in self._parts]
        table = tables[0] if len(tables) == 1 else np.hstack([ShelfIndex().table, *tables])
        (
            self.unit,
            self.item,
            self.start,
            self.stop,
            self.sent_at,
            self.traits,
            self.length,
            self.sender,
            self.name,
            self.thread,
            self.role,
            self._slot,
        ) = Columns(*table)
        self.size = len(self.unit)
        self.shelves = [part.shelf for part in self._parts]
        self.shelf = np.arange(len(tables)).repeat([table.shape[1] for table in tables])
        # All shelves' slots end to end, and each one's row here: -1 if it is hidden.
        self._first_slots = np.cumsum([0, *(part.source.size for part in self._parts)])
        self._row_of_slot = np.full(self._first_slots[-1], -1)
        self._slot_of_row = self._first_slots[self.shelf] + self._slot
        self._row_of_slot[self._slot_of_row] = np.arange(self.size)
        self.over_cap = not all(part.source.holds_vectors for part in self._parts)
        self.has_vectors = self.over_cap or any(part.source.vectors for part in self._parts)
        self._sample = slice(0, self.size, self.size // _SAMPLE or 1)

    def matches(self, terms: Sequence[int]) -> Matches:
        """Where these distinct terms occur."""
        runs = [part.source.postings.runs for part in self._parts]
        entries, counts = find([run for own in runs for run in own], terms)
        term_of = np.tile(np.arange(len(terms)), len(counts)).repeat(counts.ravel())
        first_slot = self._first_slots[:-1].repeat(list(map(len, runs))).repeat(counts.sum(1))
        rows = self._row_of_slot[first_slot + slots_of(entries)]
        if not (visible := rows >= 0).all():
            entries, term_of, rows = entries[visible], term_of[visible], rows[visible]
        frequency = np.bincount(term_of, minlength=len(terms))
        return Matches(term_of, rows, counts_of(entries), frequency, self.length)

    def names_with(self, term: int) -> set[int]:
        """The codes of the speakers' names that hold this term."""
        names = {name for part in self._parts for name in part.source.names.get(term, ())}
        return {name for name in names if (self.name == name).any()}

    def of_items(self, items: Items) -> Mask:
        """The rows of these messages or documents."""
        chosen = np.zeros(self.size, bool)
        for shelf, _, _, rows in self._parts:
            if wanted := items.get(shelf.key):
                chosen[rows] = np.isin(self.item[rows], list(wanted))
        return chosen

    def cosines(self, queries: Vectors, *, exact: bool = False) -> Floats:
        """Each query's cosine to each row. NaN where a row is not embedded yet.

        Over the cap, also NaN where the store's index did not nominate a row, unless `exact`.
        """
        cosines = self._cached_cosines(queries)
        for shelf, index, _, rows in self._parts:
            if not index.holds_vectors:
                cosines[:, rows] = self._stored.cosines(
                    shelf, self.unit[rows], queries, exact=exact
                )
        cosines *= inverse_norms(queries)[:, None]
        if self.over_cap:
            self.complete(cosines, queries, np.arange(self.size)[self._sample])
        return cosines

    def _cached_cosines(self, queries: Vectors) -> Floats:
        """In one pass, since a scope may have hundreds of shelves."""
        by_slot = np.full((len(queries), len(self._row_of_slot)), np.nan, np.float32)
        indexes = [part.source for part in self._parts]
        if held := [(index.vectors, index.size) for index in indexes if index.vectors]:
            # The scale is read first, since a vector that is arriving gets it last.
            scale = np.concatenate([vectors.scale[:size] for vectors, size in held])
            found = scale * dots([vectors.values[:size] for vectors, size in held], queries)
            if len(held) == len(indexes):
                by_slot = found
            else:
                is_held = np.array([index.vectors is not None for index in indexes])
                by_slot[:, is_held.repeat(np.diff(self._first_slots))] = found
        return np.asarray(by_slot.take(self._slot_of_row, 1))

    def complete(self, cosines: Floats, queries: Vectors, rows: Ints) -> None:
        """Over the cap, fill in the cosines of rows that matter for other reasons."""
        rows = rows[np.isnan(cosines[0, rows])]
        if len(rows):
            found = self._vector_rows(rows, queries.shape[1])
            products = dots([found.values], queries) * found.scale
            cosines[:, rows] = products * inverse_norms(queries)[:, None]

    def usual(self, cosines: Floats) -> tuple[float, float]:
        """The mean and spread of one query's cosines over the scope."""
        sample = cosines[self._sample]
        sample = sample[~np.isnan(sample)]
        mean = float(sample.sum()) / max(len(sample), 1)
        squares = float(np.square(sample - mean).sum()) + _USUAL_SPREAD**2 * _USUAL_SPREAD_ROWS
        return mean, (squares / (len(sample) + _USUAL_SPREAD_ROWS)) ** 0.5

    def standardised(self, cosines: Floats) -> Floats:
        """One query's cosines as z-scores, which no model's scale affects; 0 for NaN."""
        mean, spread = self.usual(cosines)
        return np.where(np.isnan(cosines), 0, (cosines - mean) / spread)

    def vectors(self, rows: Ints, dimensions: int) -> Floats:
        """These rows' vectors at unit length; zeros where there is none yet."""
        found = self._vector_rows(rows, dimensions)
        return found.values.astype(np.float32) * np.fmax(found.scale, 0)[:, None]

    def _vector_rows(self, rows: Ints, dimensions: int) -> VectorRows:
        found = VectorRows.blank(len(rows), dimensions)
        owners = self.shelf[rows]
        for owner in set(owners.tolist()):
            shelf, index, _, _ = self._parts[owner]
            at = np.flatnonzero(owners == owner)
            if not index.holds_vectors:
                stored = self._stored.rows(shelf, self.unit[rows[at]], dimensions)
                found.scale[at], found.values[at] = stored.scale, stored.values
            elif held := index.vectors:
                slots = self._slot[rows[at]]
                found.scale[at], found.values[at] = held.scale[slots], held.values[slots]
        return found


def _parts(shelves: Sequence[Shelf], indexes: Sequence[ShelfIndex]) -> Iterator[_Part]:
    start = 0
    for shelf, index in zip(shelves, indexes, strict=True):
        hidden = index.rows_before(shelf.since)
        if stop := index.size - hidden:
            yield _Part(shelf, index, hidden, slice(start, start + stop))
            start += stop
