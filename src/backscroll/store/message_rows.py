"""A message as a row of the log, and back."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any

from backscroll.errors import InputError, TooLargeError
from backscroll.messages import MAX_TEXT_BYTES, Message, Source, from_micros, to_micros
from backscroll.store.database import Row

FIELDS = (
    *("seq", "id", "sender", "name", "role", "sent_at", "edited_at"),
    *("reply_to", "thread", "imported", "extra", "text"),
)


def to_message(row: Sequence[Any], conversation: str) -> Message:
    """From a row of `FIELDS`."""
    seq, id, sender, name, role, sent_at, edited_at, reply_to, thread, imported, extra, text = row
    more = json.loads(extra) if extra else {}
    m = object.__new__(Message)  # it was checked on its way in, and checks are most of the cost
    m.text, m.conversation, m.sender, m.id = text, conversation, sender, id
    m.name, m.role, m.reply_to, m.thread = name, role, reply_to, thread
    m.sent_at = from_micros(sent_at)
    m.edited_at = None if edited_at is None else from_micros(edited_at)
    m.mentions, m.metadata = tuple(more.get("mentions", ())), more.get("metadata", {})
    m.sources = tuple(map(to_source, more.get("sources", ())))
    m.imported, m.seq = bool(imported), seq
    return m


def to_source(fields: dict[str, Any]) -> Source:
    source = Source(**fields)
    return dataclasses.replace(source, span=source.span and (source.span[0], source.span[1]))


def to_row(m: Message) -> Row:
    edited_at = m.edited_at and to_micros(m.edited_at)
    who, when = (m.sender, m.name, m.role), (to_micros(m.sent_at), edited_at)
    return (m.seq, m.id, *who, *when, m.reply_to, m.thread, bool(m.imported), _extra(m), m.text)


def _extra(message: Message) -> str | None:
    if not (message.mentions or message.metadata or message.sources):
        return None
    extra = {
        "mentions": message.mentions,
        "metadata": dict(message.metadata),
        "sources": [dataclasses.asdict(source) for source in message.sources],
    }
    try:
        encoded = json.dumps({k: v for k, v in extra.items() if v}, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The metadata of {message.id!r} must be JSON: {error}.") from None
    if len(encoded) > MAX_TEXT_BYTES:
        raise TooLargeError(f"The metadata of {message.id!r} is over a message's size: trim it.")
    return encoded
