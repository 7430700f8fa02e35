"""Which format a file is in, judged by its content."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import NamedTuple

from backscroll.errors import InputError
from backscroll.importers.files import File
from backscroll.importers.formats import (
    chatgpt,
    claude,
    delimited,
    discord,
    json_lines,
    slack,
    telegram,
    whatsapp,
)
from backscroll.importers.items import Item
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import JsonCursor, open_json


class Format(NamedTuple):
    name: str
    read: Callable[[File, Job], Iterator[Item]] | None  # None: the memory restores it itself

    def items(self, file: File, job: Job) -> Iterator[Item]:
        with _laid_out_as(self.name, file.path):
            yield from self.read(file, job) if self.read else ()


BACKSCROLL = Format("Backscroll", None)
CHATGPT = Format("ChatGPT", chatgpt.read)
CLAUDE = Format("Claude", claude.read)
CSV = Format("CSV", delimited.read)
DISCORD = Format("Discord", discord.read)
JSON_LINES = Format("JSON Lines", json_lines.read)
TELEGRAM = Format("Telegram", telegram.read)
WHATSAPP = Format("WhatsApp", whatsapp.read)

# A key of the first object, with the character that opens its value.
_TELLTALES = {
    ("mapping", "{"): CHATGPT,
    ("chat_messages", "["): CLAUDE,
    ("chats", "{"): TELEGRAM,
    ("left_chats", "{"): TELEGRAM,
    ("personal_information", "{"): TELEGRAM,
}
_TELEGRAM_AUTHORS = {"from", "from_id", "actor", "action"}


def detect_all(files: Sequence[File], job: Job) -> tuple[dict[File, Format], list[File]]:
    """The formats of the files in one folder or archive, and the files that hold no chat."""
    formats: dict[File, Format] = {}
    for root, members in slack.workspaces(files).items():
        with _laid_out_as("Slack", root):
            formats |= dict.fromkeys(members, Format("Slack", slack.Workspace(members).read))
    objections = []
    for file in files:
        try:
            formats[file] = formats.get(file) or detect(file, job)
        except InputError as error:
            objections.append(error)
    # Beside an app's export, a table is somebody's attachment.
    apps = {file: kind for file, kind in formats.items() if kind not in (CSV, JSON_LINES)}
    if not formats:
        raise objections[0]
    return apps or formats, [file for file in files if file not in (apps or formats)]


def detect(file: File, job: Job) -> Format:
    if file.path.suffix == ".zip" and _starts_with(file, b"PK"):
        raise InputError(f"{file.path} is an archive in an archive: unpack the outer one.")
    head = file.head().lstrip("\ufeff \t\r\n")
    if not head:
        raise InputError(f"{file.path} is empty: export it again.")
    is_json = head.removeprefix("[").lstrip().startswith(("{", "]"))
    if found := (_json_format(file) if is_json else whatsapp.style_of(head) and WHATSAPP):
        return found
    is_json = is_json or json_lines.has_a_record_a_line(head)
    if objection := (json_lines if is_json else delimited).objection(file, job.options.columns):
        raise InputError(objection)
    return JSON_LINES if is_json else CSV


@contextmanager
def _laid_out_as(name: str, path: PurePath) -> Iterator[None]:
    """Rows have guards of their own; this one is for what surrounds them."""
    try:
        yield
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not laid out as {name} writes it: export it again.") from error


def _starts_with(file: File, magic: bytes) -> bool:
    with file.binary() as stream:
        return stream.read(len(magic)) == magic


def _json_format(file: File) -> Format | None:
    with open_json(file) as cursor:
        return _format_by_keys(cursor)


def _format_by_keys(cursor: JsonCursor) -> Format | None:
    if cursor.peek() == "[":
        next(cursor.elements(), None)
    if cursor.peek() != "{":
        return None
    seen = {}
    for key in cursor.fields():
        if key == "backscroll_export":
            return BACKSCROLL
        if found := _TELLTALES.get((key, cursor.peek())):
            return found
        if key == "messages" and cursor.peek() == "[":
            return _format_by_row(next(cursor.values(), None), has_guild="guild" in seen)
        seen[key] = cursor.value()
    if seen.get("type") == "message" and "ts" in seen:
        raise InputError(
            f"{cursor.place()}: This is one day of a Slack export: import its whole zip or folder."
        )
    return None


def _format_by_row(row: object, *, has_guild: bool) -> Format | None:
    keys = set(row) if isinstance(row, dict) else set()
    if has_guild or {"author", "timestamp", "isPinned"} <= keys:
        return DISCORD
    is_telegram = "type" in keys and keys & {"date", "date_unixtime"} and keys & _TELEGRAM_AUTHORS
    is_unsupported = isinstance(row, dict) and row.get("type") == "unsupported"  # has no date
    return TELEGRAM if row is None or is_telegram or is_unsupported else None
