"""Dates whose month is a word, in the languages of the Unicode locale data."""

import re
from collections import defaultdict
from functools import cache

_LANGUAGES = (
    "en ar bg ca cs da de el es fi fr he hi hu id it nb nl pl pt pt_PT ro ru sk sv th tr uk"
)
_MONTH = r"(?P<month>[^\d\s,/-]{3,20}?)\.?"
_DAY = r"(?P<day>\d\d?)(?:\.|st|nd|rd|th|er|º)?"
_GAP = r",?[\s/-](?:de )?"
# What precedes the date is the day of the week.
_LAYOUTS = (
    re.compile(rf"\D*{_DAY}{_GAP}{_MONTH}{_GAP}(?P<year>\d{{4}}(?!\d)|\d\d(?![\d:.h]))"),
    re.compile(rf"(?:\D*\s)?{_MONTH}{_GAP}{_DAY}{_GAP}(?P<year>\d{{4}})(?!\d)"),
    re.compile(rf"(?P<year>\d{{4}})\.?{_GAP}{_MONTH}{_GAP}{_DAY}(?![\d:])"),
)


def with_month_in_numbers(text: str) -> str:
    """`25 de marzo de 2024, 14:05` becomes `2024-03-25, 14:05`."""
    for layout in _LAYOUTS:
        if (match := layout.match(text)) and (month := _months().get(match["month"].casefold())):
            year = match["year"] if len(match["year"]) == 4 else f"20{match['year']}"
            return f"{year}-{month:02}-{int(match['day']):02}{text[match.end() :]}"
    return text


@cache
def _months() -> dict[str, int]:
    """A word that means two months, in whichever languages, is left out."""
    from babel.dates import get_month_names

    meanings = defaultdict(set)
    for language in _LANGUAGES.split():
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=language).items():
                word = name.casefold().rstrip(".").split()[-1]
                meanings[word].add(number)
    meanings["mär"].add(3)  # as spreadsheets shorten it
    return {word: numbers.pop() for word, numbers in meanings.items() if len(numbers) == 1}
