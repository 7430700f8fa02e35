"""How far each person has read. Markers follow the order of arrival, never a clock."""

from collections.abc import Sequence
from dataclasses import dataclass

from backscroll.access import Access
from backscroll.errors import InputError, NotFoundError
from backscroll.messages import checked_id
from backscroll.store import Database, Sql, attention, attention_log, log
from backscroll.store.shelves import Shelf


@dataclass(frozen=True, slots=True, kw_only=True)
class Marker:
    user: str
    conversation: str
    up_to: str | None = None  # a message's id; None for the latest


def move(db: Database, access: Access, markers: Sequence[Marker]) -> None:
    moves = []
    for marker in markers:
        if not isinstance(marker, Marker):
            raise InputError("Give each marker as Marker(user=, conversation=, up_to=).")
        scope = access.scope(conversations=[marker.conversation], user=marker.user)
        if not scope.shelves or scope.reader is None:
            raise NotFoundError(
                f"{marker.user!r} is not in a conversation {marker.conversation!r}: check both ids."
            )
        with db.read() as sql:
            shelf = scope.shelves[0]
            moves.append((shelf.key, scope.reader, _seq(sql, shelf, marker.up_to)))
    with db.write() as sql:
        attention.move_markers(sql, moves)


def _seq(sql: Sql, shelf: Shelf, id: str | None) -> int:
    if id is None:
        return attention_log.last_seq(sql, shelf.key)
    if message := log.by_id(sql, shelf, [checked_id(id, "message")]).get(id):
        return message.seq
    raise NotFoundError(f"There is no message {id!r} in {shelf.id!r}: check the id.")
