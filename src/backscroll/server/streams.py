"""Server-sent events."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

import anyio
from fastapi.sse import format_sse_event
from pydantic_core import to_json
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from backscroll.server.problems import problem

Chunks = AsyncGenerator[bytes]


def event(name: str | None, data: Any) -> bytes:
    return format_sse_event(event=name, data_str=to_json(data).decode())


class EventStream(StreamingResponse):
    """A stream whose failure arrives as its last event, since the status has been sent by then."""

    media_type = "text/event-stream"

    def __init__(
        self, chunks: Chunks, status_code: int = 200, headers: Mapping[str, str] | None = None
    ) -> None:
        self._chunks = _reporting(chunks)
        super().__init__(self._chunks, status_code, {"X-Accel-Buffering": "no", **(headers or {})})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # Starlette leaves a generator suspended when the client goes, and the model running.
            with anyio.CancelScope(shield=True):
                await self._chunks.aclose()


async def _reporting(chunks: Chunks) -> Chunks:
    try:
        async with aclosing(chunks):
            async for chunk in chunks:
                yield chunk
    except Exception as error:
        yield event("error", problem(error))
