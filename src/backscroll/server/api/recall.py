"""Search, and the prompt for a reply by your own model."""

import asyncio
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from backscroll.errors import InputError
from backscroll.server.api.routing import Body, Page, Window, area
from backscroll.server.api.views import Hit, Message
from backscroll.server.caller import Who

router = area("recall")


class Search(Body):
    query: str | Annotated[list[str], Field(min_length=1, max_length=16)]
    conversation: str | None = None
    conversations: list[str] | None = None
    everything: bool = Field(default=False, description="For a service key that names no user.")
    sender: str | None = None
    after: datetime | None = None
    before: datetime | None = None
    metadata: dict[str, Any] | None = None
    having: tuple[str, ...] = Field(default=(), description="Insights that a message must have.")
    prefer: tuple[str, ...] = Field(default=(), description="Insights that lift a message.")
    now: datetime | None = Field(default=None, description="Dates in the query count from here.")
    limit: int = Field(default=10, ge=1, le=200)
    cursor: str = Field(default="0", pattern=r"^[0-9]{1,3}$", description="A page's `next`.")


class ContextRequest(Body):
    text: str | None = Field(default=None, description="What is to be answered, if not stored.")
    message: str | None = Field(default=None, description="Or the id of a stored message.")
    conversation: str | None = Field(default=None, description="Without it, all the user may read.")
    system: str | None = None
    budget: int | None = Field(default=None, ge=1, le=10_000_000, description="In tokens.")
    recent: int | None = Field(default=None, ge=0, le=10_000)
    now: datetime | None = None


class Context(BaseModel):
    messages: list[dict[str, Any]] = Field(description="Ready for any chat-completions client.")
    tokens: int
    recent: list[Message]
    recalled: list[Hit]


@router.post("/search")
async def search(body: Search, who: Who) -> Page[Hit]:
    """The best matches among the conversations that are named and that the user may read."""
    window = Window(int(body.cursor), body.limit)
    options = body.model_dump(exclude={"query", "limit", "cursor"})
    # asyncio's few threads work through a rush in order; FastAPI's forty would fight over the GIL.
    hits = await asyncio.to_thread(
        who.memory.search, body.query, user=who.user, limit=window.stop + 1, **options
    )
    page = window.of(hits)
    return Page[Hit](items=list(map(Hit.of, page["items"])), next=page["next"])


@router.post("/context")
def build_context(body: ContextRequest, who: Who) -> Context:
    if body.conversation is not None:
        who.require_writable(body.conversation)
    options = body.model_dump(exclude={"text", "message", "conversation"}, exclude_none=True)
    if body.text is not None and body.message is None:
        scope = {"conversation": body.conversation, "user": who.user}
        context = who.memory.context(body.text, **scope, **options)
    elif body.text is None and body.message is not None and body.conversation is not None:
        message = who.memory.get(body.message, conversation=body.conversation, user=who.user)
        who.confirm(message.sender)  # its context is what its sender may read
        context = who.memory.context(message, user=who.user, **options)
    else:
        raise InputError("Give either `text`, or a stored `message` and its `conversation`.")
    return Context(
        messages=[dict(message) for message in context.messages],
        tokens=context.tokens,
        recent=list(map(Message.model_validate, context.recent)),
        recalled=list(map(Hit.of, context.recalled)),
    )
