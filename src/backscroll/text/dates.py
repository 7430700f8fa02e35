"""The stretch of time that a question names: "last week", "in May 2023", "on 8 May"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from backscroll.text.calendar_words import MONTHS, RELATIVE, SEASONS, WEEKDAYS
from backscroll.text.date_rules import DAY, LENGTHS, RULES, UNIT
from backscroll.text.folding import fold

_LONGEST_QUERY = 1000
_LONG_AGO = datetime(1800, 1, 1, tzinfo=UTC)
_UNTIL = re.compile(r" ?(?:and|to|until|till|through|-) ?")
_PREPOSITION = re.compile(rf"\b(?:{UNIT}s? )?(?P<word>before|after|since) (?:the )?$")
# Most queries hold none of these, and so never pay for compiling or trying the rules.
_HINTS = {*MONTHS, *SEASONS, *WEEKDAYS, *LENGTHS, *(f"{unit}s" for unit in LENGTHS)}
_HINT = re.compile("|".join([r"\d", *RELATIVE]))


@dataclass(frozen=True, slots=True)
class Period:
    start: datetime
    end: datetime  # not included
    span: tuple[int, int]  # the characters of the query that name it


def period(query: str, now: datetime) -> Period | None:
    """Days begin at midnight in `now`'s zone. A date without a year is the latest such date."""
    text = _folded_in_place(query[:_LONGEST_QUERY])
    if _HINTS.isdisjoint(re.findall(r"\w+", text)) and not _HINT.search(text):
        return None
    now = now if now.tzinfo else now.replace(tzinfo=UTC)
    first = _earliest(text, now)
    if first is None:
        return None
    try:
        named = _as_range(text, first, now) or _with_preposition(text, first, now)
    except OverflowError:
        return None
    return named if named.start < named.end else None


def _folded_in_place(query: str) -> str:
    """Folded letter by letter, so that positions still refer to the query."""
    return query.lower() if query.isascii() else "".join((fold(c) or " ")[0] for c in query)


def _earliest(text: str, now: datetime) -> Period | None:
    """Of those that begin at one place, the longest."""
    return min(_periods(text, now), key=lambda each: (each.span[0], -each.span[1]), default=None)


def _periods(text: str, now: datetime) -> Iterator[Period]:
    for pattern, read in RULES:
        for match in re.finditer(pattern, text):
            with suppress(ValueError, OverflowError):  # 31 February, or a million years ago
                yield Period(*read(match, now), match.span())


def _as_range(text: str, first: Period, now: datetime) -> Period | None:
    """In "from March to May 2021", the first date takes its year from the second."""
    link = _UNTIL.match(text, first.span[1])
    second = link and _earliest("until ".rjust(link.end()) + text[link.end() :], now)
    if not (link and second and second.span[0] == link.end()):
        return None
    if not MONTHS.keys().isdisjoint(text[slice(*first.span)].split()):
        first = _earliest(text, second.end - DAY) or first
    span = (first.span[0], second.span[1])
    return Period(min(first.start, second.start), max(first.end, second.end), span)


def _with_preposition(text: str, named: Period, now: datetime) -> Period:
    match = _PREPOSITION.search(text, 0, named.span[0])
    if not match:
        return named
    span = (match.start(), named.span[1])
    if match["unit"]:  # "the week before 9 June"
        length = LENGTHS[match["unit"]]
        if match["word"] == "before":
            return Period(named.start - length, named.start + DAY, span)
        return Period(named.start, named.end + length, span)
    if match["word"] == "before":
        return Period(_LONG_AGO, named.start, span)
    start = named.start if match["word"] == "since" else named.end
    return Period(start, max(now, start) + DAY, span)
