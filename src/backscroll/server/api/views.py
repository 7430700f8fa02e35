"""The library's objects as a reader may see them."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from backscroll import messages
from backscroll.assistant import Quote, resolve_quotes
from backscroll.context import explain
from backscroll.server.caller import Caller


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Source(View):
    """What a reply cites, with the words as they stand now."""

    marker: str | None
    kind: Literal["message", "passage"]
    shelf: str = Field(description="The conversation or the collection.")
    item: str = Field(description="The message or the document.")
    section: str | None
    span: tuple[int, int] | None
    title: str = Field(description="The speaker, or the document's title.")
    place: str | None
    text: str
    sent_at: datetime | None

    @classmethod
    def of(cls, quote: Quote) -> Self:
        where = {name: getattr(quote.source, name) for name in ("kind", "shelf", "item", "section")}
        what = {name: getattr(quote, name) for name in ("marker", "title", "place", "text")}
        return cls(**where, **what, span=quote.source.span, sent_at=quote.sent_at)


class Message(View):
    """Its stored sources are left out, as they can name conversations that the reader is not in."""

    id: str
    conversation: str
    sender: str
    name: str | None
    role: messages.Role
    text: str
    sent_at: datetime
    edited_at: datetime | None
    reply_to: str | None
    thread: str | None
    mentions: list[str]
    metadata: dict[str, Any]
    imported: bool
    quotes: list[Source] = Field(default=[], description="Filled in a conversation's messages.")

    @classmethod
    def quoting(cls, message: messages.Message, reader: Caller) -> Self:
        view = cls.model_validate(message)
        if message.sources:
            view.quotes = list(
                map(Source.of, resolve_quotes(reader.memory, message, reader=reader.user))
            )
        return view


class Hit(View):
    message: Message
    score: float
    similarity: float | None
    excerpt: str
    signals: dict[str, float] = Field(description="What the score is made of.")
    why: str = Field(description="The same, in words.")

    @classmethod
    def of(cls, hit: messages.Hit) -> Self:
        return cls(
            message=Message.model_validate(hit.message),
            score=hit.score,
            similarity=hit.similarity,
            excerpt=hit.excerpt,
            signals=dict(hit.signals),
            why=explain(hit),
        )


class Passage(View):
    collection: str
    document_id: str
    section_id: str
    title: str
    heading: str | None
    page: int | None
    location: str
    text: str
    span: tuple[int, int]
    score: float
    similarity: float | None
    signals: dict[str, float]
