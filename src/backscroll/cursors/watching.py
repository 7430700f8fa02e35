"""Noticing writes, and waiting for a burst of them to end."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

from backscroll.errors import StoreError
from backscroll.memory import Memory
from backscroll.messages import Message

logger = logging.getLogger(__name__)

Look = Callable[[Collection[str] | None], Awaitable[None]]  # at these conversations, or at all


class Debouncer:
    """Calls back for a key once it has been quiet for a while, or has waited long enough."""

    def __init__(self, fire: Callable[[str], None], *, quiet: float, longest: float) -> None:
        self._fire, self._quiet, self._longest = fire, quiet, longest
        self._waiting: dict[str, tuple[float, asyncio.TimerHandle]] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def touch(self, key: str) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._longest
        if key in self._waiting:
            deadline, timer = self._waiting[key]
            timer.cancel()
        timer = loop.call_at(min(loop.time() + self._quiet, deadline), self._ring, key)
        self._waiting[key] = deadline, timer

    def cancel(self) -> None:
        while self._waiting:
            _, (_, timer) = self._waiting.popitem()
            timer.cancel()

    def _ring(self, key: str) -> None:
        del self._waiting[key]
        self._fire(key)


class Watcher:
    """Says where to look: at once after a write in this process, and everywhere now and then."""

    def __init__(self, memory: Memory, pace: float = 0) -> None:
        self._memory, self._pace = memory, pace
        self._named: set[str] = set()
        self._woken = asyncio.Event()

    def wake(self, *conversations: str) -> None:
        self._named.update(conversations)
        self._woken.set()

    async def run(self, look: Look) -> None:
        loop = asyncio.get_running_loop()

        def on_write(messages: Sequence[Message]) -> None:
            if live := {message.conversation for message in messages if not message.imported}:
                loop.call_soon_threadsafe(self.wake, *live)

        unsubscribe = self._memory.subscribe(on_write)
        try:
            while True:
                await self._round(look)
        finally:
            unsubscribe()

    async def _round(self, look: Look) -> None:
        loop = asyncio.get_running_loop()
        await surviving_outage(look(None))
        end = loop.time() + self._memory.settings.poll_interval
        while loop.time() < end:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(end):
                    await self._woken.wait()
            self._woken.clear()
            named, self._named = self._named, set()
            if named:
                await surviving_outage(look(named))
                await asyncio.sleep(self._pace)


async def surviving_outage(work: Awaitable[None]) -> None:
    """What is due is in the database, so the next look finds it again."""
    try:
        await work
    except StoreError:
        logger.warning("store_unavailable")


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
