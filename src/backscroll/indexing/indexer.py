"""Working off the embedding backlog, together with any other threads and processes."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from backscroll.embedders import Encoder
from backscroll.errors import EmbedderError, StoreError
from backscroll.indexing.analysis import analyse
from backscroll.indexing.embedding import embed
from backscroll.messages import to_micros, utc_now
from backscroll.settings import Settings
from backscroll.store import Database, backlog, log, models, shelves
from backscroll.store.backlog import Backlog, Job, Unqueued
from backscroll.store.shelves import Shelf

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]  # done, total
Extract = Callable[[Collection[int], int], None]  # insights of shelves, for so many units at most

UNITS_A_TRANSACTION = 20_000
SHELVES_A_TRANSACTION = 200
RETRY_MICROS = 30_000_000
POLL_SECONDS = 0.02


@dataclass(slots=True, kw_only=True)
class IndexReport:
    embedded: int = 0
    reused: int = 0  # the same text already had a vector
    skipped: int = 0  # blank, or refused by the embedder; still found by keyword
    seconds: float = 0

    @property
    def done(self) -> int:
        return self.embedded + self.reused + self.skipped


class Indexer:
    def __init__(
        self, db: Database, encoder: Encoder, settings: Settings, extract: Extract
    ) -> None:
        self._db, self._encoder, self._settings = db, encoder, settings
        self._extract = extract

    @cached_property
    def _model(self) -> int:
        return models.register(self._db, self._encoder.model)

    def index(
        self, keys: Collection[int] | None = None, progress: Progress | None = None
    ) -> IndexReport:
        """Return once nothing is left to embed on these shelves, or on any."""
        started, report, queue = time.perf_counter(), IndexReport(), Backlog(self._model, keys)
        self.enqueue(keys)
        with self._db.read() as sql:
            total = queue.size(sql) if progress else 0
        while self._is_waiting(queue):
            if not self._work(queue, report, self._settings.worker_batch_size):
                time.sleep(POLL_SECONDS)  # another worker holds the rest
            elif progress:
                progress(report.done, max(total, report.done))
        report.seconds = time.perf_counter() - started
        return report

    def catch_up(self, scope: Sequence[Shelf]) -> list[Shelf]:
        """Lazy mode: embed what a search is about to read. If that fails, it goes by keyword."""
        try:
            self.index([shelf.key for shelf in scope])
        except EmbedderError as error:
            logger.warning("lazy_indexing_failed", extra={"reason": str(error)})
        with self._db.read() as sql:
            return shelves.refreshed(sql, scope)

    def step(self, report: IndexReport, count: int) -> bool:
        """Embed one batch, if one is free."""
        queue = Backlog(self._model)
        return self._is_waiting(queue) and self._work(queue, report, count)

    def enqueue(self, keys: Collection[int] | None = None) -> None:
        queue = Backlog(self._model, keys)
        with self._db.read() as sql:
            unqueued = queue.unqueued(sql)
        for stretches in _in_short_transactions(unqueued):
            with self._db.write(durable=False) as sql:
                queue.enqueue(sql, stretches)

    def index_large_shelves(self) -> None:
        room = self._settings.cache_mb * 1e6 / 2  # terms and features take the other half
        self._db.index_vectors(self._model, over_bytes=int(room))

    def reanalyse(self, conversation: int) -> None:
        """Derive a conversation's units anew, a page at a time. Vectors are carried over."""
        after = 0
        while True:
            with self._db.write() as sql:
                locked = shelves.lock_keys(sql, [conversation])
                if not (page := locked and log.arrived(sql, locked[0], after=after)):
                    return shelves.mark_analysed(sql, conversation)
                log.replace(sql, locked[0], analyse(page))
                after = page[-1].seq

    def renew(self, keys: Collection[int] | None, progress: Progress | None) -> IndexReport:
        """Index reanalysed shelves, and only then drop other models' vectors."""
        queue = Backlog(self._model, keys)
        with self._db.read() as sql:
            carried = queue.embedded(sql)
        report = self.index(keys, progress)
        report.reused += carried
        with self._db.write(alone=True) as sql:
            queue.drop_other_models(sql)
        return report

    def _is_waiting(self, queue: Backlog) -> bool:
        with self._db.read() as sql:
            return queue.is_waiting(sql, _now())

    def _work(self, queue: Backlog, report: IndexReport, count: int) -> bool:
        with self._db.write(durable=False) as sql:
            jobs = queue.claim(sql, count, now=_now(), until=self._lease_end())
        if not jobs:
            return False
        with self._db.read() as sql:
            known = queue.known_vectors(sql, {job.digest for job in jobs})
            texts = backlog.texts(sql, [job for job in jobs if job.digest not in known])
        with self._holding(queue, jobs):
            made = embed(self._encoder, texts)
        vectors = made | known
        with self._db.write() as sql:
            done = queue.finish(sql, jobs, vectors)
            failed = [job for job in jobs if job.digest not in vectors]
            queue.put_off(sql, failed, now=_now(), delay=RETRY_MICROS)
        self._extract({job.shelf for job in jobs}, len(jobs))
        stored = [job.digest for job in done if vectors[job.digest]]
        embedded = len(made.keys() & stored)
        report.embedded += embedded
        report.reused += len(stored) - embedded
        report.skipped += len(done) - len(stored) + sum(job.digest in texts for job in failed)
        return True

    @contextmanager
    def _holding(self, queue: Backlog, jobs: Sequence[Job]) -> Iterator[None]:
        """Keep the lease alive, however slow the embedder is, and give it up on failure."""

        def lease(until: int) -> None:
            with suppress(StoreError), self._db.write() as sql:  # it then simply runs out
                queue.lease(sql, jobs, until)

        def heartbeat() -> None:
            while not finished.wait(self._settings.worker_lease / 3):
                lease(self._lease_end())

        finished = threading.Event()
        threading.Thread(target=heartbeat, daemon=True).start()
        try:
            yield
        except BaseException:
            lease(0)
            raise
        finally:
            finished.set()

    def _lease_end(self) -> int:
        return _now() + int(self._settings.worker_lease * 1e6)


def _now() -> int:
    return to_micros(utc_now())


def _in_short_transactions(unqueued: Sequence[Unqueued]) -> Iterator[list[Unqueued]]:
    """So that writers never wait long behind a large import's backlog."""
    group: list[Unqueued] = []
    size = 0
    for shelf, after, last in unqueued:
        for start in range(after, last, UNITS_A_TRANSACTION):
            group.append(Unqueued(shelf, start, min(last, start + UNITS_A_TRANSACTION)))
            size += group[-1].last - start
            if size >= UNITS_A_TRANSACTION or len(group) >= SHELVES_A_TRANSACTION:
                yield group
                group, size = [], 0
    if group:
        yield group
