"""Whoever wrote after a message, in the same thread, was there to see it."""

from collections.abc import Iterable

from backscroll.messages import Message


class Presence:
    def __init__(self, in_order_of_arrival: Iterable[Message]) -> None:
        self._wrote = {(m.sender, m.thread): m.seq for m in in_order_of_arrival}

    def has_seen(self, person: str, message: Message) -> bool:
        last = self._wrote.get((person, message.thread), 0)
        return message.seq <= last or (person, message.id) in self._wrote
