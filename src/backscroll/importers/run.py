"""The importer's one entry point."""

import logging
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from backscroll.errors import AccessError, InputError
from backscroll.importers.detection import Format, detect_all
from backscroll.importers.files import File, list_files
from backscroll.importers.items import Note, Skip
from backscroll.importers.job import Job
from backscroll.importers.options import ImportOptions
from backscroll.importers.report import ImportReport
from backscroll.importers.writer import Writer
from backscroll.memory import Memory
from backscroll.text.language import is_english

logger = logging.getLogger(__name__)

Location = str | PathLike[str]

_LINK = re.compile(r"https?://\S+")
_ENOUGH_TO_JUDGE = 100  # characters
_CODE_PAGE = (
    "{file.path} is not Unicode, and was read as {file.encoding}. "
    "If its letters look wrong, save it as UTF-8."
)
_NOT_ENGLISH = Note(
    "This does not look like English. Keywords work already; to search by meaning too, "
    "set BACKSCROLL_MULTILINGUAL=true and run `backscroll rebuild`."
)


def import_files(
    memory: Memory,
    paths: Location | Iterable[Location],
    options: ImportOptions | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> ImportReport:
    """Import exports, folders and zip archives. `progress` gets the bytes read and their total.

    The messages can be found by keyword on return; the worker or `memory.index()` embeds them.
    """
    job, report = Job(memory, options or ImportOptions()), ImportReport()
    locations = [paths] if isinstance(paths, str | PathLike) else paths
    with ExitStack() as archives:
        files: dict[File, Format] = {}
        for location in locations:
            files |= _recognised(Path(location), archives, job, report)
        _import(files, job, report, progress or (lambda done, total: None))
    logger.info("imported", extra={"added": report.added, "existing": report.existing})
    return report


def _recognised(
    path: Path, archives: ExitStack, job: Job, report: ImportReport
) -> dict[File, Format]:
    if not (files := list_files(path, archives)):
        raise InputError(
            f"{path} holds no JSON, text or CSV file: export the chat as one of these."
        )
    formats, others = detect_all(files, job)
    if others:
        names = ", ".join(file.path.name for file in others[:5]) + ", …" * (len(others) > 5)
        report.note(Note(f"Passed over in {path}, as no part of a chat export: {names}."))
    return formats


def _import(
    files: dict[File, Format], job: Job, report: ImportReport, progress: Callable[[int, int], None]
) -> None:
    done, total = 0, sum(file.size for file in files)
    writer = Writer(job, report, lambda: progress(done + file.position, total))
    for file, format in files.items():
        report.formats[format.name] = report.formats.get(format.name, 0) + 1
        try:
            if format.read:
                writer.write(format.items(file, job))
            else:
                _restore(file, job, report, writer)
        except InputError as error:
            writer.flush()
            if not (report.added or report.existing):
                raise
            report.skip(Skip("files not read to the end", str(error)))
        if not file.encoding.lower().startswith("utf"):  # a code page can only be guessed
            report.note(Note(_CODE_PAGE.format(file=file)))
        done += file.size
    if _needs_multilingual_model(writer.sample, job.memory):
        report.note(_NOT_ENGLISH)


def _restore(file: File, job: Job, report: ImportReport, writer: Writer) -> None:
    if job.options.private_to:
        raise AccessError("Only the operator can restore a Backscroll export: use a service key.")
    if job.options.dry_run:
        report.note(Note(f"{file.path} is a Backscroll export, which a dry run does not count."))
        return
    with file.binary() as stream:
        writer.count(job.memory.restore(stream))


def _needs_multilingual_model(sample: list[str], memory: Memory) -> bool:
    settings = memory.settings
    is_default = not (settings.multilingual or settings.embedding_model or settings.embedding_url)
    prose = _LINK.sub("", "\n".join(sample))
    is_enough = len(prose) >= _ENOUGH_TO_JUDGE or not prose.isascii()
    return is_default and is_enough and not is_english(prose.splitlines())
