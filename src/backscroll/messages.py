"""The message, and the checks that every id, text and time passes on its way in."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, get_args

from backscroll.errors import InputError, TooLargeError

Role = Literal["user", "assistant", "system", "tool"]

ROLES = get_args(Role)
MAX_TEXT_BYTES = 2_000_000
MAX_ID_LENGTH = 512
MAX_METADATA_DEPTH = 64

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def new_id() -> str:
    """A unique id. It starts with the time, so that new rows land at the end of an index."""
    return f"{time.time_ns() // 1000:013x}{os.urandom(6).hex()}"


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """What a reply quotes or cites. It holds no words, so the quote dies with the original."""

    kind: Literal["message", "passage"]
    shelf: str  # the conversation or the collection
    item: str  # the message or the document
    section: str | None = None
    span: tuple[int, int] | None = None  # the quoted characters
    marker: str | None = None  # how the reply refers to it
    digest: str | None = None  # of a cited passage, to notice that it has changed


@dataclass(slots=True, kw_only=True)
class Message:
    """One message. `sender` is the stable id of its author, `name` what people see."""

    text: str
    conversation: str
    sender: str
    id: str = field(default_factory=new_id)
    name: str | None = None
    role: Role = "user"
    sent_at: datetime = field(default_factory=utc_now)
    edited_at: datetime | None = None
    reply_to: str | None = None
    thread: str | None = None
    mentions: Sequence[str] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    sources: Sequence[Source] = ()
    imported: bool = field(default=False, compare=False)  # never unread, answered or notified
    seq: int = field(default=0, compare=False)  # order of arrival; 0 until stored

    def __post_init__(self) -> None:
        self.text = checked_text(self.text)
        checked_id(self.conversation, "conversation")
        checked_id(self.sender, "sender")
        checked_id(self.id, "message")
        self.sent_at = as_utc(self.sent_at)
        if self.edited_at is not None:
            self.edited_at = as_utc(self.edited_at)
        if self.name is not None:
            self.name = checked_text(self.name, "display name")[:MAX_ID_LENGTH] or None
        if self.reply_to is not None:
            checked_id(self.reply_to, "reply_to")
        if self.thread is not None:
            checked_id(self.thread, "thread")
        if self.role not in ROLES:
            raise InputError(f"Unknown role {self.role!r}: use one of {', '.join(ROLES)}.")
        if type(self.metadata) is not dict and not isinstance(self.metadata, Mapping):
            raise InputError("A message's metadata must be a mapping, such as a dict.")
        self.metadata = _clean_json(self.metadata) if self.metadata else {}
        self.mentions = checked_ids(self.mentions, "mention") if self.mentions else ()
        self.sources = tuple(self.sources)

    @property
    def speaker(self) -> str:
        return self.name or self.sender


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """A message that a search found."""

    message: Message
    score: float
    similarity: float | None  # cosine to the query; None until the message is embedded
    excerpt: str  # the part that matched; all of a short message
    signals: Mapping[str, float] = field(default_factory=dict)  # what the score is made of


def clean(text: str) -> str:
    """Drop NULs, which Postgres refuses, and replace half emoji, which UTF-8 cannot hold."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def _clean_json(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return clean(value)
    if depth > MAX_METADATA_DEPTH:
        raise TooLargeError(f"The metadata is nested over {MAX_METADATA_DEPTH} deep: flatten it.")
    if isinstance(value, list | tuple):
        return [_clean_json(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {clean(str(key)): _clean_json(item, depth + 1) for key, item in value.items()}
    return value


def checked_text(text: str, what: str = "message") -> str:
    if not isinstance(text, str):
        raise InputError(f"A {what} must be a string, not {type(text).__name__}.")
    might_be_too_long = len(text) * 4 > MAX_TEXT_BYTES
    if might_be_too_long and len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise TooLargeError(
            f"The {what} is over the limit of {MAX_TEXT_BYTES // 1_000_000} MB: "
            "split it, or add it as a document."
        )
    return clean(text)


def checked_id(value: str, what: str) -> str:
    """Ids are refused and never cleaned, since cleaning could make two people one."""
    if not isinstance(value, str):
        raise InputError(f"A {what} id must be a string, not {type(value).__name__}.")
    if not value.strip():
        raise InputError(f"The {what} id is empty: give it at least one character.")
    if len(value) > MAX_ID_LENGTH:
        raise TooLargeError(f"The {what} id is over {MAX_ID_LENGTH} characters: shorten it.")
    if not value.isprintable() and clean(value) != value:
        raise InputError(f"The {what} id {value!r} holds a NUL or half an emoji: remove it.")
    return value


def checked_ids(values: Sequence[str], what: str) -> tuple[str, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"Give {what} ids as a list, not as {type(values).__name__}.")
    return tuple(checked_id(value, what) for value in values)


def checked_limit(limit: int) -> int:
    if not isinstance(limit, int) or limit < 0:
        raise InputError("The limit must be a whole number, 0 or more.")
    return min(limit, 2**31)  # the stores' integers overflow, and Python's do not


def as_utc(moment: datetime) -> datetime:
    """A time without a zone is UTC."""
    if not isinstance(moment, datetime):
        raise InputError(f"A time must be a datetime, not {type(moment).__name__}.")
    try:
        return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)
    except OverflowError:
        raise InputError(f"The time {moment} is outside the years 1 to 9999.") from None


def zoned(moment: datetime) -> datetime:
    """Like `as_utc`, but a zone is kept: it decides which day "yesterday" is."""
    utc = as_utc(moment)
    return moment if moment.tzinfo else utc


def to_micros(moment: datetime) -> int:
    """The stores keep times as microseconds since 1970."""
    return (as_utc(moment) - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND
