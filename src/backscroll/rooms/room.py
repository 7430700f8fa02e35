"""`Room` serves one conversation, and `Rooms` any number at once."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Any, Self

from backscroll.assistant import Persona
from backscroll.cursors import CursorLoop
from backscroll.errors import InputError
from backscroll.memory import Memory
from backscroll.messages import Message, checked_id
from backscroll.rooms.cues import cues
from backscroll.rooms.events import Events, Subscriber
from backscroll.rooms.outlet import Outlet
from backscroll.rooms.turns import Cast
from backscroll.store.cursors import Cursors


class Rooms:
    """Answers in every conversation that any process has opened for these personas."""

    def __init__(
        self,
        memory: Memory,
        personas: Sequence[Persona],
        *,
        outlet: Outlet | None = None,
        only: str | None = None,
    ) -> None:
        names = [persona.name for persona in personas]
        if len(set(names)) < len(names):
            raise InputError("Two personas share a name: give each one its own.")
        outlet = outlet or Outlet(memory)
        self._memory, self._events = memory, Events(memory)
        self._loop = CursorLoop(
            memory,
            outlet.name,
            Cast(memory, personas, outlet, self._events).take_turn,
            readers=names,
            only=only,
            anticipate=partial(_anticipate, memory, personas, outlet.name),
            quiet=memory.settings.room_quiet,
            longest=memory.settings.room_longest_wait,
        )
        self._running: AsyncExitStack | None = None

    async def __aenter__(self) -> Self:
        self._running = AsyncExitStack()
        await self._running.enter_async_context(self._events)
        await self._running.enter_async_context(self._loop)
        return self

    async def __aexit__(self, *_: object) -> None:
        running, self._running = self._running, None
        if running:
            await running.aclose()

    async def open(self, conversation: str) -> None:
        """Seat the personas. They answer what is said from now on, by whatever process."""
        await self._loop.open(conversation)

    async def post(self, text: str, *, conversation: str, sender: str, **fields: Any) -> Message:
        """Store a message, with the keywords of `Memory.add`. Replies follow in the background."""
        await self.open(conversation)
        return await asyncio.to_thread(
            self._memory.add, text, conversation=conversation, sender=sender, **fields
        )

    def subscribe(self, conversation: str, subscriber: Subscriber) -> Callable[[], None]:
        """Call a function, or await one, with each `RoomEvent`. Returns the way to stop."""
        return self._events.subscribe(conversation, subscriber)

    async def idle(self) -> None:
        """Wait until every due reply is stored and every event delivered."""
        if not self._running:
            raise InputError("The room is not running: enter it with `async with` first.")
        await self._loop.idle()
        await self._events.idle()


class Room:
    """One conversation, its personas and its subscribers."""

    def __init__(self, memory: Memory, conversation: str, *, personas: Sequence[Persona]) -> None:
        self.conversation = checked_id(conversation, "conversation")
        self._rooms = Rooms(memory, personas, only=conversation)

    async def __aenter__(self) -> Self:
        await self._rooms.open(self.conversation)
        await self._rooms.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._rooms.__aexit__()

    async def post(self, text: str, *, sender: str, **fields: Any) -> Message:
        return await self._rooms.post(text, conversation=self.conversation, sender=sender, **fields)

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        return self._rooms.subscribe(self.conversation, subscriber)

    async def idle(self) -> None:
        await self._rooms.idle()


def _anticipate(memory: Memory, personas: Sequence[Persona], loop: str, conversation: str) -> None:
    """The quiet window hides a conversation's loading, and a remote embedder's round trip."""
    for persona in personas:
        if cue := pending(memory, conversation, persona, loop=loop)[0]:
            return memory.contexts.anticipate(cue, persona.name)
    return None


def pending(
    memory: Memory, conversation: str, persona: Persona, *, loop: str = Outlet.name
) -> tuple[Message | None, list[Message]]:
    """The message that a persona would answer next, and the burst it would see. Moves nothing."""
    cursors = Cursors(memory.db, loop, [persona.name])
    shelf = memory.access.shelf(conversation)
    if shelf is None or (position := cursors.position(shelf.key, persona.name)) is None:
        return None, []
    burst = cursors.read(shelf, after=position)
    for cue, *_ in cues(memory, persona, burst, private=shelf.owner is not None):
        return cue.message, [other for other in burst if other.thread == cue.message.thread]
    return None, burst
