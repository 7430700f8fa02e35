"""One turn in a room: each persona in order answers the burst, if it has a cue."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import takewhile

from backscroll.assistant import Assistant, Options, Persona, Quote, Reply
from backscroll.cursors import Turn
from backscroll.errors import InputError, ModelError
from backscroll.memory import Memory
from backscroll.messages import Message
from backscroll.rooms.cues import Cue, cues, is_by
from backscroll.rooms.events import Events, RoomEvent
from backscroll.rooms.outlet import Outlet

logger = logging.getLogger(__name__)

APOLOGY = "Sorry, I could not answer: the call to my model failed. Please ask again later."
RETRY_PAUSE = 0.5
CALLS = "rooms.model_calls"


class Cast:
    """The personas of a set of rooms."""

    def __init__(
        self, memory: Memory, personas: Sequence[Persona], outlet: Outlet, events: Events
    ) -> None:
        self._memory, self._outlet, self._events = memory, outlet, events
        self._assistants = [Assistant(memory, persona) for persona in personas]
        self._failing: set[tuple[str, str]] = set()  # (conversation, persona)

    async def take_turn(self, turn: Turn) -> None:
        burst = await turn.pending()
        await self._outlet.prepare(burst)
        log = burst
        for assistant in self._assistants:
            persona = assistant.persona
            unseen = [message for message in burst if message.seq > turn.positions[persona.name]]
            due = await asyncio.to_thread(
                cues, self._memory, persona, unseen, private=turn.is_private
            )
            for choices in due:
                log = await self._answer(turn, assistant, choices, log)
            if due and assistant is not self._assistants[-1]:
                await turn.advance(persona.name)
        _skip_replies(turn, log)
        events = turn.counts["rooms.events"] = sum(message.role == "user" for message in burst)
        if any(assistant.model.configured for assistant in self._assistants):
            turn.counts["rooms.calls_saved"] = max(events - turn.counts[CALLS], 0)

    async def _answer(
        self, turn: Turn, assistant: Assistant, choices: list[Cue], log: list[Message]
    ) -> list[Message]:
        """Answer the first cue that is admitted and not erased. Returns the log as it is then."""
        position = turn.positions[assistant.persona.name]
        for cue in choices:
            if _is_answered(cue, assistant.persona, log):
                break
            if _is_in(cue, log) and await self._outlet.admits(cue.message):
                seen = [m for m in log if position < m.seq and _belongs(m, turn, cue)]
                await self._speak(turn, assistant, cue, seen)
                log = await turn.read(after=min(turn.positions.values()))
                if _is_in(cue, log):
                    break
        return log

    async def _speak(self, turn: Turn, assistant: Assistant, cue: Cue, seen: list[Message]) -> None:
        message, name = cue.message, assistant.persona.name
        reply = None
        try:
            reply = await self._compose(assistant, cue, seen)
        except (ModelError, InputError) as error:
            logger.warning("reply_failed", extra={"persona": name, "error": str(error)})
            await self._apologise(name, cue)
        else:
            self._failing.discard((message.conversation, name))
            if reply and reply.message:
                await self._publish(reply.message, reply.quotes, to=message)
        if assistant.model.configured:
            turn.counts[CALLS] += _calls(reply)

    async def _compose(self, assistant: Assistant, cue: Cue, seen: list[Message]) -> Reply | None:
        message, settings = cue.message, self._memory.settings
        options = await self._outlet.options(message)
        options |= Options(burst=seen, recent=settings.room_recent)
        if cue.optional:  # no typing for a reply that may never come
            return await self._with_retries(assistant, cue, options)
        name = assistant.persona.name
        self._events.emit(RoomEvent(kind="typing", conversation=message.conversation, persona=name))
        async with self._outlet.typing(message):
            return await self._with_retries(assistant, cue, options)

    async def _with_retries(self, assistant: Assistant, cue: Cue, options: Options) -> Reply | None:
        for attempt in range(1, self._memory.settings.room_attempts):
            try:
                return await assistant.compose(cue.message, optional=cue.optional, **options)
            except ModelError:
                await asyncio.sleep(RETRY_PAUSE * attempt)
        return await assistant.compose(cue.message, optional=cue.optional, **options)

    async def _apologise(self, persona: str, cue: Cue) -> None:
        """Whoever asked is always told. Unasked, a persona reports each outage once."""
        message = cue.message
        if cue.optional and (message.conversation, persona) in self._failing:
            return
        self._failing.add((message.conversation, persona))
        apology = Message(
            text=APOLOGY,
            conversation=message.conversation,
            sender=persona,
            role="assistant",
            reply_to=message.id,
            thread=message.thread,
        )
        await self._publish(apology, (), to=message)

    async def _publish(self, reply: Message, quotes: Sequence[Quote], *, to: Message) -> None:
        """The id is fixed by the cue, so even a process that lost its lease cannot double it."""
        id = blake2b(f"{reply.sender}\0{to.id}".encode(), digest_size=12).hexdigest()
        # If the question was erased meanwhile, its answer might repeat it.
        if await asyncio.to_thread(self._memory.get_many, [to.id], conversation=to.conversation):
            await self._outlet.publish(replace(reply, id=id), quotes, to=to)


def _is_answered(cue: Cue, persona: Persona, log: Sequence[Message]) -> bool:
    """A crash can come between storing a reply and moving the cursor."""
    return any(is_by(m, persona) and m.reply_to == cue.message.id for m in log)


def _is_in(cue: Cue, log: Sequence[Message]) -> bool:
    return any(message.seq == cue.message.seq for message in log)


def _belongs(message: Message, turn: Turn, cue: Cue) -> bool:
    """To the cue's burst, or to what earlier personas have said to it."""
    is_later = message.seq > turn.reached and message.role != "assistant"
    return message.thread == cue.message.thread and not is_later


def _calls(reply: Reply | None) -> int:
    """A reply's retries count as one call, and the rewrite of a lone follow-up as another."""
    return (not reply.cached) + bool(reply.turn.rewrite) if reply else 1


def _skip_replies(turn: Turn, log: Sequence[Message]) -> None:
    """The personas' own replies need no turn of their own."""
    later = [message for message in log if message.seq > turn.reached]
    for reply in takewhile(lambda message: message.role != "user", later):
        turn.reached = reply.seq
