"""When to decide: at once for what calls for someone, else at a pause or when messages pile up."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from backscroll.attention.audience import Audience
from backscroll.attention.causes import WEAK
from backscroll.attention.rules import Finding, Findings
from backscroll.cursors import Turn
from backscroll.memory import Memory
from backscroll.messages import Message, from_micros, to_micros, utc_now
from backscroll.store import attention_log, attention_outbox, log
from backscroll.store.attention_outbox import Notice, Pile, State

Thresholds = tuple[int, int]  # the pause in microseconds, and the number of messages


class Triage:
    """The cursor loop's handler. It makes notices, and never waits for a chat model."""

    def __init__(self, memory: Memory, *, has_model: bool) -> None:
        self._memory, self._rules = memory, memory.attention.rules
        self._has_model = has_model
        self.noticed = asyncio.Event()

    async def __call__(self, turn: Turn) -> datetime | None:
        arrived = await turn.pending()
        notices, wake_at = await asyncio.to_thread(
            self._run, turn.conversation, arrived, turn.reached
        )
        if notices:
            self.noticed.set()
        return wake_at

    def _run(
        self, conversation: str, arrived: Sequence[Message], reached: int
    ) -> tuple[list[Notice], datetime | None]:
        if not (shelf := self._memory.access.shelf(conversation)):
            return [], None
        self._rules.interests.drop(message.sender for message in arrived)
        with self._memory.db.read() as sql:
            audience = self._rules.audience(sql, shelf, opted_in=True)
            before = attention_outbox.piles(sql, shelf.key)
        if not audience.preferences and not before:
            return [], None
        now, cohorts = to_micros(utc_now()), _cohorts(audience)
        findings, piles = [self._rules.at_once(audience, arrived)], []
        for thresholds, people in cohorts.items():
            pile = _grown(_pile_of(thresholds, before), arrived, now)
            if pile.size and (pile.size >= pile.most or now >= pile.grown_at + pile.pause):
                findings.append(self._judge(audience.only(people), pile, reached))
                pile = pile._replace(size=0)
            piles.append(pile)
        notices = [notice for each in findings for notice in self._notices(shelf.key, each)]
        with self._memory.db.write(durable=False) as sql:  # the cursor moves only after this
            attention_outbox.add_notices(sql, notices, now)
            attention_outbox.replace_piles(sql, shelf.key, piles)
        return notices, min(
            (from_micros(p.grown_at + p.pause) for p in piles if p.size), default=None
        )

    def _judge(self, audience: Audience, pile: Pile, reached: int) -> Findings:
        with self._memory.db.read() as sql:
            messages = attention_log.live(
                sql, audience.shelf, after=pile.first - 1, up_to=reached, limit=pile.size + log.PAGE
            )
        return self._rules.at_leisure(audience, messages)

    def _notices(self, shelf: int, findings: Findings) -> list[Notice]:
        return [
            Notice(
                shelf, own.item.message.seq, person, own.item.cause.value, own.item.priority, state
            )
            for person, found in findings.items()
            for own in found
            if (state := self._state(own))
        ]

    def _state(self, finding: Finding) -> State | None:
        if finding.is_clear:
            return "ready"
        if self._has_model:
            return "unclear"
        return None if finding.item.cause in WEAK else "ready"


def _cohorts(audience: Audience) -> dict[Thresholds, list[str]]:
    cohorts = defaultdict(list)
    for person, own in audience.preferences.items():
        cohorts[round(own.pause_seconds * 1_000_000), own.active_messages].append(person)
    return cohorts


def _pile_of(thresholds: Thresholds, piles: Sequence[Pile]) -> Pile:
    """Someone who has just chosen new thresholds takes along what was waiting."""
    own = next((pile for pile in piles if pile[:2] == thresholds), None)
    largest = max(piles, key=lambda pile: pile.size, default=Pile(0, 0, 0, 0, 0))
    return own or Pile(*thresholds, *largest[2:])


def _grown(pile: Pile, arrived: Sequence[Message], now: int) -> Pile:
    if not arrived:
        return pile
    first = pile.first if pile.size else arrived[0].seq
    return pile._replace(first=first, size=pile.size + len(arrived), grown_at=now)
