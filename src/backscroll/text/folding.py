"""Spelling differences that a search should ignore: case, width, accents, kinds of digit."""

import re
import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0f\u0640"))
_PUNCTUATION = {**dict.fromkeys(map(ord, "’‘ʼ"), "'"), **dict.fromkeys(map(ord, "‐‒–−"), "-")}
_TYPOGRAPHY = _INVISIBLE | _PUNCTUATION
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")

# Accents, and the optional vowel points of Hebrew and Arabic. Other marks, such as the vowel
# signs of Indic scripts, are letters in their own right. So is the breve of the Cyrillic й.
_ACCENT = re.compile(
    "(?!(?<=и)\u0306)[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670\u093c]"
)
_LETTERS = str.maketrans(
    dict(zip("ıłøđðħəکیىةךםןףץ", "iloddheكييهכמנפצ", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
)


def lower(text: str) -> str:
    """Lower case, with plain forms of wide letters, apostrophes, dashes and digits."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold()
    return _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def unaccent(text: str) -> str:
    """Take the accents off text that is already in lower case."""
    if text.isascii():
        return text
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)


def fold(text: str) -> str:
    return unaccent(lower(text))
