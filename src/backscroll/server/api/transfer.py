"""Importing other apps' exports, and exporting."""

import asyncio
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from backscroll.errors import InputError
from backscroll.importers import ImportOptions, ImportReport, import_files
from backscroll.memory import Memory
from backscroll.server.api.routing import FILE_BODY, area
from backscroll.server.caller import Who
from backscroll.server.streams import Chunks, EventStream, event

router = area("import and export")

_PROGRESS_SECONDS = 0.25


def _folder() -> Iterator[Path]:
    """Lasts until the response has been sent."""
    with tempfile.TemporaryDirectory(prefix="backscroll-") as folder:
        yield Path(folder)


Folder = Annotated[Path, Depends(_folder)]


@router.post("/imports", response_class=EventStream, status_code=200, openapi_extra=FILE_BODY)
async def import_export(
    request: Request,
    who: Who,
    folder: Folder,
    name: Annotated[str, Query(description="Some formats take a chat's title from it.")] = "export",
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    conversation: Annotated[str | None, Query(description="For a file that names none.")] = None,
    dry_run: bool = False,
) -> EventStream:
    """Streams `progress` events (`done` and `total` bytes), and then `report` or `error`.

    The user acted for owns the export. What a user key imports is private to that user.
    """
    options = ImportOptions(
        owner=who.user,
        private_to=who.key.user,
        timezone=timezone,
        date_order=date_order,
        conversation=conversation,
        dry_run=dry_run,
    )
    path = folder / _base_name(name)
    with path.open("wb") as file:
        async for block in request.stream():
            await asyncio.to_thread(file.write, block)
    return EventStream(_importing(who.memory, path, options))


@router.get("/export", response_class=FileResponse)
def export(who: Who, folder: Folder, conversation: str | None = None) -> FileResponse:
    """The data of the user acted for, of a conversation, or all. `/api/imports` reads it back."""
    if conversation is not None:
        who.require_manager(conversation)
    path = folder / "backscroll.jsonl"
    with path.open("wb") as file:
        who.memory.export(file, conversation=conversation, user=None if conversation else who.user)
    return FileResponse(path, media_type="application/jsonl", filename=path.name)


async def _importing(memory: Memory, path: Path, options: ImportOptions) -> Chunks:
    progress = {"done": 0, "total": path.stat().st_size}

    def note(done: int, total: int) -> None:
        progress.update(done=done, total=total)

    # Not asyncio's few threads, which replies need: an import can hold one for minutes.
    job = asyncio.create_task(run_in_threadpool(_import, memory, path, options, note))
    while not job.done():
        yield event("progress", progress)
        await asyncio.wait([job], timeout=_PROGRESS_SECONDS)
    yield event("report", job.result())


def _import(
    memory: Memory, path: Path, options: ImportOptions, progress: Callable[[int, int], None]
) -> ImportReport:
    """Its messages name the file as the caller knows it, without the server's folder."""
    folder = f"{path.parent}{os.sep}"
    try:
        report = import_files(memory, [path], options, progress=progress)
    except InputError as error:
        raise type(error)(str(error).replace(folder, "")) from error
    for lines in (report.problems, report.notes):
        lines[:] = [line.replace(folder, "") for line in lines]
    return report


def _base_name(name: str) -> str:
    """A plain file name, whatever was sent."""
    base = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(". ")
    return base.encode()[-200:].decode(errors="ignore") or "export"
