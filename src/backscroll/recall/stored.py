"""Vectors that do not fit the cache, read from the store as a search needs them."""

from collections.abc import Iterator

import numpy as np

from backscroll.recall.arrays import Floats, Ints, Vectors, dots, inverse_norms, locate
from backscroll.recall.shelf import VectorRows
from backscroll.store import Database, feed, models
from backscroll.store.shelves import Shelf

NOMINEES = 400
SCAN_LIMIT = 5_000  # up to this many vectors, reading them all costs about what an index does


class StoredVectors:
    def __init__(self, db: Database, model: str) -> None:
        self._db = db
        self._model = model
        self._dimensions = 0

    def bytes_each(self, shelf: Shelf) -> int:
        """What one vector takes in the cache; 0 while none has been seen."""
        if not self._dimensions:
            with self._db.read() as sql:
                self._dimensions = feed.dimensions(sql, shelf.key, self._model)
        return self._dimensions and self._dimensions + 4

    def cosines(self, shelf: Shelf, units: Ints, queries: Vectors, *, exact: bool) -> Floats:
        """Products of `queries` with unit-length vectors: all of them, or the index's nominees."""
        cosines = np.full((len(queries), len(units)), np.nan, np.float32)
        by_id = np.argsort(units, kind="stable")
        ids = units[by_id]
        nominees = None if exact or len(units) <= SCAN_LIMIT else self._nominees(shelf, queries)
        for batch in self._batches(shelf, nominees):
            at = ids.searchsorted(batch.units).clip(max=len(ids) - 1)
            visible = ids[at] == batch.units
            products = dots([batch.values], queries) * inverse_norms(batch.values)
            cosines[:, by_id[at[visible]]] = products[:, visible]
        return cosines

    def rows(self, shelf: Shelf, units: Ints, dimensions: int) -> VectorRows:
        distinct, places = np.unique(units, return_inverse=True)
        found = VectorRows.blank(len(distinct), dimensions)
        for batch in self._batches(shelf, distinct.tolist()):
            at = locate(distinct, batch.units)
            found.values[at], found.scale[at] = batch.values, inverse_norms(batch.values)
        return found.taken(places, len(places))

    def _nominees(self, shelf: Shelf, queries: Vectors) -> list[int] | None:
        """None if the store has no index to ask."""
        with self._db.read() as sql:
            model = models.find(sql, self._model)
        if model is None:
            return []
        nominees: set[int] = set()
        for query in queries:
            nearest = self._db.nearest(shelf.key, model, query.tobytes(), NOMINEES)
            if nearest is None:
                return None
            nominees.update(nearest)
        return sorted(nominees)

    def _batches(self, shelf: Shelf, units: list[int] | None) -> Iterator[feed.VectorBatch]:
        with self._db.read() as sql:
            if units is None:
                yield from feed.all_vectors(sql, shelf.key, self._model)
            else:
                yield from feed.vectors_of(sql, shelf.key, self._model, units)
