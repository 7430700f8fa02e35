"""Rooms, where personas answer by themselves, and every conversation's live events."""

import asyncio
from typing import Any

from fastapi.sse import KEEPALIVE_COMMENT

from backscroll.errors import AccessError
from backscroll.rooms import RoomEvent
from backscroll.server.api.routing import area
from backscroll.server.api.views import Message
from backscroll.server.caller import Caller, Who
from backscroll.server.services import Server, Services
from backscroll.server.streams import Chunks, EventStream, event

router = area("rooms")

_KEEPALIVE_SECONDS = 15
_BACKLOG = 100  # a client that falls further behind loses events, which only say "look"


@router.put("/conversations/{conversation:id}/room", status_code=204)
async def open_room(conversation: str, who: Who, server: Server) -> None:
    """Seat the personas here. From now on they answer posted messages, each by its own rule."""
    if not who.trusted:
        await asyncio.to_thread(who.require_manager, conversation)
    await server.rooms.open(conversation)


@router.get("/conversations/{conversation:id}/events", response_class=EventStream, status_code=200)
async def follow_events(conversation: str, who: Who, server: Server) -> EventStream:
    """`ready`, then `messages` (`count` and `latest`) after each burst and `typing` (`persona`)."""
    await asyncio.to_thread(who.require_readable, conversation)
    return EventStream(_events(server, who, conversation))


async def _events(server: Services, who: Caller, conversation: str) -> Chunks:
    queue: asyncio.Queue[RoomEvent] = asyncio.Queue(_BACKLOG)
    unsubscribe = server.rooms.subscribe(conversation, queue.put_nowait)
    stopping = asyncio.create_task(server.stopping.wait())
    coming = asyncio.create_task(queue.get())
    try:
        yield event("ready", {})
        while not stopping.done():
            if coming.done():
                happened, coming = coming.result(), asyncio.create_task(queue.get())
                yield event(happened.kind, await asyncio.to_thread(_as_seen, server, who, happened))
            done, _ = await asyncio.wait(
                [coming, stopping], timeout=_KEEPALIVE_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            if not done:
                yield KEEPALIVE_COMMENT
    finally:
        unsubscribe()
        stopping.cancel()
        coming.cancel()


def _as_seen(server: Services, who: Caller, happened: RoomEvent) -> dict[str, Any]:
    """The stream outlives its request, so the key and the membership are checked each time."""
    if not server.keys.is_live(who.key):
        raise AccessError("The key was revoked: connect with another.")
    who.require_readable(happened.conversation)
    if happened.latest is None:
        return {"persona": happened.persona}
    id = happened.latest.id
    latest = who.memory.get_many([id], conversation=happened.conversation, user=who.user).get(id)
    return {"count": happened.count, "latest": latest and Message.quoting(latest, who)}
