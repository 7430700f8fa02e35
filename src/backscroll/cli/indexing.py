"""`rebuild` and `worker`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from backscroll.cli.common import (
    Db,
    Json,
    note,
    open_existing,
    open_memory,
    print_json,
    progress_bar,
    say,
)
from backscroll.indexing import IndexReport
from backscroll.memory import Memory


def rebuild(
    conversation: Annotated[str | None, typer.Option(help="Only this conversation.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Derive the index anew from the messages and documents, as after a change of embedder."""
    with open_existing(db) as memory, progress_bar("Rebuilding") as progress:
        report = memory.rebuild(conversation, progress=progress)
    _show(report, as_json)


def worker(
    once: Annotated[bool, typer.Option("--once", help="Embed what waits, then stop.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Embed new messages, apply retention, and send notifications, until stopped."""
    if once:
        with open_memory(db) as memory, progress_bar("Embedding") as progress:
            report = memory.index(progress=progress)
        return _show(report, as_json)
    import asyncio

    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with open_memory(db, worker=True, lazy=False) as memory, suppress(KeyboardInterrupt):
        note(f"Working on {memory.db.name}. Ctrl-C stops.")
        asyncio.run(_keep_running(memory))
    return None


async def _keep_running(memory: Memory) -> None:
    import asyncio

    from backscroll.runtime import background

    async with background(memory):
        await asyncio.Event().wait()


def _show(report: IndexReport, as_json: bool) -> None:
    if as_json:
        return print_json(report)
    skipped = f", {report.skipped:,} blank or rejected" if report.skipped else ""
    counts = f"{report.embedded:,} embedded, {report.reused:,} reused{skipped}"
    return say(f"{counts}, in {report.seconds:.1f} s.")


COMMANDS = {"rebuild": rebuild, "worker": worker}
