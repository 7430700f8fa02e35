"""`catchup` and `notify`: what someone missed, and what they want to be told."""

import asyncio
from typing import TYPE_CHECKING, Annotated

import typer

from backscroll.cli.common import Db, Json, open_existing, print_json, say
from backscroll.errors import NotFoundError
from backscroll.memory import Memory

if TYPE_CHECKING:
    from backscroll.attention import CatchUp


def catchup(
    user: Annotated[str, typer.Option(help="The id of the person to catch up.")],
    conversation: Annotated[str | None, typer.Option(help="Only this conversation.")] = None,
    mark_read: Annotated[bool, typer.Option("--mark-read", help="Then mark it as read.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show what someone missed: what needs them first, then the rest by conversation."""
    with open_existing(db) as memory:
        if not memory.access.scope(user=user, conversation=conversation).shelves:
            place = f"a conversation {conversation!r}" if conversation else "any conversation"
            raise NotFoundError(f"{user!r} is not in {place}: check the spelling, and --db.")
        missed = memory.attention.catch_up(user, conversation=conversation)
        summary = _summary(memory, missed, conversation)
        if as_json:
            fields = ("user", "needs_you", "more", "conversations")
            print_json({name: getattr(missed, name) for name in fields} | {"summary": summary})
        else:
            say(summary or missed.text())
        if mark_read:
            memory.attention.mark_read_many(missed.markers)


def _summary(memory: Memory, missed: "CatchUp", conversation: str | None) -> str | None:
    from backscroll.assistant import Assistant

    assistant = Assistant(memory)
    if not missed or not assistant.model.configured:
        return None
    return asyncio.run(assistant.catch_up(missed.user, conversation=conversation)).text


def notify(
    users: Annotated[list[str], typer.Option("--user", help="Whose. Repeat it for several.")],
    change: Annotated[
        list[str] | None,
        typer.Argument(help="Such as: on, off, quiet 22:00-08:00, timezone Europe/Lisbon."),
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show or change notification preferences."""
    from backscroll.attention import parse_changes

    with open_existing(db) as memory:
        if change:
            changes = parse_changes(" ".join(change))
            memory.attention.set_preferences_many(dict.fromkeys(users, changes))
        preferences = {user: memory.attention.preferences(user) for user in users}
    if as_json:
        print_json(preferences)
    else:
        say("\n\n".join(f"{user}\n{own.describe()}" for user, own in preferences.items()))


COMMANDS = {"catchup": catchup, "notify": notify}
