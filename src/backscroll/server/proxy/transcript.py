"""A client's chat in the log: each turn is stored once, however often it is sent."""

import re
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from backscroll.assistant import without_sources
from backscroll.memory import Memory
from backscroll.messages import Message, Source, checked_text, utc_now
from backscroll.server.proxy.alignment import Step, Turn, align
from backscroll.server.proxy.identity import Chat
from backscroll.store import turns as stored
from backscroll.store.shelves import Shelf

# An app asks several models at once, with the same new message in each request.
_LOCKS = [threading.Lock() for _ in range(64)]
# Of the latest turns, by id. Python salts them anew in each process, and they are never written.
_hashes: OrderedDict[str, int] = OrderedDict()
_MOST_HASHES = 20_000
# A chat's first message may be edited. More openings mean a client that resends no history.
_MOST_OPENINGS = 2
# Open WebUI puts its own sources before a question, but only while that is the newest.
_APP_SOURCES = re.compile(r"\A### Task:\s+Respond to the user query.*</context>", re.S)
# Apps resend a reasoning model's reply without its thoughts, or with them in other tags.
_THOUGHTS = re.compile(r"\A\s*<(think|details type=\"reasoning\")[^>]*>.*?</(think|details)>", re.S)


class Transcript:
    def __init__(self, memory: Memory, chat: Chat, turns: Sequence[Turn], *, persona: str) -> None:
        self._memory, self._chat, self._turns, self._persona = memory, chat, turns, persona
        self._conversation, self._asked_at = chat.conversation, utc_now()
        self._lock = _LOCKS[hash(self._conversation) % len(_LOCKS)]

    def held(self) -> list[str] | None:
        """The ids that must not be recalled, or None if the chat is new.

        The client holds those messages already, or is asking for a reply in their place.
        """
        if (shelf := self._shelf()) is None:
            return None
        steps = self._align(shelf, self._turns)
        with self._memory.db.read() as sql:
            rejected = stored.answers(sql, shelf.key, _question(steps).id)
        return [step.id for step in steps if step.state == "stored"] + rejected

    def record_request(self) -> None:
        with self._lock:
            if (shelf := self._shelf()) is None:
                self._memory.create_conversation(self._conversation, owner=self._chat.user)
            if shelf := shelf or self._shelf():
                self._store(shelf, self._align(shelf, self._turns), self._asked_at)

    def record_reply(self, reply: str, sources: Sequence[Source]) -> None:
        """Unless its question has been erased, which it would tend to repeat."""
        with self._lock:
            if (text := _words("assistant", reply)) and (shelf := self._shelf()):
                steps = self._align(shelf, [*self._turns, Turn("assistant", text)])
                if _question(steps).state == "stored":
                    self._store(shelf, steps, utc_now(), sources)

    def _shelf(self) -> Shelf | None:
        return self._memory.access.shelf(self._conversation, self._chat.user)

    def _align(self, shelf: Shelf, turns: Sequence[Turn]) -> list[Step]:
        with self._memory.db.read() as sql:
            known = stored.find(sql, self._conversation, shelf.key, {turn.text for turn in turns})
            one_chat = self._chat.name is not None and (
                all(turn.text for turn in known)  # only an erased turn makes it matter
                or stored.openings(sql, self._conversation) <= _MOST_OPENINGS
            )
        return align(turns, known, _hashes, one_chat=one_chat)

    def _store(
        self, shelf: Shelf, steps: Sequence[Step], at: datetime, sources: Sequence[Source] = ()
    ) -> None:
        messages, question = [], None
        for step in steps:
            if step.turn.role == "user":
                question = step.id
            if step.state == "new":
                messages.append(
                    self._message(step, question, at, sources if step is steps[-1] else ())
                )
        if messages:
            self._memory.add_many(messages)
            added = [step for step in steps if step.state in ("new", "unknown")]
            _keep_hashes(added)
            parents = {step.id: step.parent for step in added}
            with self._memory.db.write() as sql:
                stored.add(sql, self._conversation, shelf.key, parents)

    def _message(
        self, step: Step, question: str | None, at: datetime, sources: Sequence[Source]
    ) -> Message:
        theirs = step.turn.role == "user"
        return Message(
            text=step.turn.text,
            conversation=self._conversation,
            id=step.id,
            sender=self._chat.user if theirs else self._persona,
            name=self._chat.display_name if theirs else None,
            role=step.turn.role,
            sent_at=at,
            reply_to=None if theirs else question,
            sources=sources,
            imported=True,  # read in the client and answered here, so no cause for a notification
        )


def spoken_turns(messages: Sequence[Mapping[str, Any]]) -> list[Turn]:
    """What the person and the model said. Instructions, tool results and images are not kept."""
    said = (message for message in messages if message.get("role") in ("user", "assistant"))
    turns = (Turn(m["role"], _words(m["role"], text_of(m.get("content")))) for m in said)
    return [turn for turn in turns if turn.text]


def text_of(content: Any) -> str:
    if isinstance(content, list):
        parts = (part.get("text") for part in content if isinstance(part, dict))
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _words(role: str, text: str) -> str:
    if role == "assistant":
        return checked_text(without_sources(_THOUGHTS.sub("", text))).strip()
    return checked_text(_APP_SOURCES.sub("", text)).strip()


def _keep_hashes(steps: Sequence[Step]) -> None:
    for step in steps:
        _hashes[step.id] = hash(step.turn)
        if len(_hashes) > _MOST_HASHES:
            _hashes.popitem(last=False)


def _question(steps: Sequence[Step]) -> Step:
    return next(step for step in reversed(steps) if step.turn.role == "user")
