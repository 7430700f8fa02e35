"""Notices become notifications: one for each conversation, or one digest after quiet hours."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from backscroll.memory import Memory
from backscroll.messages import new_id, to_micros, utc_now
from backscroll.store import Sql, attention, attention_outbox
from backscroll.store.attention_outbox import Notice, Record, State

_OPEN: tuple[State, ...] = ("ready", "held")
_PEOPLE_AT_ONCE = 200
_KEPT = timedelta(days=30)


def release(memory: Memory) -> int:
    """Release or hold a batch of what is due, and return for how many people."""
    now = utc_now()
    with memory.db.read() as sql:
        people = attention_outbox.due_people(sql, _OPEN, to_micros(now), _PEOPLE_AT_ONCE)
    if not people:
        return 0
    with memory.db.write() as sql:
        attention.lock_people(sql, people)  # or two processes could split one digest
        for person, preferences in memory.attention.choices.of(sql, people).items():
            if until := preferences.quiet_until(now):
                attention_outbox.hold(sql, person, now=to_micros(now), until=to_micros(until))
            else:
                _bundle(sql, person, attention_outbox.notices_of(sql, person, _OPEN), now)
    return len(people)


def _bundle(sql: Sql, person: str, notices: Sequence[Notice], now: datetime) -> None:
    is_digest = any(notice.state == "held" for notice in notices)
    bundles = defaultdict(list)
    for notice in notices:
        bundles[None if is_digest else notice.shelf].append(notice)
    for bundle in bundles.values():
        record = Record(new_id(), person, is_digest, to_micros(now))
        attention_outbox.add_notification(sql, record, bundle)


def prune(memory: Memory) -> None:
    with memory.db.write() as sql:
        attention_outbox.prune(sql, to_micros(utc_now() - _KEPT))
