"""The loops that a long-running process keeps going beside its own work."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from backscroll.memory import Memory
from backscroll.notify import Channel, Notifier


@asynccontextmanager
async def background(
    memory: Memory, *, channels: Mapping[str, Channel] | None = None
) -> AsyncIterator[Notifier]:
    """Triage, and delivery to the webhook and these channels. `Memory` runs the indexing itself."""
    async with Notifier(memory, channels=channels) as notifier:
        yield notifier
