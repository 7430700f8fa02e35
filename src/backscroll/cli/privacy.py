"""`forget`, `export` and `link`: an operator's say over people's data."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Annotated

import typer

from backscroll.cli.common import Db, Json, count, note, open_existing, print_json, safe, say
from backscroll.conversations import Erasure
from backscroll.errors import InputError, NotFoundError
from backscroll.memory import Memory

User = Annotated[str | None, typer.Option(help="A person's id; `status --people` lists them.")]
Conversation = Annotated[str | None, typer.Option(help="A conversation's id.")]


def forget(
    message: Annotated[
        str | None, typer.Option(help="A message's id; needs --conversation.")
    ] = None,
    conversation: Conversation = None,
    user: User = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Erase a message, a conversation or a person, for good."""
    if (user is None) == (conversation is None) or (message is not None and user is not None):
        raise InputError("Give --user, --conversation, or --conversation with --message.")
    if sys.stdin.isatty() and not yes:
        what = f"all of {user or conversation!r}" if message is None else f"message {message!r}"
        typer.confirm(safe(f"Erase {what}? This cannot be undone."), abort=True, err=True)
    with open_existing(db) as memory:
        erasure = _erase(memory, message, conversation or "", user)
        is_postgres = memory.db.name.startswith("postgresql://")
    if as_json:
        print_json(erasure)
    else:
        whole = f" and {count(erasure.conversations, 'conversation')}" * bool(erasure.conversations)
        say(f"Erased {count(erasure.messages, 'message')}{whole}.")
    if is_postgres:
        note("Postgres keeps deleted words in its pages, WAL and backups: see docs/erasure.md.")
    elif not erasure.wiped:
        note("The words are not yet gone from the files: another program is reading. Repeat this.")
        raise typer.Exit(1)


def _erase(memory: Memory, message: str | None, conversation: str, user: str | None) -> Erasure:
    if user is not None:
        return memory.forget_user(user, missing_ok=False)
    if message is not None:
        return memory.forget_message(message, conversation=conversation)
    return memory.forget_conversation(conversation, missing_ok=False)


def export(
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
    conversation: Conversation = None,
    user: User = None,
    db: Db = None,
) -> None:
    """Write all data, a conversation's or a person's, in a form that `import` reads back."""
    with open_existing(db) as memory:
        if file is None:
            memory.export(sys.stdout.buffer, conversation=conversation, user=user)
            return
        database = Path(memory.settings.db).expanduser().resolve()
        if str(file.resolve()) in (f"{database}{part}" for part in ("", "-wal", "-shm")):
            raise InputError(f"{file} is the database itself: export to another file.")
        with _replacing(file) as stream:
            total = memory.export(stream, conversation=conversation, user=user)
    say(f"Exported {count(total, 'message')} to {file}.")


@contextmanager
def _replacing(file: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read the file, and a failed export leaves an earlier backup as it was."""
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise InputError(f"Cannot export to {file}: name a file in a folder that exists.")
    with NamedTemporaryFile(dir=file.parent, prefix=file.name, delete=False) as partial:
        try:
            yield partial.file
            partial.flush()
            os.fsync(partial.fileno())
            partial.close()
            Path(partial.name).replace(file)
        finally:
            Path(partial.name).unlink(missing_ok=True)


def link(
    alias: Annotated[str, typer.Argument(help="The id to give up, such as an imported one.")],
    to: Annotated[str, typer.Argument(help="The id that stays.")],
    person: Annotated[
        bool | None,
        typer.Option("--user/--conversation", help="What the ids are, if that is not evident."),
    ] = None,
    db: Db = None,
) -> None:
    """Make two ids one person, or one conversation. Both ids keep working."""
    with open_existing(db) as memory:
        if _names_a_person(memory, alias) if person is None else person:
            memory.link_user(alias, to=to)
        else:
            memory.link_conversation(alias, to=to)
    say(f"{alias} is now {to}.")


def _names_a_person(memory: Memory, id: str) -> bool:
    is_person = memory.access.person(id) in {person.id for person in memory.people()}
    if is_person != (memory.access.shelf(id) is not None):
        return is_person
    if is_person:
        raise InputError(f"{id!r} is a person and a conversation: add --user or --conversation.")
    raise NotFoundError(f"There is no person or conversation {id!r}: see `status --people`.")


COMMANDS = {"forget": forget, "export": export, "link": link}
