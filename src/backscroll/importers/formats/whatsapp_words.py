"""Tells what a person wrote from what WhatsApp wrote in their name."""

import re
from typing import NamedTuple

from backscroll.importers.formats import whatsapp_phrases as phrases
from backscroll.importers.items import DELETED, SERVICE, WORDLESS, Skip

MARKS = ("\u200e", "\u200f")  # iOS puts one before its own words, in every language

_UNMARKED = str.maketrans("", "", "\ufeff\u200e\u200f\u2068\u2069")
_MARK = re.compile("[\u200e\u200f]")

_FULL_STOPS = ".。।"
_PLACEHOLDER = re.compile(
    r"null|(image|video|audio|sticker|gif|document) omitted|(bild|video|audio) weggelassen"
    rf"|<[^<>\d]{{0,30}}({phrases.OMISSION.pattern})[^<>\d]{{0,30}}>"
    r"|<[^<>:：]{1,30}[:：] ?[^<>:]+\.\w{2,5}>"
    r"|([A-Z]{3}-\d{8}-WA\d+\S*|.+\.vcf) ?[(（][^()]{2,30}[)）]"
    rf"|.+\.\w{{2,5}} ?[(（]({phrases.ATTACHMENT.pattern})[)）]",
    re.IGNORECASE,
)
_EDITED = re.compile(
    rf"\s(?:[\u200e\u200f]<[^<>:]{{4,60}}>|<[^<>:]{{0,40}}(?:{phrases.EDIT.pattern})[^<>:]{{0,40}}>)$"
)
_FILE_NAME = re.compile(r".+\.\w{2,5}(?: •)?")
_LOCATION = re.compile(r"[^:]{1,30}: https://\S+")


class Words(NamedTuple):
    text: str
    is_edited: bool


def spoken_words(body: str, *, marks: tuple[str, ...], has_attachment: bool) -> Words | Skip:
    """`marks` are those with which this phone opens its own words."""
    body = body.strip()
    if edited := _EDITED.search(body[-100:]):
        body = body.removesuffix(edited[0])
    first, _, rest = body.partition("\n")
    plain = first.translate(_UNMARKED).strip()
    if not rest and phrases.DELETION.fullmatch(plain.rstrip(_FULL_STOPS)):
        return DELETED
    if not rest and phrases.NOTICE.fullmatch(plain.rstrip(_FULL_STOPS)):
        return SERVICE
    if len(plain) < 300 and _PLACEHOLDER.fullmatch(plain):
        body = rest
    elif marks and has_attachment:
        body = _caption(body)
    elif body.startswith(marks) and not (rest or _LOCATION.fullmatch(plain)):
        return SERVICE
    text = body.translate(_UNMARKED).strip()
    return Words(text, bool(edited)) if text else WORDLESS


def who_left(notice: str) -> str | None:
    match = phrases.DEPARTURE.fullmatch(notice[:300].rstrip(_FULL_STOPS))
    return next(filter(None, match.groups())) if match else None


def _caption(body: str) -> str:
    """iOS writes the caption or a document's name, then its own marked words to the line's end."""
    before, *marked = _MARK.split(body, maxsplit=1)
    after = marked[0].partition("\n")[2] if marked else ""
    is_name = len(before) < 300 and _FILE_NAME.fullmatch(before.strip())
    return f"{'' if is_name else before.strip()}\n{after}"
