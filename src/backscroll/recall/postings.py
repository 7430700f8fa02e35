"""Which rows hold which terms, and BM25 over them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from backscroll.recall.arrays import Floats, Ints, Mask, changes

# One 64-bit entry a posting, so that a plain sort builds the index: term, row, count.
Entries = NDArray[np.uint64]
_TERM_SHIFT, _ROW_SHIFT = np.uint64(32), np.uint64(8)
_ROW_MASK, _COUNT_MASK = np.uint64(0xFF_FFFF), np.uint64(0xFF)
_TAIL_LIMIT = 16_384

SATURATION = 1.2  # BM25's k1
LENGTH_PENALTY = 0.75  # BM25's b


def _no_entries() -> Entries:
    return np.empty(0, np.uint64)


@dataclass(frozen=True, slots=True)
class Postings:
    """Entries sorted by term. New rows go to a short tail, so that an add stays cheap."""

    base: Entries = field(default_factory=_no_entries)
    tail: Entries = field(default_factory=_no_entries)

    @property
    def nbytes(self) -> int:
        return self.base.nbytes + self.tail.nbytes

    def extended(self, terms: NDArray[np.uint32], lengths: Ints, first_row: int) -> "Postings":
        """With new rows, whose terms are given end to end."""
        added = _entries(terms, lengths, first_row)
        if not len(self.base):
            return Postings(added)
        tail = _merged(self.tail, added)
        if len(tail) > _TAIL_LIMIT:
            return Postings(_merged(self.base, tail))
        return Postings(self.base, tail)

    def renumbered(self, new_rows: Ints) -> "Postings":
        """With each row moved to `new_rows[row]`, or dropped where that is -1."""
        entries = _merged(self.base, self.tail)
        rows = new_rows[rows_of(entries)]
        moved = entries & ~(_ROW_MASK << _ROW_SHIFT) | rows.astype(np.uint64) << _ROW_SHIFT
        return Postings(moved[rows >= 0])

    def find(self, bounds: Entries) -> Iterator[tuple[int, Entries]]:
        """The index and entries of each term in `term_bounds` that some row holds."""
        for run in (self.base, self.tail) if len(self.tail) else (self.base,):
            for term, (start, stop) in enumerate(run.searchsorted(bounds).tolist()):
                if start < stop:
                    yield term, run[start:stop]


def term_bounds(terms: Sequence[int]) -> Entries:
    lowest = np.array(terms, np.uint64).reshape(-1, 1) << _TERM_SHIFT
    return lowest | np.array([0, 0xFFFF_FFFF], np.uint64)


def rows_of(entries: Entries) -> Ints:
    return (entries >> _ROW_SHIFT & _ROW_MASK).view(np.int64)


def counts_of(entries: Entries) -> Floats:
    return (entries & _COUNT_MASK).astype(np.float32)


def _entries(terms: NDArray[np.uint32], lengths: Ints, first_row: int) -> Entries:
    rows = np.arange(first_row, first_row + len(lengths), dtype=np.uint64) << _ROW_SHIFT
    keys = np.left_shift(terms, _TERM_SHIFT, dtype=np.uint64)
    keys |= rows.repeat(lengths)
    keys.sort()
    starts = np.flatnonzero(changes(keys))
    counts = np.diff(starts, append=len(keys)).clip(max=int(_COUNT_MASK))
    return keys[starts] | counts.view(np.uint64)


def _merged(run: Entries, added: Entries) -> Entries:
    return np.insert(run, run.searchsorted(added), added) if len(added) else run


@dataclass(frozen=True, slots=True)
class Matches:
    """Where a query's terms occur in a scope: `term[i]` is `count[i]` times in `row[i]`."""

    term: Ints
    row: Ints
    count: Floats
    frequency: Ints  # for each term, the rows that hold it
    lengths: Ints  # for each row, its number of terms

    @property
    def idf(self) -> Floats:
        return np.log((len(self.lengths) + 1) / (self.frequency + 0.5))

    def bm25(self, weights: Floats | None = None) -> Floats:
        """Each row's score, with an optional weight for each term."""
        worth = self.idf if weights is None else self.idf * weights
        typical = max(self.lengths.sum(), 1) / max(len(self.lengths), 1)
        parts = saturated(self.count, self.lengths[self.row] / typical) * worth[self.term]
        return np.bincount(self.row, parts, len(self.lengths)).astype(np.float32)

    def without(self, rows: Mask) -> "Matches":
        kept = ~rows[self.row]
        frequency = np.bincount(self.term[kept], minlength=len(self.frequency))
        return Matches(self.term[kept], self.row[kept], self.count[kept], frequency, self.lengths)


def saturated(counts: Floats, relative_length: Floats | float) -> Floats:
    """BM25's worth of a term's count: 1 for once in a text of typical length."""
    damping = SATURATION * (1 - LENGTH_PENALTY) + SATURATION * LENGTH_PENALTY * relative_length
    return counts * (SATURATION + 1) / (counts + damping)
