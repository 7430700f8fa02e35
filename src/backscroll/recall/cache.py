"""The shelves that this process holds in memory: capped in bytes, kept current by revision."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from backscroll.recall.shelf import ShelfIndex
from backscroll.recall.stored import StoredVectors
from backscroll.recall.view import View
from backscroll.store import Database, feed
from backscroll.store.shelves import Shelf

# Lazy indexing: embeds the shelves, and returns them at their new revisions.
Prepare = Callable[[Sequence[Shelf]], Sequence[Shelf]]

_LOCKS = 61  # shelves share locks, so that a slow load holds up few others


class Cache:
    def __init__(
        self, db: Database, model: str, *, max_bytes: int, prepare: Prepare | None = None
    ) -> None:
        self._prepare = prepare
        self._db = db
        self._model = model
        self._stored = StoredVectors(db, model)
        self._indexes: OrderedDict[int, ShelfIndex] = OrderedDict()  # least recently used first
        self._lock = threading.Lock()
        self._shelf_locks = [threading.Lock() for _ in range(_LOCKS)]
        self.max_bytes = max_bytes
        self.nbytes = 0

    def view(self, shelves: Sequence[Shelf]) -> View:
        """These shelves as one, no older than their revisions."""
        shelves = self._prepare(shelves) if self._prepare else shelves
        indexes = [self._current(shelf) for shelf in shelves]
        room = self.max_bytes - sum(index.nbytes for index in indexes)
        # Small shelves get the room first: the store's own index pays off on large ones.
        waiting = [at for at, index in enumerate(indexes) if not index.holds_vectors]
        for at in sorted(waiting, key=lambda at: indexes[at].size):
            needed = indexes[at].capacity * self._stored.bytes_each(shelves[at])
            if needed <= room:
                indexes[at] = self._with_vectors(shelves[at])
                room -= needed
        return View(shelves, indexes, self._stored)

    def drop(self, keys: Iterable[int]) -> None:
        """Forget these shelves now, rather than at their next search."""
        for key in keys:
            with self._shelf_locks[key % _LOCKS], self._lock:
                self._remove(key)

    def _current(self, shelf: Shelf) -> ShelfIndex:
        index = self._get(shelf.key)
        if index is not None and index.revision >= shelf.revision:
            return index
        with self._shelf_locks[shelf.key % _LOCKS]:
            return self._put(shelf.key, self._refreshed(shelf))

    def _with_vectors(self, shelf: Shelf) -> ShelfIndex:
        with self._shelf_locks[shelf.key % _LOCKS]:
            index = self._refreshed(shelf)
            if not index.holds_vectors:
                index = replace(index, holds_vectors=True)
                with self._db.read() as sql:
                    for batch in feed.all_vectors(sql, shelf.key, self._model):
                        index = index.with_vectors(batch)
            return self._put(shelf.key, index)

    def _refreshed(self, shelf: Shelf) -> ShelfIndex:
        index = self._get(shelf.key) or ShelfIndex()
        if index.revision >= shelf.revision:
            return index
        changes = feed.Changes(shelf.key, after=index.revision, until=shelf.revision)
        with self._db.read() as sql:
            if index.size and (ranges := feed.removals(sql, changes)):
                index = index.without(ranges)
            index = index.with_units(*feed.units(sql, changes))
            if index.holds_vectors:
                for batch in feed.new_vectors(sql, changes, self._model):
                    index = index.with_vectors(batch)
        return replace(index, revision=shelf.revision)

    def _get(self, key: int) -> ShelfIndex | None:
        with self._lock:
            if key in self._indexes:
                self._indexes.move_to_end(key)
            return self._indexes.get(key)

    def _put(self, key: int, index: ShelfIndex) -> ShelfIndex:
        """Keep as much of the index as fits, at the cost of those unused for longest."""
        kept = index
        if kept.nbytes > self.max_bytes:
            kept = replace(kept, holds_vectors=False, vectors=None)
        with self._lock:
            self._remove(key)
            if kept.nbytes <= self.max_bytes:
                self._indexes[key] = kept
                self.nbytes += kept.nbytes
            while self.nbytes > self.max_bytes:
                self._remove(next(iter(self._indexes)))
        return index

    def _remove(self, key: int) -> None:
        if index := self._indexes.pop(key, None):
            self.nbytes -= index.nbytes
