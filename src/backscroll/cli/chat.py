"""`backscroll chat`: talk with the assistant, or join a room."""

import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from backscroll.cli.ask import (
    Budget,
    Collections,
    Model,
    PersonaName,
    PersonasFile,
    RoomName,
    assistant_for,
    reply_json,
    show_quotes,
    show_reply,
)
from backscroll.cli.common import Db, Json, fail, note, open_memory, print_json, say
from backscroll.errors import ModelError, TooLargeError
from backscroll.memory import Memory
from backscroll.messages import Message

if TYPE_CHECKING:
    from backscroll.assistant import Assistant, Persona

_GOODBYES = {"/quit", "/exit"}


def chat(
    conversation: Annotated[
        str | None,
        typer.Option("--conversation", "-c", help="Where to talk. Default: your private chat."),
    ] = None,
    room: RoomName = None,
    user: Annotated[str, typer.Option("--user", "-u", help="Who you are.")] = "me",
    persona: PersonaName = None,
    personas: PersonasFile = None,
    collections: Collections = None,
    model: Model = None,
    budget: Budget = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Talk with the assistant, which remembers. End with Ctrl-D or /quit."""
    import asyncio

    from backscroll.assistant import load_personas

    settings = {"personas": personas, "model": model, "context_budget": budget}
    with open_memory(db, worker=None, **settings) as memory, suppress(KeyboardInterrupt):
        names = [persona] if persona else [p.name for p in load_personas(memory.settings.personas)]
        assistants = [assistant_for(memory, name, collections) for name in names]
        if not assistants[0].model.configured:
            note("No chat model, so answers are quotes. Set OPENAI_BASE_URL or OPENAI_API_KEY.")
        if room is not None:
            asyncio.run(_join(memory, room, user, [a.persona for a in assistants], as_json))
        else:
            _converse(assistants[0], conversation or _private_chat(memory, user), user, as_json)


def _private_chat(memory: Memory, user: str) -> str:
    conversation = f"chat-{user}"
    if not memory.access.shelf(conversation):
        memory.create_conversation(conversation, owner=user)
    return conversation


def _converse(assistant: "Assistant", conversation: str, user: str, as_json: bool) -> None:
    import asyncio

    for line in _lines(prompt="> "):
        try:
            message = assistant.memory.add(line, conversation=conversation, sender=user)
            if as_json:
                print_json(reply_json(asyncio.run(assistant.reply(message))))
            else:
                asyncio.run(show_reply(assistant.stream(message, list_sources=False)))
                say()
        except (ModelError, TooLargeError) as error:
            if not sys.stdin.isatty():
                raise
            fail(str(error))  # a person can try again


async def _join(
    memory: Memory, conversation: str, user: str, personas: "list[Persona]", as_json: bool
) -> None:
    import asyncio

    from backscroll.rooms import Room

    typed: asyncio.Queue[str | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def read_keyboard() -> None:
        try:
            for line in _lines(prompt=""):
                loop.call_soon_threadsafe(typed.put_nowait, line)
        finally:
            loop.call_soon_threadsafe(typed.put_nowait, None)

    note(f"In {conversation} as {user}, with {', '.join('@' + p.name for p in personas)}.")
    async with Room(memory, conversation, personas=personas) as room:
        screen = _RoomScreen(memory, conversation, user, as_json)
        room.subscribe(lambda _: screen.show_new())
        threading.Thread(target=read_keyboard, daemon=True).start()  # daemon: it blocks on input
        while (line := await typed.get()) is not None:
            await room.post(line, sender=user)
        await room.idle()
        screen.show_new()


class _RoomScreen:
    """Prints what others say. An event only tells it to look at the log."""

    def __init__(self, memory: Memory, conversation: str, user: str, as_json: bool) -> None:
        self._memory, self._conversation, self._as_json = memory, conversation, as_json
        self._user = memory.access.person(user)
        self._seen = max((m.seq for m in memory.history(conversation)), default=0)

    def show_new(self) -> None:
        latest = self._memory.history(self._conversation, user=self._user, limit=200)
        for message in sorted(latest, key=lambda message: message.seq):
            if message.seq > self._seen and message.sender != self._user:
                self._show(message)
            self._seen = max(self._seen, message.seq)

    def _show(self, message: Message) -> None:
        from backscroll.assistant import resolve_quotes

        quotes = resolve_quotes(self._memory, message, self._user)
        if self._as_json:
            return print_json({"message": message, "sources": quotes})
        say(f"{' '.join(message.speaker.split())}: ", "bold", end="")
        say(message.text.replace("\n", "\n  "))
        return show_quotes(quotes)


def _lines(*, prompt: str) -> Iterator[str]:
    """What is typed, up to a goodbye. On a terminal a prompt comes with line editing."""
    prompt = prompt if sys.stdin.isatty() and sys.stdout.isatty() else ""
    if prompt:
        with suppress(ImportError):  # Windows has its own
            import readline  # noqa: F401
    with suppress(EOFError):
        while (line := input(prompt).strip()) not in _GOODBYES:
            if line:
                yield line


COMMANDS = {"chat": chat}
