"""Runs triage and delivery. Any number of processes may each run one on the same database."""

import asyncio
from collections.abc import Coroutine, Mapping
from contextlib import AsyncExitStack
from typing import Any, Self

from backscroll.cursors import CursorLoop
from backscroll.llm import ChatModel
from backscroll.memory import Memory
from backscroll.messages import to_micros, utc_now
from backscroll.notify.delivery import Channel, Outbox
from backscroll.notify.queues import Queue, nap, surviving
from backscroll.notify.release import prune, release
from backscroll.notify.review import Review
from backscroll.notify.triage import Triage
from backscroll.notify.webhook import Webhook
from backscroll.store import attention_outbox
from backscroll.store.attention_outbox import Notice

_PACE_SECONDS = 0.1
_CONVERSATIONS_AT_ONCE = 2  # more threads would only queue for the interpreter
_PRUNE_SECONDS = 3600


class Notifier:
    """`async with Notifier(memory, on_notification=callback):`

    A channel is a function or coroutine function of a `Notification`. Each name has an outbox of
    its own, which only processes with that channel deliver. A channel that raises is retried.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        on_notification: Channel | None = None,
        channels: Mapping[str, Channel] | None = None,
    ) -> None:
        self._memory = memory
        self._channels = dict(channels or {})
        if on_notification:
            self._channels["callback"] = on_notification
        model = ChatModel(memory.settings, memory.counters)
        has_model = model.configured and memory.settings.notify_llm_per_hour > 0
        self._triage = Triage(memory, has_model=has_model)
        self._review = Review(memory, model if has_model else None)
        self._queues: list[Queue[Any]] = [Queue(self._review.claim, self._settle)]

    async def __aenter__(self) -> Self:
        memory = self._memory
        async with AsyncExitStack() as stack:
            if memory.settings.webhook_url:
                webhook = Webhook(memory.settings)
                stack.push_async_callback(webhook.aclose)
                self._channels["webhook"] = webhook.post
            outboxes = [Outbox(memory, name, channel) for name, channel in self._channels.items()]
            for outbox in outboxes:
                await asyncio.to_thread(outbox.open)
            self._queues += [Queue(outbox.claim, outbox.deliver) for outbox in outboxes]
            for queue in self._queues:
                _start(stack, queue.run(memory.settings.poll_interval))
            _start(stack, self._keep_releasing())
            _start(stack, self._keep_pruning())
            self._cursors = await stack.enter_async_context(
                CursorLoop(
                    memory,
                    "triage",
                    self._triage,
                    everywhere=True,
                    concurrency=_CONVERSATIONS_AT_ONCE,
                    pace=_PACE_SECONDS,
                )
            )
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def idle(self) -> None:
        """Wait until all that is due is done. Pauses, retries and quiet hours may remain."""
        await self._cursors.idle()
        while await asyncio.to_thread(self._has_work):
            self._triage.noticed.set()
            await asyncio.sleep(0.02)

    def _has_work(self) -> bool:
        with self._memory.db.read() as sql:
            return attention_outbox.has_work(sql, self._channels, to_micros(utc_now()))

    async def _settle(self, case: list[Notice]) -> None:
        await self._review.settle(case)
        self._triage.noticed.set()

    async def _keep_releasing(self) -> None:
        while True:
            await surviving(self._release())
            await nap(self._triage.noticed, self._memory.settings.poll_interval)

    async def _release(self) -> None:
        if await asyncio.to_thread(release, self._memory):
            self._triage.noticed.set()  # there may be more
        for queue in self._queues:
            queue.woken.set()

    async def _keep_pruning(self) -> None:
        while True:
            await surviving(asyncio.to_thread(prune, self._memory))
            await asyncio.sleep(_PRUNE_SECONDS)


def _start(stack: AsyncExitStack, work: Coroutine[Any, Any, None]) -> None:
    stack.push_async_callback(_stop, asyncio.create_task(work))


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
