"""Whether a file that does not name its chat holds one that was erased whole.

Only digests of the ids are left to go by, and a made-up id says who wrote when.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from backscroll.importers.items import Item
from backscroll.importers.job import Job
from backscroll.importers.slots import Slotted
from backscroll.messages import Message, from_micros
from backscroll.store import tombstones

_PAGE = 2000
_TIMES_ANYWHERE = 10
_TIMES_AT_AN_END = 3


@dataclass
class _Overlap:
    """The messages of the file whose ids one erased conversation had."""

    positions: list[int] = field(default_factory=list)
    times: set[datetime] = field(default_factory=set)
    senders: set[str] = field(default_factory=set)

    def add(self, position: int, message: Message) -> None:
        self.positions.append(position)
        self.times.add(message.sent_at)
        self.senders.add(message.sender)

    def is_same_chat(self, total: int) -> bool:
        """People do write to two chats in one minute, but not message after message."""
        first, last = min(self.positions), max(self.positions)
        if len(self.positions) <= (last - first + 1) / 2:
            return False
        is_exchange_at_an_end = len(self.senders) > 1 and (first == 0 or last == total - 1)
        return len(self.times) >= (_TIMES_AT_AN_END if is_exchange_at_an_end else _TIMES_ANYWHERE)


def erased_at(app: str, items: Iterable[Item], job: Job) -> datetime | None:
    """When the chat was last erased, if ever."""
    with job.memory.db.read() as sql:
        erased = tombstones.with_prefix(sql, job.options.namespace + app)
    overlaps: dict[int, _Overlap] = defaultdict(_Overlap)
    numbered, total = enumerate(item for item in items if isinstance(item, Slotted)), 0
    while erased and (page := {m.id: (n, m) for n, m in islice(numbered, _PAGE)}):
        total += len(page)
        with job.memory.db.read() as sql:
            for subject, id in tombstones.holders(sql, erased, page):
                overlaps[subject].add(*page[id])
    times = [erased[subject] for subject, found in overlaps.items() if found.is_same_chat(total)]
    return from_micros(max(times)) if times else None
