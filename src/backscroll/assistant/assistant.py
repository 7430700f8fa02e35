"""The second half of the pipeline, and its public face: from a prompt to the stored reply."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from typing import Unpack

from backscroll.assistant import catchup
from backscroll.assistant.cache import AnswerCache
from backscroll.assistant.citations import Citations
from backscroll.assistant.persona import Persona
from backscroll.assistant.preparing import DECLINE, Preparation
from backscroll.assistant.quotes import quote
from backscroll.assistant.turn import Answer, Reply, Turn
from backscroll.context import Reach
from backscroll.errors import ErasedError, ModelError
from backscroll.llm import ChatModel
from backscroll.memory import Memory
from backscroll.messages import Message, clean, utc_now

logger = logging.getLogger(__name__)

Subject = Message | str
Events = AsyncGenerator[str | Reply, None]  # pieces of text, and last the reply


class Options(Reach, total=False):
    budget: int | None
    collections: Sequence[str] | None  # in place of the persona's


class ReplyStream:
    """The reply's text as it is written. Once that has ended, `reply` is the whole of it."""

    reply: Reply

    def __init__(self, events: Events, *, list_sources: bool) -> None:
        self._events = events
        self._list_sources = list_sources

    def __aiter__(self) -> AsyncIterator[str]:
        return self

    async def __anext__(self) -> str:
        event = await anext(self._events)
        if isinstance(event, str):
            return event
        self.reply = event
        if self._list_sources and event.quotes:
            return event.text.removeprefix(event.words)
        return await anext(self)

    async def aclose(self) -> None:
        """Stop early. A reply that was not finished is not stored."""
        await self._events.aclose()


