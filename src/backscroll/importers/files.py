"""Files, folders and zip archives, all read the same way and without unpacking to disk."""

import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO, TextIO, cast

from backscroll.errors import InputError, TooLargeError
from backscroll.text.decoding import open_text

MAX_UNPACKED_BYTES = 4_000_000_000
# Chats shrink about twentyfold; only filler shrinks by hundreds.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 50_000_000
MAX_LINE_CHARACTERS = 16_000_000

TEXT_SUFFIXES = {".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv"}
_UTF8_NAME_FLAG = 0x800


@dataclass(eq=False)
class File:
    """A file that can be read any number of times."""

    path: PurePosixPath  # as the user would name it; inside an archive, after the archive's path
    size: int
    opener: Callable[[], IO[bytes]]
    encoding: str = "utf-8"  # known once the text has been opened
    _streams: list[IO[bytes]] = field(default_factory=list)

    @property
    def position(self) -> int:
        return self._streams[0].tell() if self._streams else self.size

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        with _reading(self.path):
            stream = self.opener()
        self._streams.append(stream)
        try:
            with stream, _reading(self.path):
                yield cast(BinaryIO, stream)
        finally:
            self._streams.remove(stream)

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        with self.binary() as stream, open_text(stream) as text:
            self.encoding = text.encoding
            yield text

    def head(self) -> str:
        with self.text() as text:
            return text.read(65_536)

    def lines(self) -> Iterator[str]:
        with self.text() as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise TooLargeError(
                        f"{self.place(number)}: The line is over the limit of "
                        f"{MAX_LINE_CHARACTERS:,} characters: remove or split it."
                    )
                yield line

    def place(self, line: int) -> str:
        return f"{self.path}, line {line}"


def list_files(path: Path, archives: ExitStack) -> list[File]:
    """The file itself, or what could be chats in a folder or archive, which `archives` closes."""
    with _reading(path):
        if path.is_dir():
            found = sorted(p for p in path.rglob("*") if _may_hold_chats(p.relative_to(path)))
            return [file for p in found if p.is_file() for file in list_files(p, archives)]
        if not path.is_file():
            raise InputError(f"{path} is not a file or folder: check the path.")
        with path.open("rb") as stream:
            is_archive = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        if is_archive:
            return _packed_files(path, archives.enter_context(zipfile.ZipFile(path)))
        return [File(PurePosixPath(path.as_posix()), path.stat().st_size, lambda: path.open("rb"))]


def _packed_files(path: Path, archive: zipfile.ZipFile) -> list[File]:
    entries = sorted(archive.infolist(), key=_name)
    wanted = [e for e in entries if not e.is_dir() and _may_hold_chats(_name(e))]
    # zipfile never yields more than the size an entry declares, so the sizes can be trusted.
    by_ratio = max(ALWAYS_UNPACKED_BYTES, path.stat().st_size * MAX_PACKING_RATIO)
    if _size(wanted) > MAX_UNPACKED_BYTES or _size(entries) > by_ratio:
        raise TooLargeError(
            f"{path} unpacks to {_size(entries) / 1e6:,.0f} MB, past the limit of "
            f"{MAX_UNPACKED_BYTES // 10**9} GB or {MAX_PACKING_RATIO} times its size: "
            "if you trust it, unpack it and import the folder."
        )
    if any(entry.flag_bits & 1 for entry in wanted):
        raise InputError(f"{path} is locked with a password: unpack it and import the folder.")
    root = PurePosixPath(path.as_posix())
    return [File(root / _name(e), e.file_size, partial(archive.open, e)) for e in wanted]


def _size(entries: list[zipfile.ZipInfo]) -> int:
    return sum(entry.file_size for entry in entries)


def _name(entry: zipfile.ZipInfo) -> PurePosixPath:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME_FLAG:  # Slack and macOS write UTF-8 without saying so
        name = name.encode("cp437", "replace").decode(errors="replace")
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").lstrip("/"))


def _may_hold_chats(path: Path | PurePosixPath) -> bool:
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
    return not is_hidden and path.suffix.lower() in {*TEXT_SUFFIXES, ".zip"}


@contextmanager
def _reading(path: Path | PurePosixPath) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(
            f"{path}: The archive is cut short or damaged ({error}): download it again."
        ) from error
    except UnicodeError as error:
        raise InputError(f"{path} is not readable text ({error}): save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
