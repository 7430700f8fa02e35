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


def cues(
    memory: Memory, persona: Persona, burst: Sequence[Message], *, private: bool
) -> list[list[Cue]]:
    """For each thread that has any, best first. One reply serves them all.

    Only people give cues, so personas cannot chat forever.
    """
    said = [message for message in burst if message.role == "user"]
    own = _replied_to(memory, persona, said)
    threads: dict[str | None, list[Cue]] = {}
    for message in reversed(said):
        if private or message.reply_to in own or _names(message, persona):
            threads.setdefault(message.thread, []).append(Cue(message, optional=False))
    if persona.speaks != "mentioned":
        addressed = set(threads)
        for message in reversed(said):
            if message.thread not in addressed:
                cue = Cue(message, optional=persona.speaks == "judged")
                threads.setdefault(message.thread, []).append(cue)
    return sorted(threads.values(), key=lambda found: found[0].message.seq)


def _names(message: Message, persona: Persona) -> bool:
    """`@ada` anywhere, or `ada:` or `ada,` at the start. Not `@adam`, `@ada-2` or `x@ada.org`."""
    name = re.escape(persona.name)
    ending = r"(?![A-Za-z0-9_\u00c0-\u052f]|[-.]\w)"  # scripts without spaces may run straight on
    pattern = rf"(?<![A-Za-z0-9_/.])@{name}{ending}|^\s*{name}[:,：，]"
    return persona.name in message.mentions or bool(re.search(pattern, message.text, re.I))


def _replied_to(memory: Memory, persona: Persona, replies: Sequence[Message]) -> set[str]:
    """The ids of the persona's messages that these reply to."""
    ids = [message.reply_to for message in replies if message.reply_to]
    found = memory.get_many(ids, conversation=replies[0].conversation) if ids else {}
    return {id for id, original in found.items() if is_by(original, persona)}


def is_by(message: Message, persona: Persona) -> bool:
    return message.role == "assistant" and message.sender == persona.name
