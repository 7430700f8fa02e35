"""Narrowing a search to some senders, dates or metadata."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from backscroll.errors import InputError
from backscroll.messages import checked_id, checked_ids, to_micros
from backscroll.recall.arrays import Mask, codes
from backscroll.recall.view import Items, View
from backscroll.store import Database, Sql, aliases, feed


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """`after` is inclusive and `before` is not. Every key of `metadata` must be equal."""

    sender: str | Sequence[str] | None = None
    after: datetime | None = None
    before: datetime | None = None
    metadata: Mapping[str, Any] | None = None
    only: Items | None = None
    preferred: Items | None = None  # these rank higher, and the rest stay

    def __bool__(self) -> bool:
        """Whether any message could fail to pass."""
        given = (self.sender, self.after, self.before, self.metadata or None, self.only)
        return any(each is not None for each in given)

    def passing(self, sql: Sql, view: View) -> Mask:
        """Which of the view's rows pass."""
        passing = np.ones(view.size, bool)
        if self.sender is not None:
            people = aliases.targets(sql, "person", _senders(self.sender)).values()
            passing &= np.isin(view.sender, codes(people))
        if self.after is not None:
            passing &= view.sent_at >= to_micros(self.after)
        if self.before is not None:
            passing &= view.sent_at < to_micros(self.before)
        if self.metadata:
            wanted = _as_stored(self.metadata)
            seqs = {shelf.key: _with_metadata(sql, shelf.key, wanted) for shelf in view.shelves}
            passing &= view.of_items(seqs)
        return passing if self.only is None else passing & view.of_items(self.only)


@dataclass(frozen=True, slots=True)
class Selection:
    """What filters come to in one view: masks over its rows."""

    allowed: Mask | None = None  # may be returned
    silent: Mask | None = None  # may not even lend their words to a neighbour
    preferred: Mask | None = None
    narrow: bool = False  # the store's nearest vectors may all fail to pass


def select(
    db: Database, view: View, filters: Filters, exclude: Collection[tuple[str, str]]
) -> Selection:
    """`exclude` holds (conversation, id) pairs."""
    preferred = view.of_items(filters.preferred) if filters.preferred else None
    if not filters and not exclude:
        return Selection(preferred=preferred)
    ids: dict[str, list[str]] = {}
    for conversation, id in exclude:
        ids.setdefault(conversation, []).append(id)
    with db.read() as sql:
        shelves = [shelf for shelf in view.shelves if shelf.id in ids]
        silent = view.of_items({s.key: feed.seqs_of(sql, s.key, ids[s.id]) for s in shelves})
        return Selection(filters.passing(sql, view) & ~silent, silent, preferred, bool(filters))


def _senders(sender: str | Sequence[str]) -> tuple[str, ...]:
    if isinstance(sender, list | tuple | set):
        return checked_ids(sender, "sender")
    return (checked_id(sender, "sender"),)  # type: ignore[arg-type]  # it refuses other types


def _as_stored(metadata: Mapping[str, Any]) -> dict[str, Any]:
    try:
        stored: dict[str, Any] = json.loads(json.dumps({**metadata}))
    except (TypeError, ValueError, RecursionError):
        raise InputError("The metadata filter must be a mapping of JSON values.") from None
    return stored


def _with_metadata(sql: Sql, shelf: int, wanted: dict[str, Any]) -> list[int]:
    # Only strings have one spelling in JSON, so only they let the store narrow by value.
    hints = [json.dumps({k: v})[1:-1] for k, v in wanted.items() if isinstance(v, str)]
    hint = hints[0] if hints else json.dumps(next(iter(wanted)))
    rows = feed.metadata(sql, shelf, holding=hint)
    return [seq for seq, metadata in rows if wanted.items() <= metadata.items()]
