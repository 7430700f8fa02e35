"""When a persona speaks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from backscroll.assistant import Persona
from backscroll.memory import Memory
from backscroll.messages import Message


@dataclass(frozen=True, slots=True)
class Cue:
    """A reason for one model call."""

    message: Message  # the one to answer
    optional: bool  # the model may stay silent


def cues(memory: Memory, persona: Persona, burst: Sequence[Message], *, private: bool) -> list[Cue]:
    """At most one for each thread. Only people give cues, so personas cannot chat forever."""
    threads: dict[str | None, list[Message]] = {}
    for message in burst:
        if message.role == "user":
            threads.setdefault(message.thread, []).append(message)
    found = (_cue(memory, persona, messages, private) for messages in threads.values())
    return [cue for cue in found if cue]


def _cue(memory: Memory, persona: Persona, messages: list[Message], private: bool) -> Cue | None:
    if private:
        return Cue(messages[-1], optional=False)
    for message in reversed(messages):
        if _names(message, persona) or _replies_to(memory, message, persona):
            return Cue(message, optional=False)
    if persona.speaks == "mentioned":
        return None
    return Cue(messages[-1], optional=persona.speaks == "judged")


def _names(message: Message, persona: Persona) -> bool:
    """`@ada` anywhere, or `ada:` or `ada,` at the start. Not `@adam`, `@ada-2` or `x@ada.org`."""
    name = re.escape(persona.name)
    ending = r"(?![A-Za-z0-9_\u00c0-\u052f]|[-.]\w)"  # scripts without spaces may run straight on
    pattern = rf"(?<![A-Za-z0-9_/.])@{name}{ending}|^\s*{name}[:,：，]"
    return persona.name in message.mentions or bool(re.search(pattern, message.text, re.I))


def _replies_to(memory: Memory, message: Message, persona: Persona) -> bool:
    if message.reply_to is None:
        return False
    found = memory.get_many([message.reply_to], conversation=message.conversation)
    return any(is_by(original, persona) for original in found.values())


def is_by(message: Message, persona: Persona) -> bool:
    return message.role == "assistant" and message.sender == persona.name
