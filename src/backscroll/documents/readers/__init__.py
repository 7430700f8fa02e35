"""Files to documents. Each format has a module whose `read` turns bytes into an outline."""

import gzip
import zlib
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib import import_module
from io import BytesIO
from pathlib import PurePath

from backscroll.documents.model import Document
from backscroll.documents.readers.outline import Outline
from backscroll.errors import InputError, TooLargeError
from backscroll.messages import checked_id

MAX_FILE_BYTES = 100_000_000

# By name, so that a parser is imported only when its format turns up.
SUFFIXES = {
    ".docx": "word",
    ".htm": "html",
    ".html": "html",
    ".markdown": "markdown",
    ".md": "markdown",
    ".mdx": "markdown",
    ".pdf": "pdf",
    ".rst": "plain",
    ".text": "plain",
    ".txt": "plain",
    ".xhtml": "html",
    "": "plain",
}


def read(
    data: bytes,
    name: str,
    *,
    title: str | None = None,
    tags: Sequence[str] = (),
    date: datetime | None = None,
    warn: Callable[[str], None] | None = None,
) -> Document:
    """The document in a file. A title or date given here overrules the file's own.

    `warn` is told of a part of the file that could not be read.
    """
    file = PurePath(checked_id(name, "document"))
    if not isinstance(data, bytes):
        raise InputError(f"Give its content as bytes, not {type(data).__name__}.")
    check(file, len(data))
    if file.suffix.lower() == ".gz":
        file, data = PurePath(file.stem), _unzipped(data)
        check(file, len(data))
    outline: Outline = import_module(f"{__name__}.{SUFFIXES[suffix(file)]}").read(data)
    if not (sections := outline.sections()):
        raise InputError("It holds no text: check that it is the right file.")
    if warn and outline.warning:
        warn(outline.warning)
    return Document(
        id=name,
        sections=sections,
        title=title or outline.title or file.stem,
        tags=[*tags, *outline.tags],
        date=date or outline.date,
    )


def check(file: PurePath, size: int) -> None:
    """Refuse what can be refused before a byte is read."""
    if suffix(file) not in SUFFIXES:
        raise InputError(
            f"{suffix(file)} files cannot be read: save it as Markdown, text, HTML, PDF or DOCX."
        )
    if size > MAX_FILE_BYTES:
        raise TooLargeError(f"It is over the limit of {MAX_FILE_BYTES // 10**6} MB: split it.")


def suffix(file: PurePath) -> str:
    """What tells the format. Linux packages ship their manuals gzipped."""
    return PurePath(file.name.lower().removesuffix(".gz")).suffix


def _unzipped(data: bytes) -> bytes:
    try:
        return gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("It is broken or not gzipped: download it again.") from error
