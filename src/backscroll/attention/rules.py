"""The local decision: which of some messages each member should be told of."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from backscroll.access import readers
from backscroll.attention import interests
from backscroll.attention.addressed import AddressModel
from backscroll.attention.audience import NOTHING, Assessment, Audience
from backscroll.attention.causes import AT_ONCE, Cause, Item, item
from backscroll.attention.choices import Choices
from backscroll.attention.interests import Interests
from backscroll.attention.presence import Presence
from backscroll.messages import Message
from backscroll.store import Database, Sql, attention
from backscroll.store.shelves import Shelf


class Finding(NamedTuple):
    item: Item
    is_clear: bool  # or else a chat model, if there is one, has the last word


Findings = dict[str, list[Finding]]


class Rules:
    def __init__(self, db: Database, choices: Choices, interests: Interests) -> None:
        self.model = AddressModel.shipped()
        self.interests = interests
        self._db, self._choices = db, choices

    def audience(
        self,
        sql: Sql,
        shelf: Shelf,
        *,
        among: Collection[str] | None = None,
        opted_in: bool = False,
    ) -> Audience:
        present = readers(sql, shelf.key)
        preferences = self._choices.of(sql, [p for p in present if among is None or p in among])
        if opted_in:
            preferences = {p: own for p, own in preferences.items() if own.follows(shelf.id)}
        return Audience(shelf, present, preferences, self.model)

    def at_once(self, audience: Audience, messages: Sequence[Message]) -> Findings:
        """Mentions, direct messages and keywords. This never waits for the embedder."""
        if not any(map(audience.stands_out, messages)):
            return {}
        findings: Findings = defaultdict(list)
        for person, message, assessment in self._unseen(audience, messages):
            is_direct = assessment.addressed and audience.is_direct(message, person)
            if is_direct or assessment.cause in AT_ONCE:
                findings[person].append(Finding(assessment.item(message), True))
        return findings

    def at_leisure(self, audience: Audience, messages: Sequence[Message]) -> Findings:
        """All that may matter, with what each member has responded to before weighed in."""
        unseen = self._unseen(audience, messages)
        open_cases = [(p, m) for p, m, assessment in unseen if not assessment.matters]
        compared = {message.seq: message for _, message in open_cases}
        likeness = self.interests.likeness(
            audience.shelf.key,
            list(filter(interests.is_substantial, compared.values())),
            {person for person, _ in open_cases},
        )
        findings: Findings = defaultdict(list)
        for person, message, assessment in unseen:
            if finding := _finding(message, assessment, likeness.get((person, message.seq), 0)):
                findings[person].append(finding)
        return findings

    def _unseen(
        self, audience: Audience, messages: Sequence[Message]
    ) -> list[tuple[str, Message, Assessment]]:
        """Whoever was there to see a message hears of it only if it calls for them."""
        with self._db.read() as sql:
            markers = attention.markers_in(sql, audience.shelf.key)
            assessed = list(audience.assess(sql, messages))
        presence = Presence(messages)
        return [
            (person, message, assessment)
            for message, found in assessed
            if not audience.is_own_assistant(message)
            for person in audience.readers(message)
            if message.seq > markers.get(person, 0)
            and (
                (assessment := found.get(person, NOTHING)).cause in AT_ONCE
                or not presence.has_seen(person, message)
            )
        ]


def _finding(message: Message, assessment: Assessment, likeness: float) -> Finding | None:
    if assessment.matters:
        return Finding(assessment.item(message), assessment.is_clear)
    if likeness >= interests.ALIKE:
        return Finding(item(message, Cause.FAMILIAR), False)
    if assessment.cause:
        return Finding(assessment.item(message), False)
    return Finding(item(message, Cause.RELATED), False) if likeness else None
