"""The things that a text names."""

import functools
import re
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from backscroll.insights.names import names
from backscroll.text.identifiers import DIGIT_RUN

KINDS = ("person", "place", "amount", "phone", "email", "link")

_MOST_ENTITIES = 32
_MAY_LINK = re.compile(r"\w\.[a-z]{2}|://")
_DIGIT = re.compile(r"\d")
_FIGURE = r"\d{1,12}(?:[.,]\d{1,3}|[ \u00a0\u202f]\d{3}(?!\d)){0,4}"
_CODES = "USD|EUR|GBP|JPY|CNY|INR|CAD|AUD|CHF|BRL|MXN|RUB|PLN|SEK"
_CURRENCY_WORDS = {"dollar": "$", "buck": "$", "euro": "€", "pound": "£", "yen": "¥", "rupee": "₹"}
_SCALES = {"k": 10**3, "m": 10**6, "million": 10**6, "bn": 10**9, "billion": 10**9}
_SCALE = rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
_AMOUNTS = [
    re.compile(rf"(?P<unit>[$€£¥₹₽₩]|\b(?:{_CODES})) ?(?P<figure>{_FIGURE}){_SCALE}", re.I),
    re.compile(
        rf"(?<![\w.,$€£])(?P<figure>{_FIGURE}){_SCALE} ?"
        rf"(?P<unit>[$€£¥₹₽₩円元](?! ?\d)|(?:{_CODES}|{'|'.join(_CURRENCY_WORDS)})(?=s?\b))",
        re.I,
    ),
]
_NOT_A_PHONE = re.compile(
    r"(?:19|20)\d\d([-/.])\d\d?\1\d\d?\b.*|\d\d?([-/.])\d\d?\2(?:19|20)\d\d\b.*"  # a date
    r"|\d{1,3}(?:\.\d{1,3}){3}|\d+\.\d+|\d{1,3}(?:[ .]000)+"  # an IP address, a figure
    r"|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d"  # years
)
_PHONE_WORD = re.compile(r"(?i)\b(?:call|phone|tel|mobile|cell|ring|text|whatsapp|reach|my number)")
_CODE_BEFORE = re.compile(
    r"(?i)(?:[a-z#/=$€£]-?|\b(?:order|invoice|ticket|ref|id|account)\b\D{0,12})$"
)
_matching = threading.Lock()


class Entity(NamedTuple):
    kind: str  # one of KINDS
    value: str


def entities(text: str) -> list[Entity]:
    found = list(names(text))
    if _MAY_LINK.search(text):
        found += _links(text)
    if _DIGIT.search(text):
        found += [*_amounts(text), *_phones(text)]
    return [Entity(*entity) for entity in dict.fromkeys(found)][:_MOST_ENTITIES]


@functools.cache
def _linkify() -> Any:
    from linkify_it import LinkifyIt

    return LinkifyIt(options={"fuzzy_link": True})


def _links(text: str) -> Iterator[tuple[str, str]]:
    with _matching:  # the matcher keeps its state between calls
        links = _linkify().match(text) or ()
    for link in links:
        is_email = link.schema == "mailto:"
        yield ("email", link.url[len(link.schema) :].lower()) if is_email else ("link", link.raw)


def _amounts(text: str) -> Iterator[tuple[str, str]]:
    """As `1200.5 €`, however the figure was punctuated."""
    for pattern in _AMOUNTS:
        for match in pattern.finditer(text):
            from price_parser.parser import parse_number

            if (figure := parse_number(match["figure"])) is not None:
                figure *= _SCALES.get((match["scale"] or "").lower(), 1)
                unit = _CURRENCY_WORDS.get(match["unit"].lower(), match["unit"].upper())
                yield "amount", f"{figure.normalize():f} {unit}"


def _phones(text: str) -> Iterator[tuple[str, str]]:
    """With a country code a number can be checked. Without one it has to look the part."""
    for match in DIGIT_RUN.finditer(text):
        before = text[max(0, match.start() - 40) : match.start()]
        digits = "".join(str(int(digit)) for digit in _DIGIT.findall(match[0]))
        if before.rstrip("( ").endswith("+"):
            import phonenumbers

            possible = phonenumbers.Leniency.POSSIBLE
            for found in phonenumbers.PhoneNumberMatcher("+" + match[0], None, possible):
                e164 = phonenumbers.PhoneNumberFormat.E164
                yield "phone", phonenumbers.format_number(found.number, e164)
        elif len(digits) <= 13 and not (
            _NOT_A_PHONE.fullmatch(match[0]) or _CODE_BEFORE.search(before)
        ):
            is_grouped = len(digits) >= 9 and not match[0].isdigit()
            if is_grouped or _PHONE_WORD.search(before):
                yield "phone", digits
