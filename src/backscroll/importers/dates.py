"""Dates written in numbers, whose order only the whole file can tell."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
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


class Reading(NamedTuple):
    shape: str  # the separator and the year's length: one file can mix spellings
    days: dict[str, date]  # by each order in which the date exists


class DateOrder:
    """The order of day, month and year, learnt from every date in a file."""

    def __init__(
        self, dates: Iterable[tuple[str, str]], given: str | None, *, is_chat_log: bool = False
    ) -> None:
        """`dates` are pairs of text and place. In a chat log they run forwards and are recent."""
        self.notes: list[Note] = []
        self._given, self._is_chat_log = given, is_chat_log
        self._possible: dict[str, Counter[str]] = {}
        self._oddities: Counter[tuple[str, str]] = Counter()
        self._orders: dict[str, str] = {}
        for shape, (text, place) in self._survey(dates).items():
            self._orders[shape] = self._choose(shape, text, place)

    def day(self, text: str) -> date:
        shape, days = _read(text, self._is_chat_log)
        if not days:
            raise InputError(f"{text!r} is not a date in a known calendar: correct it.")
        return days.get(self._orders.get(shape, "")) or next(iter(days.values()))

    def _survey(self, dates: Iterable[tuple[str, str]]) -> dict[str, tuple[str, str]]:
        """Gather the evidence, and return the first ambiguous date of each shape."""
        ambiguous: dict[str, tuple[str, str]] = {}
        previous: dict[str, date] = {}
        last_text, years = None, range(_FIRST_CHAT_YEAR, utc_now().year + 1)
        for text, place in dates:
            if text == last_text:
                continue
            shape, days = _read(last_text := text, self._is_chat_log)
            self._possible.setdefault(shape, Counter()).update(days.keys())
            if len(set(days.values())) > 1:
                ambiguous.setdefault(shape, (text, place))
            for order, day in days.items():
                is_odd = day < previous.get(order, day) or day.year not in years
                self._oddities[shape, order] += is_odd and self._is_chat_log
            previous |= days
        return ambiguous

    def _choose(self, shape: str, text: str, place: str) -> str:
        orders = _best_supported(self._possible[shape])
        if self._given in orders:
            return self._given
        if "ymd" in orders and len(orders) > 1:  # rare, so it must be the only sensible reading
            others = [order for order in orders if order != "ymd"]
            is_best = all(self._oddities[shape, "ymd"] < self._oddities[shape, o] for o in others)
            orders = ["ymd"] if is_best else others
        if len(orders) == 1:
            return orders[0]
        if order := self._likeliest(shape):
            day = _read(text, self._is_chat_log).days.get(order)
            said = f"{place}: Read {text!r} as {day}, and other dates alike"
            self.notes.append(Note(f"{said}. --date-order overrides this."))
            return order
        raise InputError(
            f"{place}: Day and month cannot be told apart in {text!r}: "
            "add --date-order dmy (day first) or --date-order mdy (month first)."
        )

    def _likeliest(self, shape: str) -> str | None:
        day_first, month_first = self._oddities[shape, "dmy"], self._oddities[shape, "mdy"]
        if day_first != month_first and not (day_first and month_first):
            return "mdy" if day_first else "dmy"
        return "dmy" if shape.startswith(".") else None  # no locale writes month.day.year


def _best_supported(possible: Counter[str]) -> list[str]:
    """The orders that fit most dates. A few pasted or mistyped ones do not outvote the rest."""
    most = max(possible.values())
    return [order for order in DATE_ORDERS if possible[order] == most]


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
