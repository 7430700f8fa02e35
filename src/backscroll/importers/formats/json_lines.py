"""JSON Lines, or an array of the same objects."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from backscroll.importers.columns import missing_column
from backscroll.importers.files import File
from backscroll.importers.formats.tables import read_table
from backscroll.importers.items import Item, Json, Skip, unreadable
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import decoder, open_json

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
    for line, record in _by_line(file) if _has_a_record_a_line(file) else _by_value(file):
        if isinstance(record, dict):
            yield line, _flattened(record)
        elif isinstance(record, Skip):
            yield line, record
        else:
            yield line, unreadable(file.place(line), "This is not a JSON object: remove it.")


def _has_a_record_a_line(file: File) -> bool:
    lines = [line.strip() for line in file.head().split("\n") if line.strip()]
    return lines[0].startswith("{") and lines[0].endswith("}")


def _by_line(file: File) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(), 1):
        if text := line.strip().strip("\ufeff\x1a,"):
            try:
                yield number, decoder.decode(text)
            except (ValueError, RecursionError):
                cause = "is not valid JSON: correct it" if line[-1] in "\r\n" else _CUT_SHORT
                yield number, unreadable(file.place(number), f"The line {cause}.")


def _by_value(file: File) -> Iterator[tuple[int, Any]]:
    with open_json(file) as cursor:
        for record in cursor.records():
            yield cursor.line(), record


def _flattened(record: Json) -> Json:
    """`{"author": {"id": 7}}` has the column `author.id`."""
    if dict not in map(type, record.values()):
        return record
    row = {}
    for key, value in record.items():
        if isinstance(value, dict) and key.lower() != "metadata":
            row |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            row[key] = value
    return row
