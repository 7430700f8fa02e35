"""Working through leased rows: what is claimed and never finished comes due again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Generic, TypeVar

from backscroll.messages import to_micros, utc_now
from backscroll.settings import Settings

logger = logging.getLogger(__name__)

_WIDTH = 16

Job = TypeVar("Job")


def lease_end(settings: Settings) -> int:
    return to_micros(
        utc_now() + timedelta(seconds=settings.notify_timeout + settings.lease_seconds)
    )


async def nap(woken: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await woken.wait()
    woken.clear()


async def surviving(work: Awaitable[object]) -> None:
    """The work is still due in the database, so a failure only delays it."""
    try:
        await work
    except Exception as error:
        logger.warning("notify_step_failed", extra={"error": type(error).__name__})


class Queue(Generic[Job]):
    """Keeps several jobs going, so that a slow one delays no other."""

    def __init__(
        self, claim: Callable[[int], Sequence[Job]], work: Callable[[Job], Awaitable[None]]
    ) -> None:
        self._claim, self._work = claim, work
        self.woken = asyncio.Event()
        self._running: set[asyncio.Task[None]] = set()

    async def run(self, interval: float) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                await surviving(self._fill(tasks))
                await nap(self.woken, interval)

    async def _fill(self, tasks: asyncio.TaskGroup) -> None:
        if room := _WIDTH - len(self._running):
            for job in await asyncio.to_thread(self._claim, room):
                task = tasks.create_task(surviving(self._work(job)))
                self._running.add(task)
                task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        self.woken.set()
