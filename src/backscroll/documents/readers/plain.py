"""Plain text, where an underlined line is a heading."""

import re
from io import BytesIO

from backscroll.documents.readers.outline import Outline
from backscroll.errors import InputError
from backscroll.text.decoding import open_text

_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")  # in text that was saved from a terminal
_CONTROLS = re.compile(r"[\x00-\x07\x0e-\x1f]")
_UNDERLINED = re.compile(r"^(?:[=~^*#-]{3,}\n)?(.{0,120}\w.{0,3})\n([=~^*#-])\2{2,} *$", re.M)


def read(data: bytes) -> Outline:
    outline = Outline()
    before, *rest = _UNDERLINED.split(decoded(data))
    outline.paragraph(before)
    levels: dict[str, int] = {}  # underlines rank in the order in which they first appear
    for heading, underline, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        outline.heading(heading, levels.setdefault(underline, len(levels) + 1))
        outline.paragraph(text)
    return outline


def decoded(data: bytes) -> str:
    text = _COLOUR_CODES.sub("", open_text(BytesIO(data)).read()).rstrip("\0")
    if len(_CONTROLS.findall(text[:100_000])) > max(3, min(len(text), 100_000) / 50):
        raise InputError("It is not text: check that its name ends as its format's should.")
    return text
