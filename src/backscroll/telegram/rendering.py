"""Markdown into Telegram messages.

Formatting is sent as entities beside plain text, so there is no markup to escape or get wrong.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aiogram.types import MessageEntity
from telegramify_markdown import convert

MAX_LENGTH = 4096  # in UTF-16 units, as are entities' offsets

# The converter drops what looks like an HTML tag and reads dollars as mathematics, which would eat
# `List<String>` and prices. They pass through it as Unicode noncharacters of the same length.
_HIDE = str.maketrans("<$", "\ufdd0\ufdd1")
_SHOW = str.maketrans("\ufdd0\ufdd1", "<$")
_WEB_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?")


@dataclass(frozen=True, slots=True)
class Formatted:
    text: str
    entities: Sequence[MessageEntity] = ()

    def followed_by(self, plain: str) -> "Formatted":
        return Formatted(self.text + plain, self.entities)


def from_markdown(markdown: str) -> Formatted:
    text, found = convert(markdown.translate(_HIDE), latex_escape=False)
    if not text.strip():
        return Formatted(markdown)
    entities = [
        MessageEntity(**entity.copy_with(url=entity.url and entity.url.translate(_SHOW)).to_dict())
        for entity in found
    ]
    return Formatted(text.translate(_SHOW), [entity for entity in entities if _is_safe(entity)])


def split(whole: Formatted, limit: int = MAX_LENGTH) -> Iterator[Formatted]:
    """Cut into messages. A code block that fits in one stays whole; a longer one stays code."""
    units = "".join(map(chr, array("H", whole.text.encode("utf-16-le"))))
    start = 0
    while start < len(units):
        end = _cut(units, whole.entities, start, limit)
        text = units[start:end].encode("utf-16-le", "surrogatepass").decode("utf-16-le")
        if text.strip():
            yield Formatted(text, list(_clipped(whole.entities, start, end)))
        start = end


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
