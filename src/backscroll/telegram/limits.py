"""Rate limits over a sliding window."""

import time
from collections import OrderedDict, deque


class Limit:
    """At most `most` events in any `seconds`, for each key."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._times: OrderedDict[int, deque[float]] = OrderedDict()  # least recently used first

    def wait(self, key: int) -> float:
        """Seconds until one more is allowed."""
        times = self._times.get(key, deque())
        if len(times) < self._most:
            return 0
        return max(times[0] + self._seconds - time.monotonic(), 0)

    def spend(self, key: int) -> None:
        now = time.monotonic()
        self._times.setdefault(key, deque(maxlen=self._most)).append(now)
        self._times.move_to_end(key)
        while next(iter(self._times.values()))[-1] < now - self._seconds:
            self._times.popitem(last=False)

    def allows(self, key: int) -> bool:
        """Spend one, if there is one to spend."""
        if self.wait(key):
            return False
        self.spend(key)
        return True
