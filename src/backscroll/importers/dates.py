"""Dates written in numbers, whose order only the whole file can tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from backscroll.errors import InputError
from backscroll.importers.items import Note
from backscroll.importers.options import DATE_ORDERS
from backscroll.messages import utc_now

# A year may carry a Japanese era: R4, 令和4, H30.
_YEAR = r"(?:(?:[RH]|令和|平成|民國) ?)?\d{1,4}"
DATE = rf"{_YEAR}(?:[./年년-] ?)\d{{1,2}}(?:[./月월-] ?){_YEAR}[日일]?"

_PART = re.compile(r"(?:([RH令平民])\D*)?(\d+)")
_ERAS = {"R": 2018, "令": 2018, "H": 1988, "平": 1988, "民": 1911}
_BUDDHIST_OFFSET = 543
_PERSIAN_YEARS = range(1380, 1425)
_FIRST_CHAT_YEAR = 2009
_MEANINGS = {"dmy": "day", "mdy": "month", "ymd": "year"}


class Reading(NamedTuple):
    shape: str  # the separator and the year's length: one file can mix spellings
    days: dict[str, date]  # by each order in which the date exists


@dataclass
class _Evidence:
    """What the dates of one shape say about each order."""

    fits: Counter[str] = field(default_factory=Counter)
    oddities: Counter[str] = field(default_factory=Counter)  # steps back in time, unlikely years
    years: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    proven: set[str] = field(default_factory=set)  # day or month first, by a number over 12
    previous: dict[str, date] = field(default_factory=dict)
    ambiguous: tuple[str, str] | None = None  # a date that reads in two ways, and its place
    is_swappable: bool = False  # whether day and month are what is in doubt

    def weigh(self, text: str, place: str, days: dict[str, date]) -> None:
        self.fits.update(days.keys())
        if len(either := days.keys() - {"ymd"}) == 1:
            self.proven |= either
        if len({days[order] for order in either}) > 1 and not self.is_swappable:
            self.ambiguous, self.is_swappable = (text, place), True
        elif len(set(days.values())) > 1:
            self.ambiguous = self.ambiguous or (text, place)
        for order, day in days.items():
            is_unlikely = not _FIRST_CHAT_YEAR <= day.year <= utc_now().year
            self.oddities[order] += is_unlikely or day < self.previous.get(order, day)
            self.years[order].add(day.year)
        self.previous |= days

    def candidates(self, is_chat_log: bool) -> list[str]:
        """The orders that fit most dates. In a chat, pasted lines do not outvote the rest."""
        most = max(self.fits["dmy"], self.fits["mdy"])
        if self.fits["ymd"] > 2 * most:
            return ["ymd"]
        is_mixed = len(self.proven) > 1 and not is_chat_log
        orders = [order for order in ("dmy", "mdy") if is_mixed or self.fits[order] == most]
        return [*orders, "ymd"] if self.fits["ymd"] >= most else orders


class DateOrder:
    """The order of day, month and year, learnt from every date in a file."""

    def __init__(
        self, dates: Iterable[tuple[str, str]], given: str | None, *, is_chat_log: bool = False
    ) -> None:
        """`dates` are pairs of text and place. In a chat log they run forwards and are recent."""
        self.notes: list[Note] = []
        self._given, self._is_chat_log = given, is_chat_log
        shapes: dict[str, _Evidence] = defaultdict(_Evidence)
        for text, repeats in groupby(dates, key=itemgetter(0)):
            shape, days = _read(text, is_chat_log)
            shapes[shape].weigh(text, next(repeats)[1], days)
        self._orders = {
            shape: self._choose(shape, evidence, *evidence.ambiguous)
            for shape, evidence in shapes.items()
            if evidence.ambiguous
        }

    def day(self, text: str) -> date:
        shape, days = _read(text, self._is_chat_log)
        order = self._orders.get(shape, "")
        # A date that breaks the file's order proves its own, but never one with the year first.
        day = (
            days.get(order) or days.get("dmy") or days.get("mdy") or (not order and days.get("ymd"))
        )
        if not day:
            raise InputError(f"{text!r} is not a date in a known calendar: correct it.")
        return day

    def _choose(self, shape: str, evidence: _Evidence, text: str, place: str) -> str:
        orders = evidence.candidates(self._is_chat_log)
        if self._given in orders:
            return self._given
        if len(orders) > 1 and not self._may_be_year_first(evidence, orders):
            is_open = shape.startswith("-") and "ymd" in orders and not self._is_chat_log
            orders = [order for order in orders if order != "ymd"]
            if is_open and len(orders) == 1:  # 24-03-25 is also how ISO dates are shortened
                return self._assume(orders[0], text, place)
        if len(orders) == 1 or not ("ymd" in orders or evidence.is_swappable):
            return orders[0]
        if order := self._likeliest(shape, evidence, orders):
            return self._assume(order, text, place)
        flags = " or ".join(f"--date-order {order} ({_MEANINGS[order]} first)" for order in orders)
        raise InputError(f"{place}: Day and month cannot be told apart in {text!r}: add {flags}.")

    def _assume(self, order: str, text: str, place: str) -> str:
        day = _read(text, self._is_chat_log).days.get(order)
        said = f"{place}: Read {text!r} as {day}, and other dates alike"
        self.notes.append(Note(f"{said}. --date-order overrides this."))
        return order

    def _may_be_year_first(self, evidence: _Evidence, orders: list[str]) -> bool:
        """Nearly any 27/03/22 could be. But it is rare, so it has to make better sense."""
        others = [order for order in orders if order != "ymd"]
        if self._is_chat_log:
            return all(evidence.oddities["ymd"] < evidence.oddities[order] for order in others)
        return all(len(evidence.years["ymd"]) < len(evidence.years[order]) for order in others)

    def _likeliest(self, shape: str, evidence: _Evidence, orders: list[str]) -> str | None:
        if self._is_chat_log and "ymd" in orders:
            return "ymd"
        sensible = [order for order in orders if not evidence.oddities[order]]
        if self._is_chat_log and len(sensible) == 1:
            return sensible[0]
        is_dotted = shape.startswith(".") and "ymd" not in orders and not evidence.proven
        return "dmy" if is_dotted else None  # no locale writes month.day.year


@lru_cache(maxsize=4096)
def _read(text: str, is_chat_log: bool) -> Reading:
    parts = _PART.findall(text)
    separator = next(character for character in text if character in "./-年년")
    is_year = [bool(era) or len(digits) > 2 for era, digits in parts]
    if is_year[0] or separator in "年년":
        orders: tuple[str, ...] = ("ymd",)
    else:
        orders = ("dmy", "mdy") if is_year[2] else DATE_ORDERS
    days = {order: _day(dict(zip(order, parts, strict=True)), is_chat_log) for order in orders}
    return Reading(f"{separator}{len(orders)}", {o: day for o, day in days.items() if day})


def _day(parts: dict[str, tuple[str, str]], is_chat_log: bool) -> date | None:
    year, month, day = (int(parts[key][1]) for key in "ymd")
    if era := parts["y"][0]:
        year += _ERAS[era]
    elif year in _PERSIAN_YEARS:
        return _from_persian(year, month, day)
    elif year < 100 and is_chat_log:
        year += 2000 if year < 52 else 2500  # 2552 of the Buddhist era is the first chat year
    elif year < 100:
        year += 2000 if year < 69 else 1900
    if 2500 <= year < 2700:
        year -= _BUDDHIST_OFFSET
    try:
        return date(year, month, day) if year >= 1900 else None
    except ValueError:
        return None


def _from_persian(year: int, month: int, day: int) -> date | None:
    """Eight years in 33 are leap years; the first six months have 31 days, the others 30."""
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    leap_days = (8 * year + 21) // 33 - (8 * 1400 + 21) // 33
    days = (year - 1400) * 365 + leap_days + (month - 1) * 30 + min(month - 1, 6) + day - 1
    return date(2021, 3, 21) + timedelta(days)
