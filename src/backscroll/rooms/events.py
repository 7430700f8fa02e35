"""Live events for a room's subscribers. They only say "look at the log"."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Collection, Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from backscroll.cursors.watching import Debouncer, Watcher, cancel_all, surviving_outage
from backscroll.memory import Memory
from backscroll.messages import Message, checked_id
from backscroll.store import aliases, cursors

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class RoomEvent:
    """A burst of `messages` has ended, or a persona has started `typing`."""

    kind: Literal["messages", "typing"]
    conversation: str
    count: int = 0
    latest: Message | None = None
    persona: str | None = None


Subscriber = Callable[[RoomEvent], object]


@dataclass(slots=True)
class _Audience:
    told: int  # the seq that its events have covered
    head: int
    subscribers: list[Subscriber] = field(default_factory=list)


class Events:
    """Coalesces each room's messages, whichever process wrote them."""

    def __init__(self, memory: Memory) -> None:
        self._db, settings = memory.db, memory.settings
        self._watcher = Watcher(memory)
        self._debouncer = Debouncer(
            lambda conversation: self._spawn(surviving_outage(self._tell(conversation))),
            quiet=settings.room_quiet,
            longest=settings.room_longest_wait,
        )
        self._audiences: dict[str, _Audience] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._in_order = asyncio.Lock()

    async def __aenter__(self) -> Self:
        self._watching = asyncio.create_task(self._watcher.run(self._look))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._debouncer.cancel()
        await cancel_all([self._watching, *self._tasks])

    def subscribe(self, conversation: str, subscriber: Subscriber) -> Callable[[], None]:
        with self._db.read() as sql:
            id = aliases.target(sql, "conversation", checked_id(conversation, "conversation"))
            head = cursors.heads(sql, [id]).get(id, 0)
        audience = self._audiences.setdefault(id, _Audience(head, head))
        audience.subscribers.append(subscriber)

        def unsubscribe() -> None:
            if subscriber in audience.subscribers:
                audience.subscribers.remove(subscriber)
                if not audience.subscribers:
                    del self._audiences[id]

        return unsubscribe

    def emit(self, event: RoomEvent) -> None:
        if audience := self._audiences.get(event.conversation):
            for subscriber in audience.subscribers:
                self._spawn(_call(subscriber, event))

    async def idle(self) -> None:
        await self._look(None)
        while self._debouncer or self._tasks:
            await asyncio.sleep(0.02)

    async def _look(self, among: Collection[str] | None) -> None:
        watched = [id for id in among or self._audiences if id in self._audiences]
        if not watched:
            return
        async with self._in_order:
            heads = await asyncio.to_thread(self._heads, watched)
        for id in self._audiences.keys() & watched:
            audience, head = self._audiences[id], heads.get(id, 0)
            if head < audience.told:  # the conversation was erased, and counts from the start
                audience.told = 0
            if head != audience.head:
                audience.head = head
                self._debouncer.touch(id)

    async def _tell(self, conversation: str) -> None:
        async with self._in_order:
            if audience := self._audiences.get(conversation):
                head = audience.head
                count, last = await asyncio.to_thread(self._news, conversation, audience.told, head)
                audience.told = head
                if count:
                    self.emit(
                        RoomEvent(
                            kind="messages", conversation=conversation, count=count, latest=last
                        )
                    )

    def _heads(self, conversations: Collection[str]) -> dict[str, int]:
        with self._db.read() as sql:
            return cursors.heads(sql, conversations)

    def _news(self, conversation: str, after: int, up_to: int) -> tuple[int, Message | None]:
        with self._db.snapshot() as sql:
            return cursors.arrivals(sql, conversation, after, up_to)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _call(subscriber: Subscriber, event: RoomEvent) -> None:
    try:
        if inspect.isawaitable(result := subscriber(event)):
            await result
    except Exception as error:  # one subscriber's fault is not the room's
        logger.warning("subscriber_failed", extra={"error": type(error).__name__})
