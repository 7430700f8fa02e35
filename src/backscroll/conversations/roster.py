"""Creating conversations, and changing who is in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from backscroll.access import Access
from backscroll.conversations import locking
from backscroll.errors import ConflictError
from backscroll.messages import checked_ids, checked_text, from_micros, to_micros
from backscroll.store import Database, Sql, aliases, census, members, shelves, tombstones
from backscroll.store.members import Membership
from backscroll.store.shelves import BEGINNING, Locked

Since = Mapping[str, datetime | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Member:
    id: str
    name: str | None = None
    since: datetime | None = None  # None: from the beginning


class Roster:
    def __init__(self, db: Database, access: Access) -> None:
        self._db, self._access = db, access

    def create(
        self, conversation: str, owner: str | None, title: str | None, *, exactly: bool = False
    ) -> None:
        """With `exactly`, no owner means that it has to be a group."""
        with self._db.write() as sql:
            if _create(sql, conversation, owner, title).owner and exactly and not owner:
                raise ConflictError(f"{conversation!r} is private here, so it cannot be a group.")

    def members(self, conversation: str, user: str | None) -> list[Member]:
        if (shelf := self._access.shelf(conversation, user)) is None:
            return []
        with self._db.read() as sql:
            records = members.of_shelf(sql, shelf.key).values()
        return [
            Member(id=person, name=name, since=None if since == BEGINNING else from_micros(since))
            for person, name, since, active in records
            if active
        ]

    def people(self) -> list[Member]:
        with self._db.read() as sql:
            return [Member(id=id, name=name) for id, name in census.people(sql)]

    def change(
        self, conversation: str, *, joining: Since, leaving: Sequence[str] | None = ()
    ) -> None:
        """With `leaving=None`, everyone who is not joining leaves, but for the owner."""
        with self._db.write() as sql:
            if not joining and _is_erased(sql, conversation):
                return
            shelf = locking.lock_or_create(sql, conversation)
            since = {id: joining[user] for user, id in _people(sql, list(joining)).items()}
            if leaving is None:
                known = members.of_shelf(sql, shelf.key)
                gone = known.keys() - since.keys() - {shelf.owner}
            else:
                gone = set(_people(sql, leaving).values())
                known = members.of_shelf(sql, shelf.key, [*since, *gone])
            joined = [
                Membership(person, since=BEGINNING if start is None else to_micros(start))
                for person, start in since.items()
                if not (person in known and known[person].active)
            ]
            _save(sql, shelf, joined + [Membership(person, active=False) for person in gone])

    def admit(
        self,
        conversation: str,
        *,
        users: Sequence[str],
        former: Sequence[str],
        owner: str | None,
        title: str | None,
        latest: datetime | None,
    ) -> None:
        """An import's roster: it readmits nobody, and brings back nothing that was erased."""
        with self._db.write() as sql:
            people = _people(sql, [*users, *former, *filter(None, [owner])])
            erased = tombstones.erased_until(sql, "person", people.values())
            if not locking.lock(sql, conversation):
                id = locking.real_id(sql, conversation)
                if owner is not None and people[owner] in erased:
                    # Or the assistant's side of their chat would come in, as a group.
                    stones = tombstones.for_all_of("conversation", [id], erased[people[owner]])
                    tombstones.add(sql, stones)
                erased_at = tombstones.erased_until(sql, "conversation", [id]).get(id)
                if erased_at and not (latest and to_micros(latest) > erased_at):
                    return
            shelf = _create(sql, conversation, owner, title)
            known = members.of_shelf(sql, shelf.key, people.values())
            active = {people[user]: False for user in former}
            active |= {people[user]: True for user in users}
            newcomers = active.keys() - known.keys() - erased.keys()
            _save(sql, shelf, [Membership(id, active=active[id]) for id in newcomers])


def _create(sql: Sql, conversation: str, owner: str | None, title: str | None) -> Locked:
    if owner is not None:
        owner = _people(sql, [owner])[owner]
        shelves.create(sql, "conversation", locking.real_id(sql, conversation), owner=owner)
    shelf = locking.lock_or_create(sql, conversation)
    if owner not in (None, shelf.owner):
        raise ConflictError(
            f"{conversation!r} exists, and is not private to {owner!r}: choose another id."
        )
    if owner is not None and not members.of_shelf(sql, shelf.key, [owner]):
        _save(sql, shelf, [Membership(owner)])
    if title is not None:
        shelves.set_title(sql, shelf.key, checked_text(title, "title"))
    return shelf


def _is_erased(sql: Sql, conversation: str) -> bool:
    """And has not begun anew."""
    id = locking.real_id(sql, conversation)
    return not locking.lock(sql, id) and bool(tombstones.erased_until(sql, "conversation", [id]))


def _people(sql: Sql, users: Sequence[str]) -> dict[str, str]:
    return aliases.targets(sql, "person", checked_ids(users, "user"))


def _save(sql: Sql, shelf: Locked, changes: Sequence[Membership]) -> None:
    if changes:
        members.save(sql, shelf.key, changes)
        shelves.advance(sql, shelf)
