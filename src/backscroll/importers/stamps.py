"""A date and a time of day, in the spelling of a phone's or a spreadsheet's locale."""

import re
from datetime import time
from functools import lru_cache
from typing import NamedTuple

from backscroll.errors import InputError
from backscroll.importers.dates import DATE
from backscroll.importers.months import with_month_in_numbers

INVISIBLE = "\ufeff\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"

_PLAIN = str.maketrans("\xa0\u202f\u2009", "   ", INVISIBLE)
_TIME = r"(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:(?:[:.]| min )(?P<second>\d\d))?"
_LAYOUTS = (
    re.compile(rf"(?P<date>{DATE})(?P<before>\D{{1,24}}){_TIME}(?P<after>\D{{0,24}})"),
    re.compile(rf"(?P<before>\D{{0,4}}){_TIME}(?P<after>\D{{1,24}}?)(?P<date>{DATE})\.?"),
)
_FILLERS = {"г", "ч", "р", "à", "às", "a", "las", "kl", "klo", "uhr", "h", "s", "น"}
_FILLERS |= {"พศ", "r", "at", "um", "om", "ж", "बजे", "alle", "ore", "o", "godz", "saat", "les"}

# Each word for a part of the day, under the hour in the middle of that part.
_PARTS_OF_DAY = {
    5.5: "am vorm проб 上午 凌晨 清晨 早上 午前 오전 ص öö πμ sa pg fm dop ap de дп पूर्वाह्न पू قظ "
    "قبلازظهر לפנהצ madrugada "
    "morning morgens vormittags manhã mañana matin ochtends утра pagi सुबह तड़के 새벽 아침 "
    "sabah aamulla rano mattina בבוקר صباحًا صبح sáng",
    13.0: "noon mittags 中午 mediodía meiodia дня दोपहर siang trưa בצהריים ظهر",
    17.5: "pm nachm слоб 下午 傍晚 午後 오후 م ös μμ ch ptg em odp ip du пп अपराह्न अ بظ بعدازظهر "
    "אחהצ afternoon evening nachmittags abends tarde soir middags avonds вечера petang शाम "
    "저녁 sore akşam illalla wieczorem pomeriggio sera בערב مساءً عصر chiều tối",
    23.5: "night nachts 晚上 noche noite nuit ночи malam रात 半夜 午夜 밤 gece notte בלילה شب",
}
_MIDDLES = {word: hour for hour, words in _PARTS_OF_DAY.items() for word in words.split()}
_SEPARATORS = re.compile(r"[,،]|\b(?:AD|BE|AP)\b")  # with the names of eras
_PUNCTUATION = re.compile(r"[.'’\"״-]")


class Stamp(NamedTuple):
    date: str
    hour: int
    minute: int
    second: int
    middle: float | None  # of the part of the day, on a 12-hour clock
    unknown: str  # words that are neither that nor filler

    def time(self) -> time:
        if self.unknown:
            raise InputError(
                f"{self.unknown!r} beside the time is not understood: "
                "set the phone to a 24-hour clock and the Gregorian calendar, and export again."
            )
        hour, middle = self.hour, self.middle
        if middle is not None and hour <= 12:
            hour = min(hour % 12, hour % 12 + 12, key=lambda h: abs((h - middle + 12) % 24 - 12))
        return time(hour, self.minute, self.second)


@lru_cache(maxsize=256)
def parse_stamp(text: str) -> Stamp | None:
    plain = text.translate(_PLAIN).strip()
    if not (match := _match(plain) or _match(with_month_in_numbers(plain))):
        return None
    clock = int(match["hour"]), int(match["minute"]), int(match["second"] or 0)
    return Stamp(match["date"], *clock, *_part_of_day(f"{match['before']} {match['after']}"))


def _match(text: str) -> re.Match[str] | None:
    return _LAYOUTS[0].fullmatch(text) or _LAYOUTS[1].fullmatch(text)


@lru_cache(maxsize=256)
def _part_of_day(text: str) -> tuple[float | None, str]:
    words = _PUNCTUATION.sub("", _SEPARATORS.sub(" ", text).casefold()).split()
    # Joined for "p. m.", and one by one for "in the evening".
    for word in ("".join(words), "".join(words[-2:]), *reversed(words)):
        if word in _MIDDLES:
            return _MIDDLES[word], ""
    return None, " ".join(word for word in words if word not in _FILLERS)
