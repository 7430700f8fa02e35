"""Short, busy jobs in many threads, one at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic


class Turnstile:
    """Searches that run together spend more on passing the GIL than on their work.

    So each waits for the one before it, but no longer than until that has had `patience` seconds.
    """

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._changed = threading.Condition()
        self._taken_until = 0.0
        self._queued_at = -inf

    def calm_for(self) -> float:
        """Seconds since a job last had to queue."""
        return monotonic() - self._queued_at

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            while (left := self._taken_until - monotonic()) > 0:
                self._queued_at = monotonic()
                self._changed.wait(left)
            own = self._taken_until = monotonic() + self._patience
        try:
            yield
        finally:
            with self._changed:
                if self._taken_until == own:
                    self._taken_until = 0
                    self._changed.notify()
