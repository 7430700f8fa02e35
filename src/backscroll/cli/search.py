"""`backscroll search`, and the options that say whose memory a command reads."""

from datetime import datetime
from typing import Annotated

import typer
from rich.text import Text

from backscroll.cli.common import Db, Json, console, note, open_existing, print_json, safe, say
from backscroll.context import explain
from backscroll.errors import InputError, NotFoundError
from backscroll.memory import Memory
from backscroll.messages import Hit
from backscroll.text.quoting import day


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it like 2024-05-31 or 2024-05-31T14:00+02:00") from None


def _time_option(help: str) -> object:
    return typer.Option(parser=_moment, metavar="DATE", help=help)


Words = Annotated[list[str], typer.Argument(metavar="TEXT", show_default=False)]
Conversation = Annotated[
    str | None, typer.Option("--conversation", "-c", help="A conversation's id. Default: all.")
]
User = Annotated[str | None, typer.Option("--user", "-u", help="Only what this person may read.")]
Now = Annotated[datetime | None, _time_option('What "last week" counts from. Default: now.')]


def search(
    words: Words,
    conversation: Conversation = None,
    user: User = None,
    sender: Annotated[list[str] | None, typer.Option(help="Only this sender's messages.")] = None,
    after: Annotated[datetime | None, _time_option("Only from this time on.")] = None,
    before: Annotated[datetime | None, _time_option("Only before this time.")] = None,
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="KEY=TEXT", help="Only with this metadata.")
    ] = None,
    having: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Only with this: phone, place:Paris.")
    ] = None,
    prefer: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Rank messages with this tag higher.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="Most results.")] = 10,
    now: Now = None,
    why: Annotated[bool, typer.Option("--why", help="Show what each score is made of.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Find messages by keyword and by meaning."""
    with open_existing(db) as memory:
        check_scope(memory, conversation, user)
        hits = memory.search(
            joined(words),
            conversation=conversation,
            user=user,
            everything=True,
            limit=limit,
            now=now,
            sender=sender or None,
            having=having or (),
            prefer=prefer or (),
            after=after,
            before=before,
            metadata=dict(map(_pair, metadata or ())),
        )
    if as_json:
        return print_json(hits)
    for hit in hits:
        show_hit(hit, why=why)
    return None if hits else note("Nothing found. `backscroll status` shows what is stored.")


def joined(words: list[str]) -> str:
    if text := " ".join(words).strip():
        return text
    raise InputError("The text is empty: say what to look for.")


def check_scope(memory: Memory, conversation: str | None, user: str | None) -> None:
    """A mistyped id should not look like an empty memory."""
    if conversation is not None and not memory.access.shelf(conversation):
        raise NotFoundError(f"There is no conversation {conversation!r}: `status` lists them.")
    if user is not None and not memory.access.scope(conversation=conversation, user=user).shelves:
        place = repr(conversation) if conversation else "any conversation"
        note(f"{user!r} is not a member of {place}. Ids are exact, and case counts.")


def show_hit(hit: Hit, *, why: bool) -> None:
    message = hit.message
    when = f"{day(message.sent_at)} {message.sent_at:%H:%M}"
    say(" ".join(f"{message.speaker}, {when}".split()), "bold", end="")
    say(" " + " ".join(f"in {message.conversation}, id {message.id}".split()), "dim")
    paragraph(hit.excerpt, indent=2)
    if why:
        paragraph(f"score {hit.score:.2f}: {explain(hit)}", "dim", indent=2)


def paragraph(text: str, style: str | None = None, *, indent: int = 0) -> None:
    """One line for a pipe. On a terminal it breaks between words, and keeps its indent."""
    line = Text(safe(" ".join(text.split())))
    for part in line.wrap(console, console.width - indent) if console.is_terminal else [line]:
        say(" " * indent + part.plain.rstrip(), style)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"Write --metadata as KEY=TEXT, not {text!r}.")
    return key, value


COMMANDS = {"search": search}
