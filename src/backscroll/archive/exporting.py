"""Writing an export."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from pydantic_core import to_json, to_jsonable_python

from backscroll.archive.records import HEADER, VERSION, Cover
from backscroll.conversations import locking
from backscroll.documents import Documents, Filed
from backscroll.errors import InputError
from backscroll.messages import Message, checked_id
from backscroll.store import Database, Sql, aliases, census, log, members, shelves, tombstones
from backscroll.store.ledgers import LEDGERS
from backscroll.store.shelves import Shelf

Record = tuple[str, object]


@dataclass(frozen=True, slots=True)
class _Selection:
    shelves: list[Shelf]
    whole: set[str] | None  # the conversations that go in with all their messages; None for all
    person: str | None = None

    def has(self, conversation: str, sender: str | None = None) -> bool:
        is_theirs = self.person is not None and sender == self.person
        return self.whole is None or conversation in self.whole or is_theirs

    def pages(self, sql: Sql, shelf: Shelf) -> Iterator[list[Message]]:
        if self.person is None or self.has(shelf.id):
            return log.pages(sql, shelf)
        return log.pages_by(sql, shelf, self.person)


def export(
    db: Database,
    documents: Documents,
    stream: IO[bytes],
    *,
    conversation: str | None,
    user: str | None,
) -> int:
    count = 0
    with db.snapshot() as sql:
        for kind, body in _records(sql, _select(sql, conversation, user), documents):
            stream.write(to_json({kind: body}) + b"\n")
            count += kind == "message"
    return count


def _select(sql: Sql, conversation: str | None, user: str | None) -> _Selection:
    if user is not None and conversation is not None:
        raise InputError("Export a person or a conversation, not both at once.")
    if user is not None:
        person = aliases.target(sql, "person", checked_id(user, "user"))
        touched = set(members.shelves_touched_by(sql, person))
        theirs = [shelf for shelf in shelves.every(sql, "conversation") if shelf.key in touched]
        return _Selection(theirs, {shelf.id for shelf in theirs if shelf.owner == person}, person)
    if conversation is not None:
        id = locking.real_id(sql, conversation)
        if found := shelves.find(sql, "conversation", [id]):
            return _Selection(found, {id})
        raise locking.no_such_conversation(conversation)
    return _Selection(shelves.every(sql, "conversation"), None)


def _records(sql: Sql, selection: _Selection, documents: Documents) -> Iterator[Record]:
    yield HEADER, VERSION
    for stone in tombstones.of_subjects(sql, _subjects(sql, selection)):
        yield "tombstone", stone
    titles = {id: title for id, title, *_ in census.conversations(sql, selection.shelves)}
    for shelf in selection.shelves:
        yield "conversation", Cover(id=shelf.id, title=titles[shelf.id], owner=shelf.owner)
        for page in selection.pages(sql, shelf):
            yield from (("message", _fields(message)) for message in page)
    for kind, ledger in LEDGERS.items():
        yield from ((kind, row) for row in ledger.rows(sql, selection.whole, selection.person))
    for filed in _documents(sql, selection, documents):
        yield "document", filed
    yield "end", True


def _subjects(sql: Sql, selection: _Selection) -> list[int] | None:
    if selection.whole is None:
        return None
    people = {selection.person} if selection.person else set()
    for shelf in selection.shelves:
        if selection.has(shelf.id):
            people |= members.of_shelf(sql, shelf.key).keys()
    places = [tombstones.subject("conversation", shelf.id) for shelf in selection.shelves]
    return places + [tombstones.subject("person", person) for person in people]


def _documents(sql: Sql, selection: _Selection, documents: Documents) -> Iterator[Filed]:
    """Every collection, or only the files that the selected messages carried."""
    if selection.whole is None:
        yield from documents.export(sql)
        return
    chats = {shelf.id: shelf for shelf in selection.shelves}
    for filed in documents.export(sql, chats):
        chat = chats[filed.conversation or ""]
        carriers = log.by_id(sql, chat, [filed.message or ""]).values()
        if any(selection.has(chat.id, message.sender) for message in carriers):
            yield filed


def _fields(message: Message) -> dict[str, Any]:
    fields = to_jsonable_python(message, exclude={"seq"})
    return {name: value for name, value in fields.items() if value or name == "text"}
