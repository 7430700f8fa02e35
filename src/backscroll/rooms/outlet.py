"""Where a room's replies go."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from backscroll.assistant import Options, Quote
from backscroll.errors import ConflictError
from backscroll.importers.telegram_ids import NUMBER
from backscroll.memory import Memory
from backscroll.messages import Message


class Outlet:
    """Puts replies in the log. A chat service overrides this to send them as well."""

    name = "rooms"  # processes whose outlets share a name share their rooms

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    async def prepare(self, burst: Sequence[Message]) -> None:
        """Do what must be done before anyone answers these messages."""

    async def admits(self, message: Message) -> bool:
        """Whether this message may cost a model call."""
        # A reply that is only stored never reaches Telegram, and the bot would take it for sent.
        return NUMBER not in message.metadata

    async def options(self, message: Message) -> Options:
        """More options for the reply to this message."""
        return {}

    def typing(self, message: Message) -> AbstractAsyncContextManager[object]:
        return nullcontext()

    async def publish(self, reply: Message, quotes: Sequence[Quote], *, to: Message) -> None:
        with suppress(ConflictError):  # another process was first
            await asyncio.to_thread(self.memory.add_many, [reply])
