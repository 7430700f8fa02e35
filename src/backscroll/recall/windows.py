"""Keyword scores of the texts that a candidate is part of: its windows and its episode."""

import numpy as np

from backscroll.recall.arrays import Floats, Ints, of_best
from backscroll.recall.candidates import OFFSETS, REACH, Candidates
from backscroll.recall.postings import saturated

MOST_TERMS = 64  # of a long query, the most telling

WINDOWS = {
    "keywords.message": OFFSETS == 0,
    "keywords.with_previous": (OFFSETS == 0) | (OFFSETS == -1),
    "nearby.before": (OFFSETS < 0) & (OFFSETS >= -4),
    "nearby.after": (OFFSETS > 0) & (OFFSETS <= 4),
    "nearby.close": abs(OFFSETS) <= 2,
    "nearby.wide": abs(OFFSETS) <= REACH,
}
MESSAGE, WITH_PREVIOUS, BEFORE = range(3)
_SUMS = np.array(list(WINDOWS.values()), np.float32)
_SIZES = _SUMS.sum(1, keepdims=True)


class Windows:
    """`scores` and `coverage` have a row for each of the WINDOWS, and a column a candidate."""

    def __init__(self, candidates: Candidates) -> None:
        self._timeline = timeline = candidates.timeline
        matches, worth = candidates.evidence.matches, candidates.evidence.worth
        found = np.flatnonzero(matches.frequency)
        terms = found[np.argsort(-worth[found], kind="stable")[:MOST_TERMS]]
        self._worth = worth[terms].astype(np.float32)
        columns = np.zeros(len(worth), np.intp)
        columns[terms] = np.arange(1, len(terms) + 1)
        self._occurrences = timeline.message_of[matches.row], columns[matches.term], matches.count

        counts = self._window_counts(candidates)
        lengths = _SUMS @ (timeline.length[candidates.around] * candidates.together)
        typical = _SIZES * max(timeline.length.sum() / timeline.size, 1)
        relative = (lengths / typical).astype(np.float32)
        self.scores = of_best(saturated(counts, relative[..., None]) @ self._worth)
        held, shares = np.minimum(counts, 1), self._worth / max(float(worth.sum()), 1e-9)
        self.coverage: Floats = held @ shares  # the share of the query's worth that it holds
        self.opens_topic: Floats = (held[MESSAGE] * (1 - held[BEFORE])) @ shares
        self.episode = self._episode_scores(timeline.episode[candidates.messages])

    def _window_counts(self, candidates: Candidates) -> Floats:
        """By window, candidate and term."""
        places = _places(candidates.around.ravel(), self._timeline.size)
        counts = self._counts(places[self._occurrences[0]], candidates.around.size)
        nearby = counts.take(places[candidates.around] * candidates.together, axis=0)
        sums: Floats = _SUMS @ nearby.reshape(len(OFFSETS), -1)
        return sums.reshape(len(WINDOWS), len(candidates.messages), len(self._worth))

    def _episode_scores(self, episodes: Ints) -> Floats:
        timeline = self._timeline
        places = _places(episodes, len(timeline.episode_size))
        counts = self._counts(places[timeline.episode[self._occurrences[0]]], len(episodes))
        lengths = np.add.reduceat(timeline.length, timeline.episode_start)
        relative = lengths[episodes, None] / max(lengths.sum() / len(lengths), 1)
        return of_best(saturated(counts[places[episodes]], relative) @ self._worth)

    def _counts(self, place_of_occurrence: Ints, places: int) -> Floats:
        """How often each place holds each term. Place 0 stays empty, and column 0 is dropped."""
        _, columns, counts = self._occurrences
        width = len(self._worth) + 1
        table = np.bincount(place_of_occurrence * width + columns, counts, (places + 1) * width)
        table[:width] = 0
        return table.reshape(-1, width)[:, 1:].astype(np.float32)


def _places(wanted: Ints, size: int) -> Ints:
    """A number from 1 for each wanted index, else 0: tables then need not span the whole scope."""
    places = np.zeros(size, np.intp)
    places[wanted] = np.arange(1, len(wanted) + 1)
    return places
