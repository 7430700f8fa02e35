"""Markdown into Telegram messages.

Formatting is sent as entities beside plain text, so there is no markup to escape or get wrong.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from aiogram.types import MessageEntity
from telegramify_markdown import convert

MAX_LENGTH = 4096  # in UTF-16 units, as are entities' offsets

# The converter drops what looks like an HTML tag and reads dollars as mathematics, which would eat
# `List<String>` and prices. They pass through it as Unicode noncharacters of the same length.
# So do `a || b`, which it reads as a spoiler, and the marks inside an address.
_MARKS, _STAND_INS = "<$|_*~", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5"
_HIDE, _SHOW = str.maketrans(_MARKS, _STAND_INS), str.maketrans(_STAND_INS, _MARKS)
_LITERAL = re.compile(r"[<$]|(?<= )\|\|(?= )|https?://[^\s`|\\()\[\]]*(?:[^\W_]|/)")
_WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?")


@dataclass(frozen=True, slots=True)
class Formatted:
    text: str
    entities: Sequence[MessageEntity] = ()

    def followed_by(self, plain: str) -> "Formatted":
        return Formatted(self.text + plain, self.entities)


def from_markdown(markdown: str) -> Formatted:
    hidden = _LITERAL.sub(lambda match: match[0].translate(_HIDE), markdown)
    text, found = convert(hidden, latex_escape=False)
    if not text.strip():
        return Formatted(markdown)
    entities = (
        MessageEntity(**{key: _shown(value) for key, value in entity.to_dict().items()})
        for entity in found
    )
    return _with_blocks_apart(text.translate(_SHOW), list(filter(_is_safe, entities)))


def split(whole: Formatted, limit: int = MAX_LENGTH) -> Iterator[Formatted]:
    """Cut into messages. A code block that fits in one stays whole; a longer one stays code."""
    units = _to_units(whole.text)
    start = 0
    while start < len(units):
        end = _cut(units, whole.entities, start, limit)
        text = _from_units(units[start:end])
        if text.strip():
            yield Formatted(text, list(_clipped(whole.entities, start, end)))
        start = end


def _to_units(text: str) -> str:
    """One character for each UTF-16 unit."""
    return "".join(map(chr, array("H", text.encode("utf-16-le"))))


def _from_units(units: str) -> str:
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le")


def _shown(value: Any) -> Any:
    return value.translate(_SHOW) if isinstance(value, str) else value


def _with_blocks_apart(text: str, entities: list[MessageEntity]) -> Formatted:
    """In a list, the converter runs a code block on from the words before it."""
    units = _to_units(text)
    for block in entities:
        if block.type == "pre" and (at := block.offset) and units[at - 1] != "\n":
            units = f"{units[:at]}\n{units[at:]}"
            for entity in entities:
                entity.length += entity.offset < at < entity.offset + entity.length
                entity.offset += entity.offset >= at
    return Formatted(_from_units(units), entities)


def _is_safe(entity: MessageEntity) -> bool:
    """Other links can act inside Telegram, or make it refuse the whole message."""
    if entity.type == "text_link":
        return bool(_WEB_ADDRESS.fullmatch(entity.url or ""))
    return entity.type != "custom_emoji"


def _cut(units: str, entities: Sequence[MessageEntity], start: int, limit: int) -> int:
    end = start + limit
    if end >= len(units):
        return len(units)
    end = _last_break(units, start + limit // 2, end)
    for entity in entities:
        is_cut = start < entity.offset < end < entity.offset + entity.length
        if is_cut and entity.type == "pre" and entity.length <= limit:
            return entity.offset
    return end


def _last_break(units: str, earliest: int, latest: int) -> int:
    for gap in ("\n\n", "\n", " "):
        if (position := units.rfind(gap, earliest, latest)) >= 0:
            return position + len(gap)
    inside_a_character = "\udc00" <= units[latest] <= "\udfff"
    return latest - inside_a_character


def _clipped(entities: Sequence[MessageEntity], start: int, end: int) -> Iterator[MessageEntity]:
    for entity in entities:
        first, last = max(entity.offset, start), min(entity.offset + entity.length, end)
        if first < last:
            yield entity.model_copy(update={"offset": first - start, "length": last - first})
