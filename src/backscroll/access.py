"""Who may read and write what. Every scope is made here, fresh for each read."""

from collections.abc import Sequence
from dataclasses import dataclass

from backscroll.errors import AccessError, InputError
from backscroll.messages import Message, checked_id, checked_ids
from backscroll.store import Database, Sql, aliases, members, shelves
from backscroll.store.members import Membership
from backscroll.store.shelves import Locked, Shelf


@dataclass(frozen=True, slots=True)
class Scope:
    """The shelves that one read covers, each cut at the reader's `since`."""

    shelves: tuple[Shelf, ...] = ()
    reader: str | None = None
    home: Shelf | None = None  # the conversation that a reply is for, if it can be read

    def shelf(self, id: str) -> Shelf | None:
        return next((shelf for shelf in self.shelves if shelf.id == id), None)


class Access:
    def __init__(self, db: Database) -> None:
        self._db = db

    def scope(
        self,
        *,
        conversation: str | None = None,
        conversations: Sequence[str] | None = None,
        user: str | None = None,
        everything: bool = False,
    ) -> Scope:
        """The named conversations, what the user may read now, or with both the overlap."""
        named = None if conversations is None else checked_ids(conversations, "conversation")
        if conversation is not None:
            named = (*(named or ()), checked_id(conversation, "conversation"))
        if named is None and user is None:
            if everything:
                return self.everything()
            raise InputError(
                "Say whose memory to read: give conversation=, conversations= or user=."
            )
        with self._db.read() as sql:
            ids = None if named is None else aliases.targets(sql, "conversation", named).values()
            if user is None:
                return Scope(tuple(shelves.find(sql, "conversation", ids or ())))
            reader = _person(sql, user)
            return Scope(tuple(shelves.of_member(sql, reader, ids)), reader)

    def shelf(self, conversation: str, user: str | None = None) -> Shelf | None:
        """One conversation. Missing and unreadable look the same."""
        checked_id(conversation, "conversation")
        return next(iter(self.scope(conversation=conversation, user=user).shelves), None)

    def everything(self) -> Scope:
        """For the operator, who holds the database anyway."""
        with self._db.read() as sql:
            return Scope(tuple(shelves.every(sql, "conversation")))

    def for_reply(self, conversation: str, asker: str | None = None) -> Scope:
        """What a reply may draw on, given that everyone in the conversation will see it."""
        with self._db.read() as sql:
            reader = None if asker is None else _person(sql, asker)
            home = _as_seen_by(sql, conversation, reader)
            if home is None:
                return Scope((), reader)
            if home.owner is None or list(readers(sql, home.key)) != [home.owner]:
                return Scope((home,), reader, home)
            return Scope(tuple(shelves.of_member(sql, home.owner)), reader or home.owner, home)

    def collections(self, ids: Sequence[str]) -> Scope:
        """The collections that a persona or key is attached to. A chat's files are never these."""
        with self._db.read() as sql:
            return Scope(_collections(sql, ids))

    def attachments(self, conversation: str, reader: str | None = None) -> Scope:
        """The files sent in a chat, which only that chat can read."""
        with self._db.read() as sql:
            person = None if reader is None else _person(sql, reader)
            home = _as_seen_by(sql, conversation, person)
            return Scope(tuple(shelves.attached_to(sql, [home] if home else [])), person)

    def has_documents(self, collections: Sequence[str], scope: Scope) -> bool:
        """Whether a reply in this scope has any of these collections, or its chat's files."""
        with self._db.read() as sql:
            files = scope.home and shelves.attached_to(sql, [scope.home])
            return bool(files or _collections(sql, collections))

    def person(self, user: str) -> str:
        """The real id behind a possible alias."""
        with self._db.read() as sql:
            return _person(sql, user)

    def may_post(self, conversation: str, user: str) -> bool:
        """For an untrusted user, who cannot join by sending."""
        return self.shelf(conversation, user) is not None

    def may_manage(self, conversation: str, user: str) -> bool:
        """Only the owner of a private conversation, while they are in it."""
        scope = self.scope(conversation=conversation, user=user)
        return any(shelf.owner == scope.reader for shelf in scope.shelves)

    def may_change(self, message: Message, user: str, *, erase: bool = False) -> bool:
        """Their own words, and for erasing also whatever is in their private conversation."""
        is_author = message.role == "user" and message.sender == self.person(user)
        return is_author or (erase and self.may_manage(message.conversation, user))


def readers(sql: Sql, shelf: int) -> dict[str, Membership]:
    """Who may read a conversation now, each from their `since`."""
    return {id: record for id, record in members.of_shelf(sql, shelf).items() if record.active}


def admit_senders(sql: Sql, shelf: Locked, messages: Sequence[Message]) -> None:
    """A new sender joins a group by sending, and is refused in a private conversation."""
    latest = {message.sender: message for message in messages if message.role == "user"}
    known = members.of_shelf(sql, shelf.key, latest)
    changed = []
    for sender, message in latest.items():
        record = known.get(sender)
        is_outsider = shelf.owner not in (None, sender) and not (record and record.active)
        if is_outsider and not (record and message.imported):  # staff who left keep their history
            raise AccessError(
                f"{shelf.id!r} is private: `join` {sender!r} to let them write there."
            )
        if record is None:
            changed.append(Membership(sender, message.name))
        elif message.name not in (None, record.name) and not (message.imported and record.name):
            changed.append(record._replace(name=message.name))
    members.save(sql, shelf.key, changed)


def _collections(sql: Sql, ids: Sequence[str]) -> tuple[Shelf, ...]:
    wanted = set(checked_ids(ids, "collection"))
    return tuple(shelf for shelf in shelves.every(sql, "collection") if shelf.id in wanted)


def _person(sql: Sql, user: str) -> str:
    return aliases.target(sql, "person", checked_id(user, "user"))


def _as_seen_by(sql: Sql, conversation: str, sender: str | None) -> Shelf | None:
    """A conversation as the sender of a message, stored or not, sees it."""
    id = aliases.target(sql, "conversation", checked_id(conversation, "conversation"))
    shelf = next(iter(shelves.find(sql, "conversation", [id])), None)
    if shelf is None or sender is None:
        return shelf
    record = members.of_shelf(sql, shelf.key, [sender]).get(sender)
    if record is None:
        return None if shelf.owner else shelf  # they join a group by sending
    return shelf._replace(since=record.since) if record.active else None
