"""Reading an export into a store, which may be empty or may have moved on since."""

import json
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from itertools import groupby, islice
from operator import itemgetter
from typing import IO, Any

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from backscroll.archive.records import HEADER, VERSION, Cover
from backscroll.conversations import AddReport, Eraser, Roster, Writer
from backscroll.documents import Documents, Filed
from backscroll.errors import InputError, NotFoundError
from backscroll.messages import Message, to_micros
from backscroll.store import Database, aliases, members, tombstones
from backscroll.store.ledgers import LEDGERS
from backscroll.store.message_rows import to_source
from backscroll.store.shelves import BEGINNING
from backscroll.store.tombstones import EVERYTHING, Tombstone

BATCH = 1000


class Restoration:
    """One import of one export. Run again after an interruption, it adds what is missing."""

    def __init__(
        self, db: Database, writer: Writer, roster: Roster, eraser: Eraser, documents: Documents
    ) -> None:
        self._db, self._writer, self._roster = db, writer, roster
        self._eraser, self._documents = eraser, documents
        self._report = AddReport()
        with db.read() as sql:
            # Whom and what this store erased, less those erasures that the export already reflects.
            self._erased = tombstones.erased_whole(sql)

    def run(self, stream: IO[bytes]) -> AddReport:
        for kind, records in groupby(_read(stream), key=itemgetter(0)):
            size = None if kind == "tombstone" else BATCH  # each batch of those scans the store
            while batch := [body for _, body in islice(records, size)]:
                self._apply(kind, batch)
        return self._report

    def _apply(self, kind: str, batch: list[Any]) -> None:
        if kind == "tombstone":
            self._tombstones(batch)
        elif kind == "conversation":
            self._conversations(batch)
        elif kind == "message":
            self._messages(batch)
        elif kind == "document":
            self._files(batch)
        else:
            self._ledger(kind, batch)

    def _erased_until(self, conversation: str | None, person: str | None) -> int:
        subjects = [
            tombstones.subject("conversation", conversation or ""),
            tombstones.subject("person", person or ""),
        ]
        return max(self._erased.get(subject, BEGINNING) for subject in subjects)

    def _tombstones(self, stones: list[Tombstone]) -> None:
        for subject, message, erased_at in stones:
            if message == EVERYTHING and erased_at >= self._erased.get(subject, BEGINNING):
                self._erased.pop(subject, None)
        self._report.erased += self._eraser.adopt(stones)

    def _conversations(self, covers: list[Cover]) -> None:
        for cover in covers:
            if (erased_at := self._erased_until(cover.id, cover.owner)) == BEGINNING:
                self._roster.create(cover.id, cover.owner, cover.title, exactly=True)
            else:
                self._erased[tombstones.subject("conversation", cover.id)] = erased_at

    def _messages(self, messages: list[Message]) -> None:
        kept = [
            message
            for message in messages
            if self._erased_until(message.conversation, None) == BEGINNING
            and to_micros(message.sent_at) > self._erased_until(None, message.sender)
        ]
        self._report.erased += len(messages) - len(kept)
        self._report.include(self._writer.restore(kept))

    def _ledger(self, kind: str, rows: list[dict[str, Any]]) -> None:
        rows = [
            row
            for row in rows
            if self._erased_until(row.get("conversation"), row.get("person")) == BEGINNING
        ]
        with self._db.write() as sql:
            for column in ("conversation", "person"):
                real = aliases.targets(
                    sql, column, {row[column] for row in rows if row.get(column)}
                )
                rows = [row | {column: real.get(row.get(column, ""))} for row in rows]
            members.add_people(sql, {row["person"] for row in rows if row["person"]})
            LEDGERS[kind].save(sql, rows)

    def _files(self, files: list[Filed]) -> None:
        for filed in files:
            try:
                self._documents.restore(filed)
            except NotFoundError:
                continue  # the message that carried it was erased here


def _read(stream: IO[bytes]) -> Iterator[tuple[str, Any]]:
    lines = ((number, line) for number, line in enumerate(stream, start=1) if line.strip())
    _check_header(*next(lines, (1, b"")))
    for number, line in lines:
        try:
            [(kind, body)] = json.loads(line).items()
            if kind == "end":
                break
            yield kind, _parse(kind, body)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(
                f"Line {number} of the export is damaged or cut short{_cause(error)}: "
                "export again. The lines before it can be imported again without doubles."
            ) from None
    else:
        raise InputError("The export is cut short, with no `end` line: copy or export it again.")
    if extra := next(lines, None):
        raise InputError(f"Line {extra[0]} follows the export's end: import each file by itself.")


def _parse(kind: str, body: Any) -> Any:
    return _message(body) if kind == "message" else _adapter(kind).validate_python(body)


def _check_header(number: int, line: bytes) -> None:
    try:
        version = int(json.loads(line)[HEADER])
    except (ValueError, TypeError, KeyError):
        raise InputError(f"This is not a Backscroll export: line {number} is no header.") from None
    if version > VERSION:
        raise InputError("This export comes from a newer Backscroll: upgrade this one.")


def _cause(error: Exception) -> str:
    """Without the line's own words."""
    if isinstance(error, ValidationError):
        return f" ({error.errors()[0]['msg']})"
    return f" ({str(error).rstrip('.')})" if isinstance(error, InputError) else ""


def _message(fields: dict[str, Any]) -> Message:
    for name in fields.keys() & {"sent_at", "edited_at"}:
        fields[name] = datetime.fromisoformat(fields[name])
    fields["sources"] = list(map(to_source, fields.get("sources", ())))
    return Message(**fields)


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    shapes = {"tombstone": Tombstone, "conversation": Cover, "document": Filed}
    if kind in shapes:
        return TypeAdapter(shapes[kind])
    return TypeAdapter(TypedDict(kind, LEDGERS[kind].columns))  # type: ignore[operator]
