"""A view's units as messages in reading order: thread by thread, cut into episodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from backscroll.recall.arrays import Floats, Ints, changes, spans
from backscroll.recall.view import View

HOUR = 3_600_000_000  # times are microseconds
EPISODE_PAUSE = 3 * HOUR
AFTERMATH = 7 * 24 * HOUR  # how long people go on telling of what happened


class Timeline:
    """Its arrays have one entry a message, but for `message_of`, which has one a row."""

    def __init__(self, view: View) -> None:
        self.view = view
        opens = changes(view.item) | changes(view.shelf)
        self.first = np.flatnonzero(opens)  # the row of its first piece
        self.size = len(self.first)
        self.pieces = np.diff(self.first, append=view.size)
        self.message_of = np.arange(self.size).repeat(self.pieces)
        self._later_pieces = np.flatnonzero(~opens)
        if view.thread.any():
            self._gather_threads()
        self.sent_at = view.sent_at[self.first]
        self.traits = self._combined(np.bitwise_or, view.traits)
        self.length = self._combined(np.add, view.length)
        new_strand = changes(view.shelf[self.first]) | changes(view.thread[self.first])
        self.strand = new_strand.cumsum()  # a thread, or all that is in no thread
        new_strand[1:] |= self.sent_at[1:] - self.sent_at[:-1] > EPISODE_PAUSE
        self.episode_start = np.flatnonzero(new_strand)
        self.episode_size = np.diff(self.episode_start, append=self.size)
        self.episode = np.arange(len(self.episode_start)).repeat(self.episode_size)

    def best(self, scores: Floats) -> Floats:
        """For each message, the score of its best piece; NaN only if all are."""
        return self._combined(np.fmax, scores)

    def rows(self, messages: Ints) -> Ints:
        """The rows of all their pieces."""
        return spans(self.first[messages], self.pieces[messages])

    def around(self, messages: Ints, reach: int) -> Ints:
        """One row for each offset from -reach to reach. Past either end, the end repeats."""
        return (np.arange(-reach, reach + 1)[:, None] + messages).clip(0, self.size - 1)

    def _combined(self, combine: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        combined, later = values[self.first], self._later_pieces
        if len(later):
            combine.at(combined, self.message_of[later], values[later])
        return combined

    def _gather_threads(self) -> None:
        order = np.lexsort((self.view.thread[self.first], self.view.shelf[self.first]))
        places = np.empty_like(order)
        places[order] = np.arange(self.size)
        self.first, self.pieces = self.first[order], self.pieces[order]
        self.message_of = places[self.message_of]
