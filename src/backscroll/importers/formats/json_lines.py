"""JSON Lines, or an array of the same objects."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import dropwhile, islice
from typing import Any

from backscroll.importers.columns import missing_column
from backscroll.importers.files import File
from backscroll.importers.formats.tables import read_table
from backscroll.importers.items import Item, Json, Skip, unreadable
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import decoder, open_json

_TITLE_LINES = 5
_COMMENTS = ("#", "//", "```")
_CUT_SHORT = "is cut short: export or copy the file again"


def read(file: File, job: Job) -> Iterator[Item]:
    return read_table(file, partial(_rows, file), job)


def objection(file: File, chosen: Mapping[str, str]) -> str | None:
    """Why this file is no table of messages, if it is none."""
    rows = [(line, row) for line, row in islice(_rows(file), 50) if isinstance(row, dict)]
    if not rows:
        return f"{file.path} holds no JSON objects: give it one message a line."
    reasons = [missing_column(list(row), chosen) for _, row in rows]
    return f"{file.place(rows[0][0])}: {reasons[0]}" if all(reasons) else None


def _rows(file: File) -> Iterator[tuple[int, Json | Skip]]:
    for line, record in _by_line(file) if has_a_record_a_line(file.head()) else _by_value(file):
        if isinstance(record, dict):
            yield line, _flattened(record)
        elif isinstance(record, Skip):
            yield line, record
        else:
            yield line, unreadable(file.place(line), "This is not a JSON object: remove it.")


def has_a_record_a_line(head: str) -> bool:
    """The first line with a brace, perhaps below a title, is a whole object."""
    top = [line.strip("\ufeff \t\r") for line in head.split("\n") if line.strip()][:_TITLE_LINES]
    first = next((line for line in top if line.startswith(("{", "["))), "")
    return first.startswith("{") and first.endswith("}")


def _by_line(file: File) -> Iterator[tuple[int, Any]]:
    lines = ((n, line, line.strip().strip("\ufeff\x1a,")) for n, line in enumerate(file.lines(), 1))
    for number, line, text in dropwhile(lambda each: not each[2].startswith("{"), lines):
        if text and not text.startswith(_COMMENTS):
            try:
                yield number, decoder.decode(text)
            except (ValueError, RecursionError):
                cause = "is not valid JSON: correct it" if line[-1] == "\n" else _CUT_SHORT
                yield number, unreadable(file.place(number), f"The line {cause}.")


def _by_value(file: File) -> Iterator[tuple[int, Any]]:
    with open_json(file) as cursor:
        for record in cursor.records():
            yield cursor.line(), record


def _flattened(record: Json) -> Json:
    """`{"author": {"id": 7}}` has the column `author.id`."""
    if dict not in map(type, record.values()):
        return record
    row: Json = {}
    for key, value in record.items():
        if isinstance(value, dict) and key.lower() != "metadata":
            row |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            row[key] = value
    return row
