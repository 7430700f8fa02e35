"""`backscroll ask` and `backscroll inspect`: one question, and the prompt behind it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscroll.cli.common import Db, Json, count, open_existing, print_json, say
from backscroll.cli.search import (
    Conversation,
    Now,
    User,
    Words,
    check_scope,
    joined,
    paragraph,
    show_hit,
)
from backscroll.context import explain
from backscroll.errors import InputError, NotFoundError
from backscroll.memory import Memory
from backscroll.messages import Message

if TYPE_CHECKING:
    from backscroll.assistant import Assistant, Options, Quote, Reply, ReplyStream, Turn

PersonaName = Annotated[
    str | None, typer.Option("--persona", help="Which persona answers. Default: the first.")
]
PersonasFile = Annotated[
    Path | None, typer.Option("--personas", metavar="FILE", help="A TOML file of personas.")
]
Collections = Annotated[
    list[str] | None,
    typer.Option("--collection", help="Documents to read. Default: the persona's."),
]
Model = Annotated[str | None, typer.Option(help="The chat model. Default: BACKSCROLL_MODEL.")]
Budget = Annotated[int | None, typer.Option(min=1, help="Most tokens in the prompt.")]
RoomName = Annotated[
    str | None, typer.Option("--room", help="A group conversation in which personas take turns.")
]


def ask(
    words: Words,
    conversation: Conversation = None,
    user: User = None,
    persona: PersonaName = None,
    personas: PersonasFile = None,
    collections: Collections = None,
    model: Model = None,
    budget: Budget = None,
    now: Now = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Answer a question from messages and documents. Nothing is added to any conversation."""
    import asyncio

    with open_existing(db, personas=personas, model=model, context_budget=budget) as memory:
        check_scope(memory, conversation, user)
        assistant = assistant_for(memory, persona, collections)
        options: Options = {
            "conversation": conversation,
            "user": user,
            "everything": True,
            "now": now,
        }
        if as_json:
            print_json(reply_json(asyncio.run(assistant.reply(joined(words), **options))))
        else:
            asyncio.run(show_reply(assistant.stream(joined(words), list_sources=False, **options)))


def inspect(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="Default: the message that would be answered next."),
    ] = None,
    conversation: Conversation = None,
    room: RoomName = None,
    user: User = None,
    persona: PersonaName = None,
    personas: PersonasFile = None,
    collections: Collections = None,
    budget: Budget = None,
    now: Now = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show the exact prompt for a question, and why each part of it was recalled."""
    import asyncio

    conversation = room or conversation
    with open_existing(db, personas=personas, context_budget=budget) as memory:
        check_scope(memory, conversation, user)
        assistant = assistant_for(memory, persona, collections)
        subject, burst = (joined(words), []) if words else _next_up(assistant, conversation)
        preparing = assistant.prepare(
            subject,
            conversation=conversation,
            user=user,
            everything=True,
            burst=burst,
            recent=memory.settings.room_recent if room or burst else None,
            now=now,
        )
        turn = asyncio.run(preparing)
    if as_json:
        print_json(_turn_json(turn))
    else:
        _show_turn(turn, memory.settings.context_budget)


def assistant_for(memory: Memory, name: str | None, collections: list[str] | None) -> "Assistant":
    from backscroll.assistant import Assistant, find_persona

    persona = find_persona(memory.settings.personas, name)
    for id in collections or ():
        if not memory.access.collections([id]).shelves:
            raise NotFoundError(f"There is no collection {id!r}: `docs list` shows them.")
    return Assistant(memory, replace(persona, collections=collections or persona.collections))


async def show_reply(stream: "ReplyStream") -> None:
    text = ""
    try:
        async for text in stream:
            say(text, end="")
    finally:
        if text:
            say()
    show_quotes(stream.reply.quotes)
    if stream.reply.cached:
        say("(from the answer cache)", "dim")


def show_quotes(quotes: "Sequence[Quote]") -> None:
    if quotes:
        say()
    for quote in quotes:
        say(f"[{quote.marker}] {quote.label}", "bold")
        paragraph(f'"{quote.text}"', indent=4)


def reply_json(reply: "Reply") -> dict[str, object]:
    return {
        "answer": reply.words,
        "sources": reply.quotes,
        "intent": reply.turn.intent,
        "cached": reply.cached,
    }


def _next_up(assistant: "Assistant", conversation: str | None) -> tuple[Message, list[Message]]:
    """What the persona has yet to answer, or else the last thing that a person said."""
    from backscroll.rooms import pending

    if conversation is None:
        raise InputError("Give a text to inspect, or name a --conversation or a --room.")
    message, burst = pending(assistant.memory, conversation, assistant.persona)
    said = [m for m in assistant.memory.history(conversation, limit=100) if m.role == "user"]
    if not (message or said):
        raise InputError(f"Nobody has spoken in {conversation!r} lately: give a text to inspect.")
    return message or said[-1], burst


def _turn_json(turn: "Turn") -> dict[str, object]:
    return {
        "intent": turn.intent,
        "turn_type": turn.turn_type,
        "rewrite": turn.rewrite,
        "tokens": turn.context.tokens,
        "messages": turn.messages,
        "recent": turn.context.recent,
        "recalled": turn.context.recalled,
        "passages": turn.passages,
    }


def _show_turn(turn: "Turn", budget: int) -> None:
    for message in turn.messages:
        say(f"--- {message['role']}", "bold cyan")
        say(message["content"])
    context = turn.context
    say(f"\n=== At most {context.tokens:,} of {budget:,} tokens", "bold cyan")
    facts = {"Intent": turn.intent, "Turn": turn.turn_type, "Rewrite": turn.rewrite}
    say("; ".join(f"{name}: {value}" for name, value in facts.items() if value))
    parts = count(len(context.recent), "recent message"), count(len(turn.passages), "passage")
    say(f"{parts[0]}, {len(context.recalled)} recalled, {parts[1]}\n")
    for hit in sorted(context.recalled, key=lambda hit: -hit.score):
        show_hit(hit, why=True)
    for number, passage in enumerate(turn.passages, start=1):
        say(f"[^{number}] {passage.location}", "bold")
        say(f"  score {passage.score:.2f}: {explain(passage)}", "dim")


COMMANDS = {"ask": ask, "inspect": inspect}
