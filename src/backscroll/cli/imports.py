"""`backscroll import`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from backscroll.cli.common import (
    Db,
    Json,
    count,
    fail,
    note,
    open_memory,
    print_json,
    print_table,
    progress_bar,
    say,
)
from backscroll.errors import EmbedderError, InputError
from backscroll.memory import Memory
from backscroll.settings import load_settings

if TYPE_CHECKING:
    from backscroll.importers import ImportReport

_LISTED_CONVERSATIONS = 10


def import_(
    files: Annotated[list[Path], typer.Argument(help="Exports, folders or zip archives.")],
    owner: Annotated[
        str | None,
        typer.Option("--as", metavar="USER", help="Whose export this is: she can search it all."),
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="For times without one, e.g. Asia/Tokyo. Default: UTC."),
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="For dates like 01/02/2024.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=COLUMN,…", help="E.g. text=body,sender=user_id."),
    ] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="For WhatsApp, and tables that name none.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Preview; store nothing.")] = False,
    index: Annotated[bool, typer.Option(help="Embed afterwards, newest first.")] = True,
    db: Db = None,
    json: Json = False,
) -> None:
    """Import Telegram, WhatsApp, Slack, Discord, ChatGPT or Claude exports, JSON Lines or CSV."""
    from backscroll.importers import ImportOptions, import_files

    options = ImportOptions(
        owner=owner,
        timezone=timezone,
        date_order=date_order and date_order.lower(),
        columns=_parse_map(columns or []),
        conversation=conversation,
        dry_run=dry_run,
    )
    with _destination(db, dry_run) as memory:
        with progress_bar("Importing") as progress:
            report = import_files(memory, files, options, progress=progress)
        if json:
            print_json(asdict(report) | {"dry_run": dry_run})
        else:
            _summarise(report, dry_run)
        for problem in report.problems:
            fail(problem)
        if index and not dry_run and not memory.settings.lazy:
            _embed(memory)
    if report.problems:
        raise typer.Exit(1)


def _parse_map(flags: list[str]) -> dict[str, str]:
    pairs = [pair.partition("=") for flag in flags for pair in flag.split(",") if pair.strip()]
    if not all(field.strip() and column.strip() for field, _, column in pairs):
        raise InputError("Write --map as FIELD=COLUMN pairs, like text=body,sender=user_id.")
    return {field.strip().lower(): column.strip() for field, _, column in pairs}


@contextmanager
def _destination(db: str | None, dry_run: bool) -> Iterator[Memory]:
    """A dry run does not even leave an empty database behind."""
    location = load_settings(db=db).db
    is_new = "://" not in location and not Path(location).expanduser().exists()
    with (
        TemporaryDirectory() as scratch,
        open_memory(f"{scratch}/empty.db" if dry_run and is_new else db) as memory,
    ):
        yield memory


def _summarise(report: "ImportReport", dry_run: bool) -> None:
    if report.preview:
        rows = (
            (f"{m.sent_at:%Y-%m-%d %H:%M} UTC", m.speaker, " ".join(m.text[:70].split()))
            for m in report.preview
        )
        print_table(("Sent", "From", "Text"), rows)
        say()
    edited = f"{report.edited:,} edited, " if report.edited else ""
    say(
        f"{'Dry run, nothing stored. ' if dry_run else ''}{', '.join(report.formats)}: "
        f"{report.added:,} {'to add' if dry_run else 'added'}, {report.existing:,} already there, "
        f"{edited}{sum(report.skipped.values()):,} skipped."
    )
    for reason, number in report.skipped.items():
        say(f"  {reason}: {number:,}")
    _list_conversations(report.conversations)
    for text in report.notes:
        note(text)


def _list_conversations(titles: dict[str, str | None]) -> None:
    if titles:
        say(f"In {count(len(titles), 'conversation')}:")
    for id, title in list(titles.items())[:_LISTED_CONVERSATIONS]:
        say(f"  {id}  {' '.join((title or '').split())}".rstrip())
    if len(titles) > _LISTED_CONVERSATIONS:
        say("  … `backscroll status` lists them all.")


def _embed(memory: Memory) -> None:
    resume = "Keyword search works already. To go on, import again or run `backscroll worker`."
    try:
        with progress_bar("Keyword search works now. Embedding (Ctrl-C is safe)") as progress:
            memory.index(progress=progress)
    except EmbedderError as error:
        note(f"Not embedded yet: {error} {resume}")
    except KeyboardInterrupt:
        note(f"Embedding stopped. {resume}")
        raise


COMMANDS = {"import": import_}
