"""Which units hold which terms, and BM25 over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from backscroll.errors import TooLargeError
from backscroll.recall.arrays import Floats, Ints, Mask, changes, spans

# One 64-bit entry a posting, so that a plain sort builds the index: term, slot, count.
Entries = NDArray[np.uint64]
_TERM_SHIFT, _SLOT_SHIFT = np.uint64(32), np.uint64(8)
_SLOT_MASK, _COUNT_MASK = np.uint64(0xFF_FFFF), np.uint64(0xFF)
_SHORT_RUN, _LONG_RUN = 16_384, 2_000_000  # shorter runs are always merged, longer ones never

_UNSEEN_ROWS = 20  # or every word of a three-message chat would look common

SATURATION = 1.2  # BM25's k1
LENGTH_PENALTY = 0.75  # BM25's b


@dataclass(frozen=True, slots=True)
class Postings:
    """Runs of entries, each sorted by term. Later runs are shorter, so that an add stays cheap."""

    runs: tuple[Entries, ...] = ()

    @property
    def nbytes(self) -> int:
        return sum(run.nbytes for run in self.runs)

    def extended(self, terms: NDArray[np.uint32], lengths: Ints, first_slot: int) -> "Postings":
        """With new slots, whose terms are given end to end."""
        runs, last = list(self.runs), _entries(terms, lengths, first_slot)
        while runs and len(runs[-1]) < min(max(4 * len(last), _SHORT_RUN), _LONG_RUN):
            last = np.concatenate([runs.pop(), last])
            last.sort()
        return Postings((*runs, last))

    def renumbered(self, new_slots: Ints) -> "Postings":
        """With each slot moved to `new_slots[slot]`, or dropped where that is -1."""
        return Postings(tuple(_renumbered(run, new_slots) for run in self.runs))


def find(runs: Sequence[Entries], terms: Sequence[int]) -> tuple[Entries, Ints]:
    """These terms' entries, run by run, and how many there are for each run and term."""
    lowest = np.array(terms, np.uint64).reshape(-1, 1) << _TERM_SHIFT
    bounds = lowest | np.array([0, 0xFFFF_FFFF], np.uint64)
    starts, stops = np.array([run.searchsorted(bounds) for run in runs]).transpose(2, 0, 1)
    counts = stops - starts
    places = spans(starts.ravel(), counts.ravel())
    cuts = pairwise([0, *counts.sum(1).cumsum().tolist()])
    found = [run.take(places[a:b]) for run, (a, b) in zip(runs, cuts, strict=True)]
    return np.concatenate(found), counts


def slots_of(entries: Entries) -> Ints:
    return (entries >> _SLOT_SHIFT & _SLOT_MASK).view(np.int64)


def counts_of(entries: Entries) -> Floats:
    return (entries & _COUNT_MASK).astype(np.float32)


def _entries(terms: NDArray[np.uint32], lengths: Ints, first_slot: int) -> Entries:
    if first_slot + len(lengths) > _SLOT_MASK:
        raise TooLargeError("A conversation or collection has over 16 million pieces: split it.")
    slots = np.arange(first_slot, first_slot + len(lengths), dtype=np.uint64) << _SLOT_SHIFT
    keys = np.left_shift(terms, _TERM_SHIFT, dtype=np.uint64)
    keys |= slots.repeat(lengths)
    keys.sort()
    starts = np.flatnonzero(changes(keys))
    counts = np.diff(starts, append=len(keys)).clip(max=int(_COUNT_MASK))
    entries: Entries = keys[starts]
    entries |= counts.view(np.uint64)
    return entries


def _renumbered(run: Entries, new_slots: Ints) -> Entries:
    slots = new_slots[slots_of(run)]
    moved: Entries = run & ~(_SLOT_MASK << _SLOT_SHIFT) | slots.astype(np.uint64) << _SLOT_SHIFT
    return moved[slots >= 0]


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
        return np.log((len(self.lengths) + _UNSEEN_ROWS) / (self.frequency + 0.5))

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
