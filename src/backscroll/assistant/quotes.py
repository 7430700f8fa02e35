"""A reply stores references. They become quotes only when shown, and only for who may read them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from backscroll.access import Scope
from backscroll.memory import Memory
from backscroll.messages import Hit, Message, Source
from backscroll.store import log
from backscroll.text.excerpts import GAP, excerpt
from backscroll.text.quoting import day

_EVIDENCE_TOKENS = 160  # when the quote is the answer
_CITATION_TOKENS = 70  # when it backs a claim
_SOURCE_LIST = re.compile(r"\n\nSources:(?:\n\[\w+\] .*)+\s*\Z")


@dataclass(frozen=True, slots=True, kw_only=True)
class Quote:
    source: Source
    marker: str | None
    title: str  # the speaker, or the document's title
    place: str  # the conversation, or the heading and page
    text: str
    sent_at: datetime | None = None

    @property
    def label(self) -> str:
        """`Ana, 8 May 2023, in trip` or `Manual, Setup, p. 12`."""
        parts = [self.title, self.place]
        if self.sent_at:
            parts = [self.title, day(self.sent_at), f"in {self.place}"]
        return _one_line(", ".join(filter(None, parts)))


def resolve_quotes(memory: Memory, reply: Message, reader: str | None = None) -> list[Quote]:
    """A stored reply's sources, without those that are gone or that the reader may not see.

    With no reader, it gives what everyone in the reply's conversation may see.
    """
    if not reply.sources:
        return []
    if reader is None:
        scope = memory.access.for_reply(reply.conversation)
    else:
        scope = memory.access.scope(user=reader)
    question = _message(memory, scope, reply.conversation, reply.reply_to)
    shelves = _document_shelves(memory, reply, reader)
    sources = [s for s in reply.sources if s.kind == "message" or s.shelf in shelves]
    return quote(memory, sources, scope, question.text if question else "", reply.text)


def quote(
    memory: Memory, sources: Sequence[Source], scope: Scope, question: str, words: str
) -> list[Quote]:
    """Of a long source, the part is quoted that bears on the question and on the claim it backs."""
    quotes = []
    for source in sources:
        claim = _claim(words, source)
        size = _CITATION_TOKENS if claim else _EVIDENCE_TOKENS
        found = _of_message if source.kind == "message" else _of_passage
        quotes.append(found(memory, source, scope, f"{claim} {question}", size))
    return [found for found in quotes if found]


def source_of(message: Message, hit: Hit | None = None) -> Source:
    """With a hit, the reference also says where in a long message the match was."""
    span = None
    if hit and hit.excerpt != message.text:
        longest = max(hit.excerpt.split(GAP), key=len).strip()
        start = message.text.find(longest)
        span = (start, start + len(longest)) if start >= 0 else None
    return Source(kind="message", shelf=message.conversation, item=message.id, span=span)


def with_sources(words: str, quotes: Sequence[Quote]) -> str:
    """A reply as plain text, with one line for each source."""
    lines = [f'[{q.marker or n}] {q.label}: "{_one_line(q.text)}"' for n, q in enumerate(quotes, 1)]
    return "\n".join([f"{words}\n\nSources:", *lines]) if lines else words


def without_sources(text: str) -> str:
    """The inverse of `with_sources`, for clients that send a reply back as history."""
    return _SOURCE_LIST.sub("", text)


def _document_shelves(memory: Memory, reply: Message, reader: str | None) -> set[str]:
    """The collections that a reply cites, and those of its chat's files that the reader may see."""
    cited = [source.shelf for source in reply.sources if source.kind == "passage"]
    if not cited or not memory.access.shelf(reply.conversation, reader):
        return set()
    files = memory.access.attachments(reply.conversation, reader)
    return {shelf.id for shelf in (*memory.access.collections(cited).shelves, *files.shelves)}


def _of_message(
    memory: Memory, source: Source, scope: Scope, focus: str, size: int
) -> Quote | None:
    message = _message(memory, scope, source.shelf, source.item)
    if message is None:
        return None
    return Quote(
        source=source,
        marker=source.marker,
        title=message.speaker,
        place=message.conversation,
        text=excerpt(
            message.text, focus, tokens=size, around=None if message.edited_at else source.span
        ),
        sent_at=message.sent_at,
    )


def _of_passage(memory: Memory, source: Source, _: Scope, focus: str, size: int) -> Quote | None:
    passage = memory.documents.resolve(source)
    if passage is None:
        return None
    title = passage.title or passage.document_id
    return Quote(
        source=source,
        marker=source.marker,
        title=title,
        place=passage.location.removeprefix(title).removeprefix(", "),
        text=excerpt(_one_line(passage.text), focus, tokens=size),
    )


def _message(memory: Memory, scope: Scope, conversation: str, id: str | None) -> Message | None:
    # The second look follows an alias: a conversation may have been linked to another since.
    named = scope.shelf(conversation) or memory.access.shelf(conversation)
    shelf = named and scope.shelf(named.id)
    if shelf is None or id is None:
        return None
    with memory.db.read() as sql:
        return log.by_id(sql, shelf, [id]).get(id)


def _claim(words: str, source: Source) -> str:
    """The sentence that cites the source."""
    before, marker, _ = words.partition(f"[{source.marker}]")
    return re.split(r"[.!?]\s|\n", before[-400:].rstrip(" .!?"))[-1] if marker else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())