class Assistant:
    """Answers a `Message` and stores the reply, or answers a bare text and stores nothing."""

    def __init__(self, memory: Memory, persona: Persona | None = None) -> None:
        self.memory = memory
        self.persona = persona or Persona()
        self.model = ChatModel(memory.settings, memory.counters)
        self._cache = AnswerCache(memory, self.persona)

    async def reply(self, subject: Subject | Turn, **options: Unpack[Options]) -> Reply:
        stream = self.stream(subject, **options)
        async for _ in stream:
            pass
        return stream.reply

    def stream(
        self, subject: Subject | Turn, *, list_sources: bool = True, **options: Unpack[Options]
    ) -> ReplyStream:
        return ReplyStream(self._stored(subject, options), list_sources=list_sources)

    async def compose(
        self,
        subject: Subject,
        *,
        optional: bool = False,
        on_delta: Callable[[str], object] | None = None,
        **options: Unpack[Options],
    ) -> Reply | None:
        """A reply for the caller to store. If `optional`, the model may decline: then None."""
        if optional and not self.model.configured:
            return None
        turn = await self.prepare(subject, optional=optional, **options)
        reply = None
        async with aclosing(self._written(turn)) as events:
            async for event in events:
                if isinstance(event, Reply):
                    reply = event
                elif on_delta and not optional:
                    on_delta(event)
        return None if optional and reply and _declines(reply.words) else reply

    async def prepare(
        self,
        subject: Subject,
        *,
        optional: bool = False,
        budget: int | None = None,
        collections: Sequence[str] | None = None,
        **reach: Unpack[Reach],
    ) -> Turn:
        """All that comes before the call for the reply. `reply` and `stream` take the result."""
        return await Preparation(
            memory=self.memory,
            persona=self.persona,
            llm=self.model,
            collections=self.persona.collections if collections is None else collections,
            budget=budget,
            optional=optional,
        ).turn(subject, reach)

    async def catch_up(self, user: str, *, conversation: str | None = None) -> Reply:
        """What the user missed, for their eyes only. Nothing is stored or marked as read."""
        return await self.reply(catchup.QUESTION, user=user, conversation=conversation)

    async def _stored(self, subject: Subject | Turn, options: Options) -> Events:
        question = subject.answering if isinstance(subject, Turn) else subject
        if isinstance(question, Message) and not question.seq:
            await asyncio.to_thread(self.memory.add_many, [question])
        turn = subject if isinstance(subject, Turn) else await self.prepare(subject, **options)
        async with aclosing(self._written(turn)) as events:
            async for event in events:
                if isinstance(event, Reply) and event.message:
                    await asyncio.to_thread(self._store, event.message)
                yield event

    def _store(self, reply: Message) -> None:
        """A reply may repeat its question, so it must not outlive one erased in the meantime."""
        if not self.memory.get_many([reply.reply_to or ""], conversation=reply.conversation):
            raise ErasedError("The message was erased while it was being answered: ask again.")
        self.memory.add_many([reply])

    async def _written(self, turn: Turn) -> Events:
        ready = await self._ready_answer(turn)
        if ready:
            yield ready.words
            yield await self._reply(turn, ready)
            return
        citations, words = Citations(turn.citable), ""
        async with aclosing(self._from_model(turn, citations)) as pieces:
            async for piece in pieces:
                words += piece
                yield piece
        if not words.strip() and not turn.optional:
            raise ModelError("The chat model's answer was empty: try again, or use another model.")
        answer = Answer(words, citations.sources)
        if answer.sources:
            await asyncio.to_thread(self._cache.put, turn, answer)
        yield await self._reply(turn, answer)

    async def _from_model(self, turn: Turn, citations: Citations) -> AsyncGenerator[str, None]:
        purpose = "judge" if turn.optional else "reply"
        chunks = self.model.stream(turn.messages, purpose=purpose, model=self.persona.model)
        async with aclosing(chunks):
            async for chunk in chunks:
                if text := citations.feed(clean(chunk)):
                    yield text
        if text := citations.close():
            yield text

    async def _ready_answer(self, turn: Turn) -> Answer | None:
        """An answer that is not streamed from the model."""
        if not self.model.configured:
            return turn.evidence
        if turn.intent == "catch_up" and not turn.optional:
            return await self._summary(turn) or turn.evidence
        return await asyncio.to_thread(self._cache.get, turn) if turn.passages else None

    async def _summary(self, turn: Turn) -> Answer | None:
        """Read whole before it is shown, so that quotes can take its place if the model fails."""
        if not (turn.citable and turn.evidence):
            return None
        try:
            text = await self.model.complete(
                turn.messages, purpose="catchup", model=self.persona.model
            )
        except ModelError as error:
            logger.warning("summary_failed", extra={"cause": str(error)})
            return None
        citations = Citations(turn.citable)
        words = (citations.feed(clean(text)) + citations.close()).strip()
        # A summary must lead to its messages, whether or not the model cited them.
        return Answer(words, citations.sources or turn.evidence.sources) if words else None

    async def _reply(self, turn: Turn, answer: Answer) -> Reply:
        scope, question, quotes = turn.material.scope, turn.material.text, []
        if answer.sources:
            quotes = await asyncio.to_thread(
                quote, self.memory, answer.sources, scope, question, answer.words
            )
        message = self._message(turn.answering, answer) if turn.answering else None
        return Reply(
            words=answer.words, quotes=quotes, message=message, turn=turn, cached=answer.cached
        )

    def _message(self, question: Message, answer: Answer) -> Message:
        return Message(
            text=answer.words,
            conversation=question.conversation,
            sender=self.persona.name,
            role="assistant",
            sent_at=max(utc_now(), question.sent_at),  # the asker's clock may be ahead
            reply_to=question.id,
            thread=question.thread,
            sources=answer.sources,
        )


def _declines(words: str) -> bool:
    bare = words.strip(" \n\t.!*`\"'[]()")
    return bare.upper() in ("", DECLINE) or bare.startswith(
        (f"{DECLINE}.", f"{DECLINE}\n", f"{DECLINE} ")
    )
