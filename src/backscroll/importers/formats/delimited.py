"""CSV, with commas, semicolons, tabs or bars, and perhaps a title above the header."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice, zip_longest
from typing import NamedTuple

from backscroll.errors import InputError
from backscroll.importers.columns import match_columns, missing_column
from backscroll.importers.files import MAX_LINE_CHARACTERS, File
from backscroll.importers.formats.tables import read_table
from backscroll.importers.items import Item, Json, Skip, unreadable
from backscroll.importers.job import Job

_ROWS_ABOVE_THE_HEADER = 30
_POINT_ZERO = re.compile(r"^(\d+)\.0$")  # how pandas writes an id in a column with gaps


class Header(NamedTuple):
    delimiter: str
    line: int
    headings: list[str]


def read(file: File, job: Job) -> Iterator[Item]:
    chosen = job.options.columns
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    header = max(_candidates(file), key=partial(_fit, chosen=chosen))
    return read_table(file, partial(_rows, file, header, chosen), job)


def objection(file: File, chosen: Mapping[str, str]) -> str | None:
    """Why this file is no table of messages, if it is none."""
    header = max(_candidates(file), key=partial(_fit, chosen=chosen), default=None)
    if header is None:
        return (
            f"{file.path} is of an unknown kind: import WhatsApp's text, the JSON (not HTML) of "
            "Telegram, Slack, Discord, ChatGPT or Claude, JSON Lines, or CSV with a header row."
        )
    reason = missing_column(header.headings, chosen)
    return reason and f"{file.place(header.line)}: Not a known kind of export. {reason}"


def _candidates(file: File) -> Iterator[Header]:
    head = file.head()
    if "\0\0" in head or head.lstrip().startswith(("<", "%PDF")):
        return
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        with suppress(csv.Error):
            for cells in islice(reader, _ROWS_ABOVE_THE_HEADER):
                if len(cells) > 1 and any(cells):
                    yield Header(delimiter, reader.line_num, [cell.strip() for cell in cells])


def _fit(header: Header, chosen: Mapping[str, str]) -> tuple[bool, int, int]:
    is_usable = missing_column(header.headings, chosen) is None
    return is_usable, len(match_columns(header.headings, chosen)), -header.line


def _rows(
    file: File, header: Header, chosen: Mapping[str, str]
) -> Iterator[tuple[int, Json | Skip]]:
    headings = header.headings
    columns = match_columns(headings, chosen)
    text, needed = columns["text"], max(map(headings.index, columns.values())) + 1
    for line, cells, is_ended in _records(file, header):
        plain = [cell.strip() for cell in cells]
        if not any(plain) or plain in (headings, ["```"]):
            continue
        if any(plain[len(headings) :]):
            cause = f"The row has more cells than the header: quote text with {header.delimiter!r}."
            yield line, unreadable(file.place(line), cause)
        elif len(cells) < needed and (not is_ended or len(cells) <= headings.index(text)):
            cause = "The row is cut short: complete it, or export the file again."
            yield line, unreadable(file.place(line), cause)
        else:
            yield line, _row(headings, cells, text)


def _row(headings: list[str], cells: list[str], text: str) -> Json:
    row: Json = {}
    for heading, cell in zip_longest(headings, cells, fillvalue=""):
        if heading:
            value = cell if heading == text else _POINT_ZERO.sub(r"\1", cell.strip())
            row.setdefault(heading, value or None)
    return row


def _records(file: File, header: Header) -> Iterator[tuple[int, list[str], bool]]:
    """Each row below the header with its first line, and whether a line break ends it."""
    last = ""
    lines = (last := line for line in islice(file.lines(), header.line, None))
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, cells, last.endswith("\n")
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file.place(line)}: The file is cut short, or a quotation mark is not closed or "
            f"doubled ({error}): correct the row, or export the file again."
        ) from None
