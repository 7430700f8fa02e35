"""Ids for messages that have none: `app:time:sender:ordinal`.

The text is no part of the id, since a digest of the id outlives an erased message. So one id can
mean two messages, as when an export starts in mid-minute, and `settle` sorts that out.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from hashlib import blake2b
from itertools import count

from backscroll.importers.telegram_ids import NUMBER
from backscroll.messages import Message

Lookup = Callable[[Sequence[str]], dict[str, Message]]

_REMEMBERED = 50_000
_PROBE = 16


class Slotted(Message):
    """A message whose id was made up, and whose ordinal may still change."""

    __slots__ = ()


class Ordinals:
    """Counts repeats of recent keys: times can go backwards, but memory must not grow."""

    def __init__(self) -> None:
        self._recent: dict[Hashable, int] = {}
        self._older: dict[Hashable, int] = {}

    def take(self, key: Hashable) -> int:
        if len(self._recent) >= _REMEMBERED:
            self._older, self._recent = self._recent, {}
        ordinal = self._recent.get(key) or self._older.get(key, 0)
        self._recent[key] = ordinal + 1
        return ordinal

    def id(self, app: str, time: str, sender: str, conversation: str = "") -> str:
        stem = f"{app}:{time}:{digest(sender)}"
        return f"{stem}:{self.take((conversation, stem))}"


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=5).hexdigest()


def settle(messages: Sequence[Message], lookup: Lookup) -> dict[str, str]:
    """The ids that must change, so that a stored message is met again and a new one is kept."""
    stored = lookup([message.id for message in messages])
    for message in messages if stored else ():
        # The live bot stores its replies under a persona's name, and without their source list.
        twin = stored.get(message.id)
        if twin and twin.role == "assistant" and twin.sender != message.sender:
            message.sender, message.text = twin.sender, twin.text
    contested = {_stem(m) for m in messages if m.id in stored and stored[m.id].text != m.text}
    if not contested:
        return {}
    groups = defaultdict(list)
    for message in messages:
        if _stem(message) in contested:
            groups[_stem(message)].append(message)
    return {old: new for group in groups.values() for old, new in _reseat(group, lookup)}


def _reseat(group: list[Message], lookup: Lookup) -> Iterator[tuple[str, str]]:
    """For the messages of one sender at one time."""
    stem, first = _stem(group[0]), _ordinal(group[0])
    unclaimed = _occupants(stem, first, len(group), lookup)
    taken = set(unclaimed)
    for likeness in (_text, _number, _id):
        twins: dict[Hashable, deque[Message]] = defaultdict(deque)
        for stored in unclaimed.values():
            twins[likeness(stored)].append(stored)
        rest = []
        for message in group:
            found = twins[likeness(message)]
            if found and _is_version(message, found[0]):
                yield message.id, unclaimed.pop(found.popleft().id).id
            else:
                rest.append(message)
        group = rest
    # A free id of its own may be an erased message's, which has to stay erased.
    displaced = [message for message in group if message.id in taken]
    taken.update(message.id for message in group)
    free = (id for ordinal in count(first) if (id := f"{stem}:{ordinal}") not in taken)
    yield from zip((message.id for message in displaced), free, strict=False)


def _occupants(stem: str, first: int, expected: int, lookup: Lookup) -> dict[str, Message]:
    occupants: dict[str, Message] = {}
    step = expected + _PROBE
    while found := lookup(ids := [f"{stem}:{n}" for n in range(first, first + step)]):
        occupants |= {id: found[id] for id in ids if id in found}
        first += step
    return occupants


def _is_version(message: Message, stored: Message) -> bool:
    return message.text == stored.text or bool(message.edited_at or stored.edited_at)


def _text(message: Message) -> Hashable:
    return message.text


def _number(message: Message) -> Hashable:
    return str(message.metadata.get(NUMBER, message.id))


def _id(message: Message) -> Hashable:
    return message.id


def _stem(message: Message) -> str:
    return message.id.rpartition(":")[0]


def _ordinal(message: Message) -> int:
    return int(message.id.rpartition(":")[2])
