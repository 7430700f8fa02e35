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
        calls = 0
        for assistant in self._assistants:
            spent = await self._answer(turn, assistant, burst)
            if spent and assistant is not self._assistants[-1]:
                await turn.advance(assistant.persona.name)
            calls += spent
        if calls:
            await _skip_replies(turn)
        events = sum(message.role == "user" for message in burst)
        turn.counts["rooms.events"] = events
        if any(assistant.model.configured for assistant in self._assistants):
            turn.counts["rooms.model_calls"] = calls
            turn.counts["rooms.calls_saved"] = max(events - calls, 0)

    async def _answer(self, turn: Turn, assistant: Assistant, burst: list[Message]) -> int:
        """Returns the number of cues that went to the model."""
        persona, calls = assistant.persona, 0
        unseen = [message for message in burst if message.seq > turn.positions[persona.name]]
        due = await asyncio.to_thread(cues, self._memory, persona, unseen, private=turn.is_private)
        for cue in due:
            # Read afresh: earlier personas have spoken, and messages may have been erased.
            log = await turn.read(after=turn.positions[persona.name])
            if _is_open(cue, persona, log) and await self._outlet.admits(cue.message):
                seen = [m for m in log if m.seq <= turn.reached or m.role == "assistant"]
                await self._speak(assistant, cue, seen)
                calls += 1
        return calls

    async def _speak(self, assistant: Assistant, cue: Cue, seen: list[Message]) -> None:
        message, name = cue.message, assistant.persona.name
        try:
            reply = await self._compose(assistant, cue, seen)
        except (ModelError, InputError) as error:
            logger.warning("reply_failed", extra={"persona": name, "error": str(error)})
            await self._apologise(name, cue)
        else:
            self._failing.discard((message.conversation, name))
            if reply and reply.message:
                await self._publish(reply.message, reply.quotes, to=message)

    async def _compose(self, assistant: Assistant, cue: Cue, seen: list[Message]) -> Reply | None:
        message, settings = cue.message, self._memory.settings
        options = await self._outlet.options(message) | Options(
            burst=[other for other in seen if other.thread == message.thread],
            recent=settings.room_recent,
        )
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


def _is_open(cue: Cue, persona: Persona, log: Sequence[Message]) -> bool:
    """A crash can come between storing a reply and moving the cursor."""
    answered = any(is_by(m, persona) and m.reply_to == cue.message.id for m in log)
    return not answered and any(m.seq == cue.message.seq for m in log)


async def _skip_replies(turn: Turn) -> None:
    """The personas' own replies need no turn of their own."""
    later = await turn.read(after=turn.reached)
    for reply in takewhile(lambda message: message.role != "user", later):
        turn.reached = reply.seq
