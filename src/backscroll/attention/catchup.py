"""What a person missed: what needs them first, then the rest by conversation."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from backscroll.attention.audience import NOTHING, Audience
from backscroll.attention.causes import PRIORITIES, Cause, Item, one_line, quote
from backscroll.attention.highlights import highlights, topics_of
from backscroll.attention.markers import Marker
from backscroll.attention.presence import Presence
from backscroll.attention.signals import WINDOW
from backscroll.messages import Message
from backscroll.store import Sql, attention, attention_log, log
from backscroll.store.shelves import Shelf

_MOST_ITEMS = 50
_READ_CLOSELY = 200
_SUMMARISED = 100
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
    items: list[Item] = []
    conversations = []
    for shelf, audience in audiences.items():
        unread = _Unread(sql, shelf, audience, person, markers[shelf.key])
        if unread.count:
            items += unread.items.values()
            conversations.append(unread.missed(titles.get(shelf.key)))
    items.sort(key=lambda item: (PRIORITIES.index(item.priority), item.message.sent_at))
    conversations.sort(key=lambda missed: -missed.unread)
    return CatchUp(
        user=person,
        needs_you=sorted(items[-_MOST_ITEMS:], key=lambda item: item.rank),
        more=len(items[:-_MOST_ITEMS]),
        conversations=conversations,
    )


class _Unread:
    """Skims one conversation for clear signs, and reads closely where an unnamed answer may be."""

    def __init__(
        self, sql: Sql, shelf: Shelf, audience: Audience, person: str, marker: int
    ) -> None:
        self._sql, self._shelf, self._audience = sql, shelf, audience
        self._person, self._marker = person, marker
        self.count = 0
        self.items: dict[int, Item] = {}
        self._sample: list[Message] = []
        page = attention_log.live(sql, shelf, after=marker)
        self._latest, self._presence = page[-_READ_CLOSELY:], Presence(page)
        unseen = self._unseen(self._latest)
        while page:
            self._read(page, unseen)
            page = attention_log.live(sql, shelf, after=marker, up_to=page[0].seq - 1)
        if len(self._latest) == _READ_CLOSELY:
            following = self._after_leaving(before=self._latest[0].seq)
            self._assess(following, self._unseen(following))

    def missed(self, title: str | None) -> Missed:
        speakers = Counter(message.speaker for message in self._sample).most_common(_SPEAKERS)
        rest = [message for message in self._sample if message.seq not in self.items]
        return Missed(
            id=self._shelf.id,
            title=title,
            unread=self.count,
            speakers=[name for name, _ in speakers],
            topics=topics_of(self._sample),
            highlights=highlights(rest, _HIGHLIGHTS),
            last=self._latest[-1].id,
        )

    def _read(self, page: Sequence[Message], unseen: Set[int]) -> None:
        news = [message for message in page if self._is_news(message)]
        self.count += len(news)
        self._sample = [*news, *self._sample][-_SUMMARISED:]
        targets = log.by_id(self._sql, self._shelf, {m.reply_to for m in news if m.reply_to})
        own = {id for id, target in targets.items() if target.sender == self._person}
        calls = {m.seq for m in news if m.reply_to in own or self._audience.calls(m)}
        self._assess(page, calls | unseen)

    def _after_leaving(self, *, before: int) -> list[Message]:
        """What followed the last thing that they wrote before they went away."""
        own = attention_log.last_seq_by(self._sql, self._shelf.key, self._person, before)
        following = log.arrived(self._sql, self._shelf, after=own, limit=WINDOW) if own else []
        return [m for m in following if self._marker < m.seq < before and not m.imported]

    def _is_news(self, message: Message) -> bool:
        return message.sender != self._person and not self._audience.is_own_assistant(message)

    def _unseen(self, messages: Sequence[Message]) -> set[int]:
        seen = self._presence.has_seen
        return {m.seq for m in messages if self._is_news(m) and not seen(self._person, m)}

    def _assess(self, run: Sequence[Message], only: Set[int]) -> None:
        """A direct message that they have answered no longer needs them."""
        for message, found in self._audience.assess(self._sql, run, only):
            own = found.get(self._person, NOTHING)
            is_seen = self._presence.has_seen(self._person, message)
            if own.matters and not (is_seen and own.cause == Cause.DIRECT):
                self.items[message.seq] = own.item(message)
