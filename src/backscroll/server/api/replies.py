"""Posting a message and getting the assistant's reply."""

import asyncio
from contextlib import aclosing

from fastapi import Response
from pydantic import BaseModel, Field

from backscroll.assistant import Assistant, Reply, Turn
from backscroll.server.api.messages import NewMessage, post
from backscroll.server.api.routing import area
from backscroll.server.api.views import Hit, Message, Passage, Source
from backscroll.server.caller import Who
from backscroll.server.services import Server
from backscroll.server.streams import Chunks, EventStream, event

router = area("replies")


class Question(BaseModel, extra="forbid"):
    message: NewMessage = Field(description="To retry, send it again with the same `id`.")
    persona: str | None = None
    stream: bool = True


class Recalled(BaseModel):
    question: Message
    recalled: list[Hit]
    passages: list[Passage]


class Answer(Recalled):
    reply: Message


@router.post(
    "/conversations/{conversation:id}/replies",
    response_model=Answer,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def reply(conversation: str, body: Question, who: Who, server: Server) -> Response | Answer:
    """Store the message, and the reply once it is complete.

    The stream has one `context` event (`question`, `recalled`, `passages`), `delta` events
    (`text`), and then `reply` (the stored message, with its `quotes`) or `error`.
    """
    persona = server.persona(body.persona)
    message = await asyncio.to_thread(post, who, conversation, body.message)
    assistant = Assistant(server.memory, persona)
    turn = await assistant.prepare(
        message, collections=(*persona.collections, *who.key.collections)
    )
    recalled = Recalled(
        question=Message.model_validate(message),
        recalled=list(map(Hit.of, turn.context.recalled)),
        passages=list(map(Passage.model_validate, turn.passages)),
    )
    if body.stream:
        return EventStream(_events(assistant, turn, recalled))
    return Answer(**dict(recalled), reply=_view(await assistant.reply(turn)))


async def _events(assistant: Assistant, turn: Turn, recalled: Recalled) -> Chunks:
    yield event("context", recalled)
    async with aclosing(assistant.stream(turn, list_sources=False)) as stream:
        async for text in stream:
            yield event("delta", {"text": text})
    yield event("reply", _view(stream.reply))


def _view(reply: Reply) -> Message:
    view = Message.model_validate(reply.message)
    view.quotes = list(map(Source.of, reply.quotes))
    return view
