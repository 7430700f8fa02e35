"""The background thread that embeds behind the writes and does the store's chores."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Sequence

from backscroll.errors import BackscrollError
from backscroll.indexing.indexer import Indexer, IndexReport
from backscroll.settings import Settings
from backscroll.store.counters import Counters

logger = logging.getLogger(__name__)

SETTLE_SECONDS = 0.05  # lets a run of writes become one batch
CHORE_SECONDS = 60
LONGEST_PAUSE_SECONDS = 30
STOP_SECONDS = 5
POLITE_BATCH = 16
QUEUE_GONE_SECONDS, LONGEST_YIELD_SECONDS = 0.02, 0.5


class Worker:
    def __init__(
        self,
        indexer: Indexer,
        counters: Counters,
        settings: Settings,
        chores: Sequence[Callable[[], object]],
        calm_for: Callable[[], float],  # seconds since a search had to queue
    ) -> None:
        self._indexer, self._counters, self._settings = indexer, counters, settings
        self._chores, self._calm_for = chores, calm_for
        self._thread = threading.Thread(target=self._run, name="backscroll-worker", daemon=True)
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        self._written: set[int] = set()
        self._arrivals = 0
        self._next_look = self._next_chores = 0.0

    def start(self) -> None:
        self._thread.start()
        atexit.register(self.stop)  # a model that is still running can crash Python's exit

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._stopping.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(STOP_SECONDS)

    def notice(self, shelf: int, count: int) -> None:
        """This process wrote to a shelf. Other processes' writes are found once an interval."""
        with self._lock:
            self._written.add(shelf)
            self._arrivals += count
            if self._arrivals >= self._settings.worker_threshold:
                self._woken.set()

    def _run(self) -> None:
        failures = 0
        while not self._stopping.wait(SETTLE_SECONDS):
            if self._attempt(self._cycle):
                failures = 0
                self._woken.wait(self._settings.worker_interval)
            else:
                failures += 1
                self._stopping.wait(min(0.25 * 2 ** min(failures, 10), LONGEST_PAUSE_SECONDS))

    def _cycle(self) -> None:
        report, started = IndexReport(), time.perf_counter()
        self._look()
        while not self._stopping.is_set() and self._indexer.step(report, self._batch_size()):
            self._give_way()
            self._look()  # new messages go ahead of an old backlog
        if report.done:
            self._counters.add({"worker.cycles": 1, "worker.units": report.done})
            seconds = round(time.perf_counter() - started, 3)
            logger.info("worker_cycle", extra={"units": report.done, "seconds": seconds})

    def _batch_size(self) -> int:
        """A batch ends with work that holds the GIL, and so holds up searches."""
        size = self._settings.worker_batch_size
        return min(size, POLITE_BATCH) if self._calm_for() < 1 else size

    def _give_way(self) -> None:
        """To a queue of searches, though not for so long that the backlog starves."""
        until = time.monotonic() + LONGEST_YIELD_SECONDS
        while self._calm_for() < QUEUE_GONE_SECONDS and time.monotonic() < until:
            time.sleep(QUEUE_GONE_SECONDS)

    def _look(self) -> None:
        if self._stopping.is_set():
            return
        with self._lock:
            written, self._written, self._arrivals = self._written, set(), 0
            self._woken.clear()
        now = time.monotonic()
        if now >= self._next_chores:
            self._next_chores = now + CHORE_SECONDS
            for chore in self._chores:
                self._attempt(chore)
        if now >= self._next_look:
            self._indexer.enqueue()
            self._next_look = now + self._settings.worker_interval
        elif written:
            self._indexer.enqueue(written)

    def _attempt(self, work: Callable[[], object]) -> bool:
        """The worker outlives any failure: the backlog is durable, and the next cycle retries."""
        try:
            work()
        except Exception as error:
            if threading.main_thread().is_alive() and not self._stopping.is_set():
                # Only Backscroll's own errors are known to quote no message.
                reason = str(error) if isinstance(error, BackscrollError) else type(error).__name__
                logger.warning("worker_failed", extra={"reason": reason})
            return False
        return True
