"""What CSV and JSON Lines share: a row a message, with ids kept exactly as they are."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from typing import Any, cast

from backscroll.errors import InputError
from backscroll.importers.columns import match_columns, missing_column
from backscroll.importers.files import File
from backscroll.importers.items import WORDLESS, Chat, Item, Json, Note, Skip, guarded
from backscroll.importers.job import Job
from backscroll.importers.recognition import UNNAMED, recognise
from backscroll.importers.slots import Ordinals, Slotted
from backscroll.importers.times import AmbiguousTimesError, Times, has_date_and_time
from backscroll.messages import ROLES, Message, Role, utc_now

Rows = Callable[[], Iterator[tuple[int, Json | Skip]]]  # each row with its line

_ROLES = {role: role for role in ROLES} | dict.fromkeys(("bot", "ai", "gpt", "model"), "assistant")
_NULLS = ("", "NULL", "null", "\\N", None)
_UNTIMED = Note(
    "Rows without a time got that of the row above, or else the present. "
    "If a column holds it, use --map sent_at=COLUMN."
)


def read_table(file: File, rows: Rows, job: Job) -> Iterator[Item]:
    table = _Table(file, rows, job)
    try:
        yield from table.read(table.default_conversation)
    except AmbiguousTimesError as error:
        raise InputError(str(error)) from None
    if table.recognised:
        yield Note(f"{file.path} names no conversation, so it went into {table.recognised!r}.")
    yield from table.times.notes


class _Table:
    def __init__(self, file: File, rows: Rows, job: Job) -> None:
        self._file, self._rows, self._job = file, rows, job
        self.times = Times(job.options, self._every_time)
        self._matched = lru_cache(256)(partial(match_columns, chosen=job.options.columns))
        self._time_column = self._unnamed_time_column()
        self.recognised: str | None = None
        self._latest = utc_now()

    def read(self, default_conversation: Callable[[], str]) -> Iterator[Item]:
        ordinals, conversations = Ordinals(), set()
        for line, row in self._rows():
            if isinstance(row, Skip):
                yield row
                continue
            place = partial(self._file.place, line)
            item = guarded(place, self._message, row, default_conversation, ordinals)
            if isinstance(item, Message) and item.conversation not in conversations:
                conversations.add(item.conversation)
                title = self._file.path.stem if item.conversation == self.recognised else None
                yield Chat(id=item.conversation, title=title)
            yield item

    def default_conversation(self) -> str:
        if self._job.options.conversation:
            return self._job.options.conversation
        if self.recognised is None:
            read = partial(_Table(self._file, self._rows, self._job).read, lambda: UNNAMED)
            self.recognised = recognise("table", read, self._job).conversation
        return self.recognised

    def _unnamed_time_column(self) -> str | None:
        """Under a heading that we do not know, such as `Datum`, the values give it away."""
        row = next((row for _, row in self._rows() if not isinstance(row, Skip)), {})
        if "sent_at" in (columns := self._matched(tuple(row))):
            return None
        for heading, value in row.items():
            if heading not in columns.values() and has_date_and_time(str(value)):
                said = f"Took the column {heading!r} for the time of sending"
                self.times.notes.add(Note(f"{said}. --map sent_at=COLUMN overrides this."))
                return heading
        return None

    def _columns(self, headings: tuple[str, ...]) -> dict[str, str]:
        columns = self._matched(headings)
        if self._time_column and self._time_column in headings:
            return {"sent_at": self._time_column} | columns
        return columns

    def _message(self, row: Json, default_conversation: Callable[[], str], ids: Ordinals) -> Item:
        columns = self._columns(tuple(row))
        if "text" not in columns or not ("sender" in columns or "role" in columns):
            raise InputError(missing_column(tuple(row), self._job.options.columns))
        cells = {field: row[heading] for field, heading in columns.items()}
        if not (text := _text(cells["text"])).strip():
            return WORDLESS
        sender = _id(cells["sender" if "sender" in cells else "role"])
        is_placed = "conversation" in cells
        conversation = _id(cells["conversation"]) if is_placed else default_conversation()
        sent_at = self._time(_written_time(cells))
        if sent_at:
            self._latest = self.times.zoned(sent_at)
        else:
            self.times.notes.add(_UNTIMED)
        edited_at = self._time(_optional(cells, "edited_at"))
        has_id = cells.get("id") is not None
        slot = f"{sent_at:%Y%m%d%H%M%S}" if sent_at and not has_id else "untimed"
        return (Message if has_id else Slotted)(
            text=text,
            conversation=conversation,
            sender=sender,
            id=_id(cells["id"]) if has_id else ids.id("row", slot, sender, conversation),
            name=_optional(cells, "name"),
            role=cast(Role, _ROLES.get(str(cells.get("role")).strip().lower(), "user")),
            sent_at=self._latest,
            edited_at=edited_at and self.times.zoned(edited_at),
            reply_to=_optional(cells, "reply_to"),
            thread=_optional(cells, "thread"),
            mentions=_mentions(cells.get("mentions")),
            metadata=_metadata(row, columns),
        )

    def _time(self, text: str | None) -> datetime | None:
        return self.times.as_written(text.strip()) if text else None

    def _every_time(self) -> Iterator[tuple[str, str]]:
        for line, row in self._rows():
            if not isinstance(row, Skip):
                columns = self._columns(tuple(row))
                for field in ("sent_at", "edited_at"):
                    if field in columns:
                        yield str(row[columns[field]]), self._file.place(line)


def _written_time(cells: Json) -> str | None:
    day, time = _optional(cells, "sent_at"), _optional(cells, "time_of_day")
    return f"{day} {time}" if day and time else day


def _text(value: Any) -> str:
    if isinstance(value, list):  # the parts of a chat-completions message
        return "\n".join(p if isinstance(p, str) else p.get("text", "") for p in value)
    if isinstance(value, dict):
        raise InputError("The text is an object: name its field with --map text=COLUMN.FIELD.")
    return "" if value is None else str(value)


def _id(value: Any) -> str:
    if isinstance(value, dict | list):
        raise InputError("An id is a list or object: name its field, as in --map sender=user.id.")
    if isinstance(value, float) and value.is_integer():  # pandas, in a column with gaps
        value = int(value)
    return "" if value is None else str(value)


def _optional(cells: Json, field: str) -> str | None:
    return None if cells.get(field) in _NULLS else _id(cells[field])


def _mentions(value: Any) -> list[str]:
    if value in _NULLS:
        return []
    if isinstance(value, str):
        value = json.loads(value) if value.startswith("[") else re.split(r"\s*[,;]\s*", value)
    return [_id(person) for person in value]


def _metadata(row: Json, columns: dict[str, str]) -> Json:
    """The `metadata` column, and every column that is no field of a message."""
    kept = set(columns.values())
    metadata = {key: value for key, value in row.items() if key not in kept and value not in _NULLS}
    given = row[columns["metadata"]] if "metadata" in columns else None
    if isinstance(given, str) and given.startswith("{"):
        given = json.loads(given)
    if given in _NULLS:
        return metadata
    return metadata | (given if isinstance(given, dict) else {"metadata": given})
