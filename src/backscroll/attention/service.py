"""`memory.attention`: what each person should be told, and what they missed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from backscroll.access import Access, Scope
from backscroll.attention import catchup, markers, notifications
from backscroll.attention.audience import NOTHING, Assessment
from backscroll.attention.catchup import CatchUp
from backscroll.attention.causes import WEAK
from backscroll.attention.choices import Choices
from backscroll.attention.interests import Interests
from backscroll.attention.markers import Marker
from backscroll.attention.notifications import Inbox, Notification
from backscroll.attention.overviews import LATEST, Overviews
from backscroll.attention.rules import Rules
from backscroll.attention.user_context import UserContext
from backscroll.errors import InputError, NotFoundError
from backscroll.messages import Hit, Message, checked_id, checked_text, new_id, to_micros, utc_now
from backscroll.recall import Filters, Recall
from backscroll.settings import Settings
from backscroll.settings.preferences import Preferences
from backscroll.store import Database, aliases, attention, attention_log, log
from backscroll.store.attention_outbox import Record
from backscroll.store.shelves import Shelf

_RECENT = timedelta(days=7) // timedelta(microseconds=1)
_RELEVANT = 10
_MATTER_CHARACTERS = 2000
_DECIDED = 100  # the latest unread messages that `decide` looks at


class Attention:
    def __init__(self, db: Database, access: Access, recall: Recall, settings: Settings) -> None:
        self._db, self._access, self._recall = db, access, recall
        self.choices = Choices(settings.notify_defaults)
        self._overviews = Overviews()
        self.rules = Rules(db, self.choices, Interests(db, access, recall.encoder))

    def mark_read(self, conversation: str, *, user: str, up_to: str | None = None) -> None:
        """Mark all that arrived up to a message, by default the latest. It never moves back."""
        self.mark_read_many([Marker(user=user, conversation=conversation, up_to=up_to)])

    def mark_read_many(self, many: Iterable[Marker]) -> None:
        """All of them or, if one is refused, none."""
        markers.move(self._db, self._access, list(many))

    def unread(self, user: str) -> dict[str, int]:
        """By conversation, where there are any. Their own and imported messages never count."""
        person, shelves = self._readable(user)
        with self._db.read() as sql:
            counts = self._overviews.unread(sql, shelves, person)
        return {shelf.id: counts[shelf.key] for shelf in shelves if counts[shelf.key]}

    def preferences(self, user: str) -> Preferences:
        person = self._access.person(user)
        with self._db.read() as sql:
            return self.choices.of(sql, [person])[person]

    def set_preferences(self, user: str, /, **changes: Any) -> Preferences:
        self.set_preferences_many({user: changes})
        return self.preferences(user)

    def set_preferences_many(self, changes: Mapping[str, Mapping[str, Any]]) -> None:
        """Changes by user. All of them or, if one is refused, none."""
        if not (
            isinstance(changes, Mapping)
            and all(isinstance(own, Mapping) for own in changes.values())
        ):
            raise InputError('Give the changes by user, such as {"ana": {"enabled": True}}.')
        with self._db.write() as sql:
            people = aliases.targets(sql, "person", [checked_id(user, "user") for user in changes])
            self.choices.change(sql, {people[user]: own for user, own in changes.items()})

    def reset_preferences(self, user: str) -> Preferences:
        """Go back to the operator's defaults."""
        person = self._access.person(user)
        with self._db.write() as sql:
            self.choices.reset(sql, person)
        return self.choices.defaults

    def mute(self, conversation: str, *, user: str, muted: bool = True) -> Preferences:
        person = self._access.person(user)
        with self._db.write() as sql:
            self.choices.mute(sql, person, checked_id(conversation, "conversation"), muted)
        return self.preferences(user)

    def assess(self, id: str, *, conversation: str) -> dict[str, Assessment]:
        """What a message means to each other member who can read it."""
        shelf = self._access.shelf(conversation)
        with self._db.read() as sql:
            message = shelf and log.by_id(sql, shelf, [checked_id(id, "message")]).get(id)
            if not shelf or not message:
                raise NotFoundError(
                    f"There is no message {id!r} in {conversation!r}: check both ids."
                )
            audience = self.rules.audience(sql, shelf)
            [(_, found)] = audience.assess(sql, [message])
        return {person: found.get(person, NOTHING) for person in audience.readers(message)}

    def decide(self, conversation: str, *, user: str) -> Notification | None:
        """What the local rules would say now about the latest unread messages. Sends nothing."""
        person, shelves = self._readable(user, conversation=conversation)
        if not shelves:
            return None
        [shelf] = shelves
        with self._db.read() as sql:
            marker = attention.markers(sql, [shelf.key], person)[shelf.key]
            unread = attention_log.live(sql, shelf, after=marker, limit=_DECIDED)
            audience = self.rules.audience(sql, shelf, among=[person])
        findings = self.rules.at_leisure(audience, unread)
        items = [item for item, _ in findings.get(person, ()) if item.cause not in WEAK]
        record = Record(new_id(), person, False, to_micros(utc_now()))
        return notifications.compose(record, items) if items else None

    def context(
        self, user: str, *, about: str | Message | None = None, now: datetime | None = None
    ) -> UserContext:
        """All that bears on a person. The matter at hand is by default their latest message."""
        person, shelves = self._readable(user)
        until = attention_log.END if now is None else to_micros(now)
        after = to_micros(now or utc_now()) - _RECENT
        with self._db.read() as sql:
            preferences = self.choices.of(sql, [person])[person]
            conversations = self._overviews.of(sql, shelves, person)
            latest = self._overviews.latest(sql, shelves, after=after, until=until)
            own = attention_log.sent_by(sql, shelves, person, after, until, limit=LATEST)
            found = log.at(sql, shelves, {*latest, *own})
        recent = [found[place] for place in latest if place in found]
        sent = [found[place] for place in reversed(own) if place in found]
        matter = about or next(reversed(sent or recent), None)
        return UserContext(
            user=person,
            preferences=preferences,
            conversations=conversations,
            recent=recent,
            sent=sent,
            relevant=self._relevant(person, shelves, matter, now) if matter and shelves else [],
        )

    def catch_up(
        self,
        user: str,
        *,
        conversation: str | None = None,
        conversations: Sequence[str] | None = None,
    ) -> CatchUp:
        """What they missed, everywhere or in the named conversations. Marks nothing as read."""
        person, shelves = self._readable(
            user, conversation=conversation, conversations=conversations
        )
        with self._db.read() as sql:
            counts = self._overviews.unread(sql, shelves, person)
            behind = [shelf for shelf in shelves if counts[shelf.key]]
            audiences = {s: self.rules.audience(sql, s, among=[person]) for s in behind}
            return catchup.catch_up(sql, person, audiences)

    def notifications(self, user: str, *, limit: int = 50) -> list[Notification]:
        """Their latest notifications that are still unread and readable, latest first."""
        if not isinstance(limit, int) or not 0 < limit <= 1000:
            raise InputError("The limit must be from 1 to 1000.")
        with self.inbox(user) as inbox:
            return inbox.latest(limit)

    @contextmanager
    def inbox(self, user: str) -> Iterator[Inbox]:
        """Their notices as they stand now, for triage and delivery."""
        person, shelves = self._readable(user)
        with self._db.read() as sql:
            yield Inbox(sql, self.rules, person, shelves, self.choices.of(sql, [person])[person])

    def drop_caches(self) -> None:
        """After an erasure. Stale entries are never served, but should not linger either."""
        self._overviews = Overviews()
        self.rules.interests.drop()

    def _readable(self, user: str, **named: Any) -> tuple[str, Sequence[Shelf]]:
        scope = self._access.scope(user=checked_id(user, "user"), **named)
        return scope.reader or user, scope.shelves

    def _relevant(
        self, person: str, shelves: Sequence[Shelf], matter: str | Message, now: datetime | None
    ) -> list[Hit]:
        text = matter.text if isinstance(matter, Message) else checked_text(matter, "matter")
        return self._recall.search(
            [text[:_MATTER_CHARACTERS]],
            Scope(tuple(shelves), person),
            limit=_RELEVANT,
            now=now or utc_now(),
            filters=Filters(),
            asker=person,
            exclude=[(matter.conversation, matter.id)] if isinstance(matter, Message) else (),
        )
