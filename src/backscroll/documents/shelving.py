"""The transactions that put documents on shelves and take them off."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from hashlib import blake2b

from backscroll.documents import records
from backscroll.documents.model import Document, Filed
from backscroll.documents.records import Outcome
from backscroll.errors import InputError, NotFoundError
from backscroll.messages import checked_id
from backscroll.recall import Recall
from backscroll.store import Database, Sql, aliases, answers, documents, log, shelves
from backscroll.store.documents import Analysed
from backscroll.store.shelves import Shelf

CHAT_FILES = "chat-files:"  # how the id of a message's own collection starts

_BATCH_CHUNKS = 1000  # in one transaction, so that other writers get their turn

Wrote = Callable[[int, int], None]  # tells the worker of a shelf's new units


class Shelving:
    def __init__(self, db: Database, recall: Recall, wrote: Wrote) -> None:
        self._db, self._recall, self._wrote = db, recall, wrote

    def add(self, new: Iterable[Document], collection: str) -> dict[str, Outcome]:
        _check_public(collection)
        outcomes: dict[str, Outcome] = {}
        for batch in _batches(new):
            with self._db.write() as sql:
                shelf = shelves.lock_or_create(sql, "collection", [collection])[collection]
                outcomes |= records.save(sql, shelf, batch)
            self._wrote(shelf.key, sum(len(each.chunks) for each in batch))
        return outcomes

    def attach(
        self, document: Document, conversation: str, message: str, collection: str | None = None
    ) -> None:
        """Under the chat's lock, so that the file cannot outlive a message being erased."""
        analysed = records.analyse(document)
        with self._db.write() as sql:
            conversation = aliases.target(sql, "conversation", conversation)
            chat = shelves.lock(sql, "conversation", [conversation]).get(conversation)
            if not (chat and (carrier := log.by_id(sql, chat, [message]).get(message))):
                raise NotFoundError(f"{conversation!r} has no message {message!r}: add it first.")
            name = blake2b(f"{conversation}\0{message}".encode(), digest_size=12).hexdigest()
            id = collection or CHAT_FILES + name
            shelves.create(sql, "collection", id, parent=chat.key, parent_item=carrier.seq)
            shelf = shelves.lock(sql, "collection", [id])[id]
            records.save(sql, shelf, [analysed])
        self._wrote(shelf.key, len(analysed.chunks))

    def remove(self, ids: Sequence[str], collection: str) -> None:
        _check_public(collection)
        with self._db.write() as sql:
            shelf = shelves.lock(sql, "collection", [collection]).get(collection)
            covers = documents.by_id(sql, shelf.key, ids) if shelf else {}
            if absent := [id for id in ids if id not in covers]:
                raise missing(absent[0], collection)
            if shelf:
                documents.delete(sql, shelf, list(covers.values()))
                answers.clear(sql)
        self._db.wipe()

    def drop(self, shelf: Shelf) -> None:
        with self._db.write() as sql:
            shelves.delete(sql, [shelf.key])
            answers.clear(sql)
        self._recall.cache.drop([shelf.key])
        self._db.wipe()

    def reanalyse(self, keys: Collection[int] | None) -> None:
        with self._db.read() as sql:
            every = [key for key, *_ in documents.places(sql)]
        for key in every if keys is None else set(keys).intersection(every):
            self._reanalyse(key)

    def _reanalyse(self, key: int) -> None:
        """A document a transaction, so that searches and writes go on meanwhile."""
        with self._db.read() as sql:
            ids = [cover.id for cover in documents.every(sql, key)]
        for id in ids:
            with self._db.write() as sql:
                for shelf in shelves.lock_keys(sql, [key]):
                    for cover in documents.by_id(sql, key, [id]).values():
                        analysed = records.analyse(records.load(sql, key, cover))
                        documents.write(sql, shelf, [analysed], [cover])
        with self._db.write() as sql:
            shelves.mark_analysed(sql, key)


def export(sql: Sql, conversations: Collection[str] | None) -> Iterator[Filed]:
    for key, collection, conversation, message in documents.places(sql):
        if conversations is None or conversation in conversations:
            for cover in documents.every(sql, key):
                yield Filed(
                    document=records.load(sql, key, cover),
                    collection=collection,
                    conversation=conversation,
                    message=message,
                )


def missing(id: str, collection: str) -> NotFoundError:
    return NotFoundError(f"{collection!r} has no document {id!r}: `docs list` shows the ids.")


def _check_public(collection: str) -> None:
    if checked_id(collection, "collection").startswith(CHAT_FILES):
        raise InputError(f"Names that start with {CHAT_FILES!r} are reserved: choose another.")


def _batches(new: Iterable[Document]) -> Iterator[list[Analysed]]:
    batch: list[Analysed] = []
    chunks = 0
    for document in new:
        if not isinstance(document, Document):
            raise InputError(
                f"Give a Document, not {type(document).__name__}; for files, add_paths."
            )
        batch.append(records.analyse(document))
        if (chunks := chunks + len(batch[-1].chunks)) >= _BATCH_CHUNKS:
            yield batch
            batch, chunks = [], 0
    if batch:
        yield batch
