"""What the commands share: options, opening the memory, and printing."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic_core import to_json
from rich.console import Console
from rich.text import Text

from backscroll.errors import NotFoundError
from backscroll.indexing import Progress
from backscroll.memory import Memory
from backscroll.settings import load_settings


def _or_before_command(context: typer.Context, db: str | None) -> str | None:
    """`backscroll --db X status` is `backscroll status --db X`."""
    return context.find_root().params.get("db") if db is None else db


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="FILE|URL",
        callback=_or_before_command,
        help="A SQLite file or a postgresql:// URL. Default: BACKSCROLL_DB, or your data folder.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Control characters and bidirectional overrides would let a message repaint the terminal.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def open_memory(db: str | None, *, worker: bool | None = False, **settings: Any) -> Memory:
    """Commands that keep running pass `worker=None`, which leaves it to the settings."""
    return Memory(db, worker=worker, **settings)


def missing_file(db: str | None) -> str | None:
    """The database's location, if opening it would create a file."""
    location = load_settings(db=db).db
    is_file = "://" not in location and location != ":memory:"
    return location if is_file and not Path(location).expanduser().exists() else None


def open_existing(db: str | None, **settings: Any) -> Memory:
    """For commands that would seem to succeed on the empty database of a mistyped path."""
    if location := missing_file(db):
        raise NotFoundError(f"There is no database at {location}: check --db, or `import` first.")
    return open_memory(db, **settings)


def safe(text: str) -> str:
    return _UNSAFE.sub("", text)


def say(text: str = "", style: str | None = None, *, end: str = "\n") -> None:
    console.print(safe(text), style=style, end=end)


def note(text: str) -> None:
    """For the person, not for a pipe."""
    errors.print(safe(text), style="yellow")


def fail(text: str) -> None:
    errors.print(safe(text), style="red")


def print_json(value: object) -> None:
    """Dataclasses and datetimes included."""
    sys.stdout.write(
        to_json(value, indent=2, ensure_ascii=True, inf_nan_mode="null").decode() + "\n"
    )


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Column, Table

    headers = (Column(name, overflow="fold") for name in columns)
    table = Table(*headers, box=None, pad_edge=False, header_style="dim")
    for row in rows:
        table.add_row(*(Text("" if cell is None else safe(str(cell))) for cell in row))
    console.print(table, soft_wrap=False, width=None if console.is_terminal else 1000)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yields a function of (done, total). The bar shows only on a terminal."""
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=errors, transient=True, disable=not errors.is_terminal
    ) as bar:
        task = bar.add_task(safe(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
