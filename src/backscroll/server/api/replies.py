"""The assistant's replies: stored in a conversation, or to a question that is not kept."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from backscroll import messages
from backscroll.assistant import Assistant, Reply, Turn
from backscroll.server.api.messages import NewMessage, post
from backscroll.server.api.routing import Body, area
from backscroll.server.api.views import Hit, Message, Passage, Source
from backscroll.server.caller import Caller, Who
from backscroll.server.services import Server
from backscroll.server.streams import Chunks, EventStream, event
from backscroll.text import tokens

router = area("replies")

_STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}
_EARLIER_TURNS = 4
_EARLIER_SHARE = 0.25  # of the budget


class Asking(Body):
    persona: str | None = None
    stream: bool = True


class Posting(Asking):
    message: NewMessage = Field(description="To retry, send it again with the same `id`.")


class Said(Body):
    role: Literal["user", "assistant"]
    content: str


class Question(Asking):
    text: str
    history: tuple[Said, ...] = Field(default=(), description="For follow-ups; oldest first.")


class Recalled(BaseModel):
    question: Message | None = Field(description="Null if it was not stored.")
    recalled: list[Hit]
    passages: list[Passage]


class Words(BaseModel):
    text: str
    quotes: list[Source]


class Answer(Recalled):
    reply: Message | Words


@router.post("/conversations/{conversation:id}/replies", response_model=Answer, responses=_STREAMS)
async def reply(conversation: str, body: Posting, who: Who, server: Server) -> Response | Answer:
    """Store the message, and the reply once it is complete.

    The stream has one `context` event (`question`, `recalled`, `passages`), `delta` events
    (`text`), and then `reply` (the stored message, with its `quotes`) or `error`.
    """
    assistant = Assistant(server.memory, server.persona(body.persona))
    message = await asyncio.to_thread(post, who, conversation, body.message)
    turn = await assistant.prepare(message, collections=_collections(assistant, who))
    return await _answer(assistant, turn, body)


@router.post("/answers", response_model=Answer, responses=_STREAMS)
async def ask(body: Question, who: Who, server: Server) -> Response | Answer:
    """Answer from all that the caller may read, and store nothing. It streams as a reply does."""
    assistant = Assistant(server.memory, server.persona(body.persona))
    budget = server.memory.settings.context_budget
    each = int(budget * _EARLIER_SHARE / _EARLIER_TURNS)
    earlier = [_shortened(said, each) for said in body.history[-_EARLIER_TURNS:]]
    turn = await assistant.prepare(
        body.text,
        user=who.user,
        everything=who.user is None,
        history=earlier,
        budget=budget - each * len(earlier),
        collections=_collections(assistant, who),
    )
    *opening, question = turn.messages
    prompt = [*opening, *({"role": m.role, "content": m.text} for m in earlier), question]
    return await _answer(
        assistant, replace(turn, context=replace(turn.context, messages=prompt)), body
    )


def _collections(assistant: Assistant, who: Caller) -> tuple[str, ...]:
    return (*assistant.persona.collections, *who.key.collections)


def _shortened(said: Said, size: int) -> messages.Message:
    text = tokens.truncate(messages.checked_text(said.content), size)
    return messages.Message(text=text, conversation="earlier", sender=said.role, role=said.role)


async def _answer(assistant: Assistant, turn: Turn, asking: Asking) -> Response | Answer:
    recalled = Recalled(
        question=Message.model_validate(turn.answering) if turn.answering else None,
        recalled=list(map(Hit.of, turn.context.recalled)),
        passages=list(map(Passage.model_validate, turn.passages)),
    )
    if asking.stream:
        return EventStream(_events(assistant, turn, recalled))
    return Answer(**dict(recalled), reply=_view(await assistant.reply(turn)))


async def _events(assistant: Assistant, turn: Turn, recalled: Recalled) -> Chunks:
    yield event("context", recalled)
    async with aclosing(assistant.stream(turn, list_sources=False)) as stream:
        async for text in stream:
            yield event("delta", {"text": text})
    yield event("reply", _view(stream.reply))


def _view(reply: Reply) -> Message | Words:
    quotes = list(map(Source.of, reply.quotes))
    if reply.message is None:
        return Words(text=reply.words, quotes=quotes)
    return Message.model_validate(reply.message).model_copy(update={"quotes": quotes})
