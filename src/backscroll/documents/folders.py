"""Keeping a collection in step with files and folders."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from itertools import chain
from pathlib import Path

from backscroll.documents import readers
from backscroll.documents.model import Document, Origin
from backscroll.errors import InputError
from backscroll.indexing import Progress
from backscroll.messages import clean

_EMPTY = "It is empty, so its documents were kept: mount it, or use `docs remove`."
_LINKED = "It is a link to a folder elsewhere, and was not followed: add it by name."


@dataclass(slots=True, kw_only=True)
class FolderReport:
    """Document ids by what happened to them, and the paths of files that did not go in."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # unreadable, each with the reason
    ignored: list[str] = field(default_factory=list)  # in a folder, and not of a known type
    warnings: dict[str, str] = field(default_factory=dict)  # what else was left out, by path


@dataclass(frozen=True, slots=True)
class Labels:
    """What the user says about the files. What they leave out stays as they last said it."""

    title: str | None
    tags: tuple[str, ...]
    date: datetime | None


class FolderScan:
    """Compares files with what a collection holds. A document's identity is its file's path."""

    def __init__(self, known: Mapping[str, Origin | None], labels: Labels) -> None:
        self.report = FolderReport()
        self._known = dict(known)
        self._ids = {origin.path: id for id, origin in known.items() if origin}
        self._labels = labels
        self._walked: list[Path] = []  # the folders asked for, unless they are empty

    def changed(self, paths: Sequence[Path], progress: Progress | None) -> Iterator[Document]:
        found: dict[str, tuple[Path, Path]] = {}
        for file, root in chain.from_iterable(map(self._files, paths)):
            real = os.path.realpath(file)  # links do not count twice
            if real not in found or str(file) in self._ids:
                found[real] = file, root
        if self._labels.title and len(found) > 1:
            raise InputError("A title is for one file: add the files one by one, or give none.")
        for done, (file, root) in enumerate(found.values(), start=1):
            try:
                yield from self._read(file, root)
            except (InputError, OSError) as error:
                self._skip(file, error)
            if progress:
                progress(done, len(found))

    def vanished(self) -> list[str]:
        """The documents whose files were in the scanned folders and are no more."""
        return [id for id, file in self._known_in(self._walked) if _is_gone(file)]

    def _known_in(self, folders: Sequence[Path]) -> list[tuple[str, Path]]:
        files = ((id, Path(origin.path)) for id, origin in self._known.items() if origin)
        return [(id, file) for id, file in files if any(map(file.is_relative_to, folders))]

    def _files(self, path: Path) -> Iterator[tuple[Path, Path]]:
        """Each file, with the folder that its id is relative to."""
        if not _is_folder(path):
            root = Path(os.path.realpath(path.parent))
            yield root / path.name, root
            return
        root = path.resolve()
        entries = list(self._walk(root))
        if entries:
            self._walked.append(root)
        elif self._known_in([root]):  # which is how a drive looks when it is not mounted
            self.report.skipped.setdefault(str(root), _EMPTY)
        for file in entries:
            if _is_folder(file):
                if not file.resolve().is_relative_to(root):
                    self.report.warnings[str(file)] = _LINKED
            elif readers.suffix(file) and readers.suffix(file) in readers.SUFFIXES:
                yield file, root
            else:
                self.report.ignored.append(str(file))

    def _walk(self, root: Path) -> Iterator[Path]:
        """Files, and links to folders, which are not followed: they can lead anywhere."""
        for folder, folders, names in os.walk(root, onerror=lambda e: self._skip(e.filename, e)):
            folders[:] = sorted(filter(_is_shown, folders))
            yield from (Path(folder, name) for name in sorted(filter(_is_shown, names)))
            yield from filter(os.path.islink, (Path(folder, name) for name in folders))

    def _read(self, file: Path, root: Path) -> Iterator[Document]:
        status = file.stat()
        readers.check(file, status.st_size)
        if not file.is_file():
            raise InputError("It is not a regular file: copy its content into one.")
        if clean(str(file)) != str(file):
            raise InputError("Its path is not valid UTF-8: rename it.")
        data = file.read_bytes()
        digest = sha256(data).hexdigest()
        id = self._ids.get(str(file)) or self._free_id(file, root, digest)
        origin = self._origin(self._known.get(id) or Origin(path="", digest=""), file, digest)
        if origin == self._known.get(id):
            self.report.unchanged.append(id)
            return
        warn = partial(self.report.warnings.__setitem__, str(file))
        document = readers.read(
            data, id, title=origin.title, tags=origin.tags, date=origin.date, warn=warn
        )
        (self.report.updated if id in self._known else self.report.added).append(id)
        self._known[id] = origin
        modified = datetime.fromtimestamp(status.st_mtime, UTC)
        yield replace(document, origin=origin, date=document.date or modified)

    def _origin(self, last: Origin, file: Path, digest: str) -> Origin:
        return Origin(
            path=str(file),
            digest=digest,
            title=self._labels.title or last.title,
            tags=self._labels.tags or last.tags,
            date=self._labels.date or last.date,
        )

    def _free_id(self, file: Path, root: Path, digest: str) -> str:
        """The path within the folder, with as many parents as it takes to replace no other file."""
        for base in (root, *root.parents):
            id = file.relative_to(base).as_posix()
            holder = self._known.get(id)
            has_moved = holder and holder.digest == digest and _is_gone(Path(holder.path))
            if id not in self._known or has_moved:
                return id
        return file.as_posix()

    def _skip(self, file: Path | str, error: Exception) -> None:
        reason = f"{error.strerror}: check the path." if isinstance(error, OSError) else str(error)
        self.report.skipped[str(file)] = reason


def _is_shown(name: str) -> bool:
    """Not hidden, not Word's lock file, and not what a package manager or macOS's zip left."""
    return not name.startswith((".", "~$")) and name not in ("node_modules", "__MACOSX")


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where permission is denied)


def _is_gone(file: Path) -> bool:
    """A file that merely cannot be reached, or a link to one, still counts as there."""
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
