"""One request and its answer: what is added to the prompt, and what is kept of the reply."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from backscroll.assistant import Assistant, Citations, Options, Turn, with_sources
from backscroll.assistant.quotes import quote
from backscroll.messages import Message
from backscroll.server.proxy import alignment
from backscroll.server.proxy.identity import Chat
from backscroll.server.proxy.relay import Json
from backscroll.server.proxy.transcript import Transcript, spoken_turns, text_of
from backscroll.text import tokens

_QUERY_TOKENS = 400
_FOLLOW_UP_TURNS = 6
_HEAD_START = 0.1  # seconds that the model is ahead of our writes, which wait for the disk
_CHARACTERS_A_TOKEN = 3  # rough, since counting a long history would delay the first token


class _Usage(BaseModel):
    prompt_tokens: int = Field(ge=0, lt=2**31)
    completion_tokens: int = Field(ge=0, lt=2**31)


class Exchange:
    """`body` is what goes to the model. Without `recall`, it is only relayed and counted."""

    def __init__(self, assistant: Assistant, body: Json) -> None:
        self.body = body
        self._assistant, self._memory = assistant, assistant.memory
        self._turn: Turn | None = None
        self._citations: Citations | None = None
        self._transcript: Transcript | None = None
        self._words: list[str] = []
        self._recording: asyncio.Task[None] | None = None
        self._over = asyncio.Event()

    async def recall(self, chat: Chat | None, collections: Sequence[str]) -> None:
        """Add the persona, passages and, if we know who is asking, memories to the prompt."""
        turns = spoken_turns(self.body["messages"])
        asked = max((n for n, turn in enumerate(turns) if turn.role == "user"), default=None)
        options = Options(recent=0, budget=self._budget(), collections=collections)
        if chat and asked is not None:
            options |= await self._memories(chat, turns)
        options["history"] = [_as_message(t, chat) for t in turns[: asked or 0][-_FOLLOW_UP_TURNS:]]
        question = "" if asked is None else tokens.truncate(turns[asked].text, _QUERY_TOKENS)
        self._turn = await self._assistant.prepare(question, **options)
        self.body["messages"] = _with_system(self.body["messages"], self._turn.system)
        if self._turn.citable:
            self._citations = Citations(self._turn.citable)
        if self._transcript:
            self._recording = asyncio.create_task(self._record_request(self._transcript))

    def feed(self, text: str) -> str:
        self._words.append(self._citations.feed(text) if self._citations else text)
        return self._words[-1]

    async def finish(self) -> str:
        rest = self._citations.close() if self._citations else ""
        words, sources = "".join(self._words) + rest, self._citations and self._citations.sources
        if self._transcript and self._recording:
            self._over.set()
            await asyncio.shield(self._recording)
            await asyncio.to_thread(self._transcript.record_reply, words, sources or ())
        if not (sources and self._turn) or self._wants_json():
            return rest
        material = self._turn.material
        quotes = await asyncio.to_thread(
            quote, self._memory, sources, material.scope, material.text, words
        )
        return rest + with_sources("", quotes)

    async def count(self, usage: Any) -> None:
        counted: Any = None
        with suppress(ValidationError):
            counted = _Usage.model_validate(usage)
        prompt = [{"content": text_of(message.get("content"))} for message in self.body["messages"]]
        answer = "".join(self._words)
        await self._assistant.model.count("proxy", self.body["model"], prompt, answer, counted)

    async def _memories(self, chat: Chat, turns: Sequence[alignment.Turn]) -> Options:
        if chat.temporary:
            return Options(user=chat.user)
        self._transcript = Transcript(
            self._memory, chat, turns, persona=self._assistant.persona.name
        )
        if (held := await asyncio.to_thread(self._transcript.held)) is None:
            return Options(user=chat.user)
        return Options(user=chat.user, conversation=chat.conversation, exclude=held)

    async def _record_request(self, transcript: Transcript) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._over.wait(), _HEAD_START)
        await asyncio.to_thread(transcript.record_request)

    def _budget(self) -> int:
        """Memory gives way to the client's own history, but keeps half of the budget."""
        sent = sum(len(text_of(message.get("content"))) for message in self.body["messages"])
        budget = self._memory.settings.context_budget
        return max(budget - sent // _CHARACTERS_A_TOKEN, budget // 2 + _QUERY_TOKENS)

    def _wants_json(self) -> bool:
        return self.body.get("response_format") not in (None, {"type": "text"})


def _as_message(turn: alignment.Turn, chat: Chat | None) -> Message:
    sender = chat.user if chat and turn.role == "user" else turn.role
    return Message(text=turn.text, conversation="resent", sender=sender, role=turn.role)


def _with_system(messages: list[Json], system: str) -> list[Json]:
    """Many chat templates take only one system message, and only at the start."""
    first, *rest = messages
    if not system:
        return messages
    if first.get("role") not in ("system", "developer"):
        return [{"role": "system", "content": system}, *messages]
    if isinstance(content := first.get("content"), list):
        return [first | {"content": [*content, {"type": "text", "text": system}]}, *rest]
    return [first | {"content": f"{text_of(content)}\n\n{system}"}, *rest]
