"""Each way of naming a time: its patterns, and how to read a match as a start and an end."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from backscroll.text.calendar_words import COUNTS, MONTH_PARTS, MONTHS, RELATIVE, SEASONS, WEEKDAYS

Times = tuple[datetime, datetime]
Reader = Callable[[re.Match[str], datetime], Times]

DAY = timedelta(days=1)
LENGTHS = {
    "minute": DAY / 1440,
    "hour": DAY / 24,
    "day": DAY,
    "weekend": 7 * DAY,
    "week": 7 * DAY,
    "month": 30.5 * DAY,
    "year": 365.25 * DAY,
}
RULES: list[tuple[str, Reader]] = []


def _month(year: int, month: int, now: datetime, *, months: int = 1) -> Times:
    """`month` may lie outside 1 to 12."""
    start, end = (divmod(year * 12 + month - 1 + n, 12) for n in (0, months))
    return (
        datetime(start[0], start[1] + 1, 1, tzinfo=now.tzinfo),
        datetime(end[0], end[1] + 1, 1, tzinfo=now.tzinfo),
    )


def _day(year: int, month: int, day: int, now: datetime) -> Times:
    start = datetime(year, month, day, tzinfo=now.tzinfo)
    return start, start + DAY


def _units_ago(unit: str, count: int, now: datetime) -> Times:
    """A whole day, week (from Monday), month or year of the calendar."""
    if unit == "year":
        return _month(now.year - count, 1, now, months=12)
    if unit == "month":
        return _month(now.year, now.month - count, now)
    today, _ = _day(now.year, now.month, now.day, now)
    if unit == "day":
        return today - count * DAY, today - (count - 1) * DAY
    monday = today - (now.weekday() + 7 * count) * DAY
    return monday + (5 if unit == "weekend" else 0) * DAY, monday + 7 * DAY


def _year_of(match: re.Match[str], now: datetime, month: int, day: int = 1) -> int:
    if year := match["year"]:
        return int(year) if year.isdigit() else now.year - year.startswith("last")
    is_last = match[0].startswith("last") and month == now.month
    return now.year - (is_last or (month, day) > (now.month, now.day))


def _rule(*patterns: str) -> Callable[[Reader], Reader]:
    def register(read: Reader) -> Reader:
        for pattern in patterns:  # not inside a word, a longer number or a code
            bounded = rf"(?<![a-zа-я0-9#$€£])(?<!\w[-./])(?:{pattern})(?![a-zа-я0-9]|[-./]\d)"
            RULES.append((bounded, read))
        return read

    return register


YEAR = r"(?:19|20)\d\d"
_OF_YEAR = rf"(?:,? ?(?:of |de |in )?(?P<year>{YEAR}|(?:last|this) year))"
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\.?"
_DAY_NUMBER = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|\.)?"
_COUNT = rf"(?:a )?(?P<count>\d{{1,4}}|{'|'.join(COUNTS)})(?: of)?"
UNIT = rf"(?P<unit>{'|'.join(LENGTHS)})"
_CALENDAR_UNIT = r"(?P<unit>weekend|week|month|year)"
_PART = rf"(?P<part>{'|'.join(MONTH_PARTS)})"
_AFTER_PREPOSITION = r"(?<=since )|(?<=before )|(?<=after )|(?<=between )|(?<=until )"


@_rule(
    # In "which of the 2 may break", it is a verb.
    rf"(?!(?<!on )\d\d? may [a-z]){_DAY_NUMBER} ?(?:of |de )?{_MONTH}{_OF_YEAR}?",
    rf"{_MONTH} (?:the )?{_DAY_NUMBER}{_OF_YEAR}?",
    rf"(?P<year>{YEAR})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?:(?P<year>{YEAR})[年년] ?)?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日号일]",
)
def _date(match: re.Match[str], now: datetime) -> Times:
    month, day = MONTHS.get(match["month"]) or int(match["month"]), int(match["day"])
    return _day(_year_of(match, now, month, day), month, day, now)


@_rule(rf"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<year>{YEAR})")
def _numeric_date(match: re.Match[str], now: datetime) -> Times:
    """The day comes first, except with slashes where the American order makes a date."""
    a, b = int(match["a"]), int(match["b"])
    month, day = (a, b) if b > 12 or (match["mark"] == "/" and a <= 12) else (b, a)
    return _day(int(match["year"]), month, day, now)


@_rule(
    rf"{_MONTH}{_OF_YEAR}",
    # Alone, a month needs a word before it: May, June and August are also names.
    rf"(?:{_AFTER_PREPOSITION}|(?:in|during|last|this|en|im|em|в) ){_MONTH}(?!'s| \d){_OF_YEAR}?",
    rf"(?<=from ){_MONTH}(?= (?:to|until|through) ){_OF_YEAR}?",
    rf"(?P<year>{YEAR})-(?P<month>0\d|1[0-2])",
    rf"(?:(?P<year>{YEAR})[年년] ?)?(?P<month>[1-9]|1[0-2])[月월]",
)
def _whole_month(match: re.Match[str], now: datetime) -> Times:
    month = MONTHS.get(match["month"]) or int(match["month"])
    return _month(_year_of(match, now, month), month, now)


@_rule(rf"{_PART}(?: of |[ -]){_MONTH}{_OF_YEAR}?")
def _part_of_month(match: re.Match[str], now: datetime) -> Times:
    start, end = _whole_month(match, now)
    first, last = MONTH_PARTS[match["part"]]
    return start + (first - 1) * DAY, min(end, start + last * DAY)


@_rule(
    rf"(?:(?:in|during|over) the |in |last |this )(?P<season>{'|'.join(SEASONS)}){_OF_YEAR}?",
    rf"(?P<season>{'|'.join(SEASONS)}){_OF_YEAR}",
)
def _season(match: re.Match[str], now: datetime) -> Times:
    month = SEASONS[match["season"]]
    start, end = _month(_year_of(match, now, month), month, now, months=3)
    if match[0].startswith("last") and start <= now < end:
        return _month(start.year - 1, month, now, months=3)
    return start, end


@_rule(
    rf"(?:{_AFTER_PREPOSITION}|(?:in|during|en|em|в) )(?P<year>{YEAR})", rf"(?P<year>{YEAR})[年년]"
)
def _whole_year(match: re.Match[str], now: datetime) -> Times:
    return _month(int(match["year"]), 1, now, months=12)


@_rule(rf"(?P<which>(?<!the )last|this|previous|over the) {_CALENDAR_UNIT}(?! of)")
def _this_or_last(match: re.Match[str], now: datetime) -> Times:
    return _units_ago(match["unit"], int(match["which"] != "this"), now)


@_rule(rf"(?:the last|past) {UNIT}(?! of)(?P<count>)", rf"(?:last|past) {_COUNT} {UNIT}s?")
def _up_to_now(match: re.Match[str], now: datetime) -> Times:
    return now - _count(match) * LENGTHS[match["unit"]], now + DAY


@_rule(rf"{_COUNT} {UNIT}s? (?:ago|back)")
def _ago(match: re.Match[str], now: datetime) -> Times:
    """Nobody who says "two weeks ago" means it to the day."""
    unit, count = match["unit"], _count(match)
    is_vague = match["count"] in {"couple", "few", "several"}
    if unit in {"day", "weekend"} and not is_vague:
        return _units_ago(unit, count, now)
    length, slack = LENGTHS[unit], count * 0.7 if is_vague else 0.6
    return now - (count + slack) * length, now - (count - slack) * length


@_rule(
    rf"(?:{_AFTER_PREPOSITION}|(?:last|on|this|past) )(?P<weekday>{'|'.join(WEEKDAYS)})"
    rf"(?!,? (?:the )?\d|,? (?:{'|'.join(MONTHS)})\b)"  # a date that follows says more
)
def _weekday(match: re.Match[str], now: datetime) -> Times:
    days = (now.weekday() - WEEKDAYS[match["weekday"]]) % 7
    return _units_ago("day", days or (7 if match[0].startswith("last") else 0), now)


@_rule("|".join(f"({phrases})" for phrases in RELATIVE))
def _phrase(match: re.Match[str], now: datetime) -> Times:
    unit, count = list(RELATIVE.values())[(match.lastindex or 1) - 1]
    return _units_ago(unit, count, now)


def _count(match: re.Match[str]) -> int:
    return COUNTS.get(match["count"]) or int(match["count"] or 1)
