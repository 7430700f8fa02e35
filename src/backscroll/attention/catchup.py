"""What a person missed: what needs them first, then the rest by conversation."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from backscroll.attention.audience import Audience
from backscroll.attention.causes import PRIORITIES, Cause, Item, one_line, quote
from backscroll.attention.highlights import highlights, topics_of
from backscroll.attention.markers import Marker
from backscroll.messages import Message
from backscroll.store import Sql, attention, attention_log
from backscroll.store.shelves import Shelf

_MOST_ITEMS = 50
_READ_CLOSELY = 200  # of a conversation's unread; older ones count if they call for the person
_HIGHLIGHTS = 5
_SPEAKERS = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Missed:
    """One conversation's unread messages."""

    id: str
    title: str | None
    unread: int
    speakers: Sequence[str]  # those who wrote most
    topics: Sequence[str]
    highlights: Sequence[Message]  # the most telling of those that are not in `needs_you`
    last: str  # the id of the newest message covered


@dataclass(frozen=True, slots=True, kw_only=True)
class CatchUp:
    user: str
    needs_you: Sequence[Item]  # the most pressing first
    more: int  # how many others need them too
    conversations: Sequence[Missed]

    def __bool__(self) -> bool:
        return bool(self.conversations)

    @property
    def messages(self) -> list[Message]:
        """All that is quoted, in order."""
        rest = (message for missed in self.conversations for message in missed.highlights)
        return [*(item.message for item in self.needs_you), *rest]

    @property
    def markers(self) -> list[Marker]:
        """They cover exactly this catch-up: what arrived after it stays unread."""
        return [Marker(user=self.user, conversation=m.id, up_to=m.last) for m in self.conversations]

    def text(self) -> str:
        return "\n".join(self._lines()).strip() or "Nothing is unread."

    def _lines(self) -> Iterator[str]:
        titles = {m.id: one_line(m.title or m.id, 80) for m in self.conversations}
        if self.needs_you:
            yield "Needs you"
        for item in self.needs_you:
            yield f"- [{item.priority}] {item.reason}, in {titles[item.message.conversation]}"
            yield f"  {_linked(item.message)}"
        if self.more:
            yield f"- and {self.more} more"
        for missed in self.conversations:
            speakers = one_line(", ".join(missed.speakers))
            yield f"\n{titles[missed.id]}: {missed.unread} unread, from {speakers}"
            if missed.topics:
                yield f"  About: {one_line(', '.join(missed.topics))}"
            yield from (f"- {_linked(message)}" for message in missed.highlights)


def _linked(message: Message) -> str:
    return f"{quote(message)} (#{one_line(message.id)})"


def catch_up(sql: Sql, person: str, audiences: Mapping[Shelf, Audience]) -> CatchUp:
    keys = [shelf.key for shelf in audiences]
    markers, titles = attention.markers(sql, keys, person), attention_log.titles(sql, keys)
    items, conversations = [], []
    for shelf, audience in audiences.items():
        needing, missed = _read(
            sql, audience, shelf, person, markers[shelf.key], titles.get(shelf.key)
        )
        items += needing
        conversations += [missed] if missed else []
    items.sort(key=lambda item: (PRIORITIES.index(item.priority), item.message.sent_at))
    conversations.sort(key=lambda missed: -missed.unread)
    return CatchUp(
        user=person,
        needs_you=sorted(items[-_MOST_ITEMS:], key=lambda item: item.rank),
        more=len(items[:-_MOST_ITEMS]),
        conversations=conversations,
    )


def _read(
    sql: Sql, audience: Audience, shelf: Shelf, person: str, marker: int, title: str | None
) -> tuple[list[Item], Missed | None]:
    """What needs the person in one conversation, and the rest of it."""
    page = latest = attention_log.live(sql, shelf, after=marker, limit=_READ_CLOSELY)
    unread = theirs = _news(audience, person, latest)
    items = _needing(sql, audience, person, latest) if theirs else []
    count = len(theirs)
    while page and (page := attention_log.live(sql, shelf, after=marker, up_to=page[0].seq - 1)):
        theirs = _news(audience, person, page)
        unread, count = unread or theirs[-_READ_CLOSELY:], count + len(theirs)
        for message in filter(audience.calls, theirs):
            items += _needing(sql, audience, person, [message])
    if not unread:
        return [], None
    listed = {item.message.seq for item in items}
    speakers = Counter(message.speaker for message in unread).most_common(_SPEAKERS)
    return items, Missed(
        id=shelf.id,
        title=title,
        unread=count,
        speakers=[name for name, _ in speakers],
        topics=topics_of(unread),
        highlights=highlights([m for m in unread if m.seq not in listed], _HIGHLIGHTS),
        last=latest[-1].id,
    )


def _news(audience: Audience, person: str, messages: Sequence[Message]) -> list[Message]:
    return [m for m in messages if m.sender != person and not audience.is_own_assistant(m)]


def _needing(sql: Sql, audience: Audience, person: str, run: Sequence[Message]) -> list[Item]:
    """A direct message that they have answered no longer needs them."""
    answered = max((message.seq for message in run if message.sender == person), default=0)
    return [
        assessment.item(message)
        for message, found in audience.assess(sql, run)
        if (assessment := found.get(person)) and assessment.matters
        if not audience.is_own_assistant(message)
        if assessment.cause != Cause.DIRECT or message.seq > answered
    ]
