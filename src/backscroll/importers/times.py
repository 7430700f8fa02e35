"""Times as databases and spreadsheets write them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from functools import cached_property

from backscroll.errors import InputError
from backscroll.importers.dates import DATE, DateOrder
from backscroll.importers.items import Note
from backscroll.importers.months import with_month_in_numbers
from backscroll.importers.options import ImportOptions
from backscroll.importers.stamps import parse_stamp

_NUMERIC_DATE = re.compile(rf"(?<![\d:.]){DATE}(?![\d:])")
_DATE_AND_TIME = re.compile(rf"{DATE}\D{{1,12}}\d\d?[:.]\d\d")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}\D")
_DOTTED_TIME = re.compile(r"(?<= )(\d\d?)\.(\d\d)(?:\.(\d\d))?(?= |$)")
_UTC_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$")
_YEAR_MARK = re.compile(r" ?(?:г|р|r)\.")
_LONGEST_TIME = 200
_SPREADSHEET_DAYS = range(25_569, 73_051)  # 1970 to 2099, counted from the last days of 1899
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_UNLIKE_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03"))
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

UTC_ASSUMED = Note("Times that name no zone were read as UTC. --timezone sets another zone.")


class AmbiguousTimesError(Exception):
    """Carries the error past the guard around a row, since it concerns the whole file."""


class Times:
    """Reads one table's times. `every` lists them all with their places, if that is needed."""

    def __init__(
        self, options: ImportOptions, every: Callable[[], Iterable[tuple[str, str]]]
    ) -> None:
        self._options, self._every = options, every
        self.notes: set[Note] = set()

    def as_written(self, text: str) -> datetime:
        """Without a zone if the text names none."""
        try:
            if _NUMBER.fullmatch(text):
                return _from_number(text)
            if moment := _from_iso(text):
                return moment
            ordered = _NUMERIC_DATE.sub(self._iso_date, text[:_LONGEST_TIME], count=1)
            return _from_iso(ordered) or self._from_words(ordered)
        except (ValueError, OverflowError, OSError):
            raise InputError(
                f"{text[:60]!r} is not a full date: write it like 2024-03-31 14:05, "
                "or name the right column with --map sent_at=COLUMN."
            ) from None

    def zoned(self, moment: datetime) -> datetime:
        if moment.tzinfo:
            return moment
        if not self._options.timezone:
            self.notes.add(UTC_ASSUMED)
        return moment.replace(tzinfo=self._options.zone)

    def _iso_date(self, match: re.Match[str]) -> str:
        order = DateOrder((), None) if _YEAR_FIRST.match(match[0]) else self._order
        return f"{order.day(match[0])}"

    @cached_property
    def _order(self) -> DateOrder:
        found = ((_NUMERIC_DATE.search(text), place) for text, place in self._every())
        try:
            order = DateOrder(((m[0], place) for m, place in found if m), self._options.date_order)
        except InputError as error:
            raise AmbiguousTimesError(error) from error
        self.notes.update(order.notes)
        return order

    def _from_words(self, text: str) -> datetime:
        try:
            return self._from_english(text)
        except ValueError:
            text = _NUMERIC_DATE.sub(self._iso_date, with_month_in_numbers(text), count=1)
        if (stamp := parse_stamp(text)) and not stamp.unknown:
            return datetime.combine(date.fromisoformat(stamp.date), stamp.time())
        return self._from_english(_YEAR_MARK.sub("", text))

    def _from_english(self, text: str) -> datetime:
        from dateutil import parser

        # dateutil reads GMT+2 the POSIX way, as two hours behind, and 14.30 as a fraction.
        text = _UTC_BEFORE_OFFSET.sub("", " ".join(text.split()))
        text = _DOTTED_TIME.sub(lambda time: ":".join(time.groups("00")), text)
        # It also fills in what is missing, which shows when two defaults give two results.
        one, other = (parser.parse(text, default=d, tzinfos=self._offset) for d in _UNLIKE_DEFAULTS)
        if one != other:
            raise ValueError(text)
        return one

    def _offset(self, name: str | None, seconds: int | None) -> int | None:
        if seconds is not None or name is None:
            return seconds
        if name in _ZONE_HOURS:
            return _ZONE_HOURS[name] * 3600
        if not self._options.timezone:  # IST and CST each mean several zones
            raise AmbiguousTimesError(
                InputError(f"The time zone {name!r} is ambiguous: name it with --timezone.")
            )
        return None


def has_date_and_time(text: str) -> bool:
    return bool(_DATE_AND_TIME.match(with_month_in_numbers(text[:_LONGEST_TIME])))


def _from_iso(text: str) -> datetime | None:
    try:  # fromisoformat would take the minutes of 14.05 for a fraction
        return None if _DOTTED_TIME.search(text) else datetime.fromisoformat(text)
    except ValueError:
        return None


def _from_number(text: str) -> datetime:
    if len(text) in (8, 14) and text.startswith(("19", "20")) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    number = float(text.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError(text)
    while number >= 1e11:  # Unix time in milli-, micro- or nanoseconds
        number /= 1000
    return datetime.fromtimestamp(number, UTC)
