"""Many tasks' small writes in one transaction."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """A lone item goes at once. Those that come meanwhile go together, and share one result."""

    def __init__(self, work: Callable[[Sequence[Item]], Awaitable[Result]]) -> None:
        self._work = work
        self._one_at_a_time = asyncio.Lock()
        self._filling: tuple[list[Item], asyncio.Task[Result]] | None = None

    async def submit(self, item: Item) -> Result:
        if self._filling is None:
            items: list[Item] = []
            self._filling = items, asyncio.create_task(self._run(items))
        items, batch = self._filling
        items.append(item)
        return await asyncio.shield(batch)  # one task's cancellation is not the others'

    async def drain(self) -> None:
        await asyncio.sleep(0)  # a batch that was just made gets in line first
        async with self._one_at_a_time:
            pass

    async def _run(self, items: list[Item]) -> Result:
        async with self._one_at_a_time:
            self._filling = None
            return await self._work(items)
