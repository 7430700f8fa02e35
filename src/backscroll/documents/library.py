"""`memory.documents`: adding, listing, removing and searching documents."""

import builtins
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from os import PathLike
from pathlib import Path

from backscroll.access import Access, Scope
from backscroll.documents import readers, records
from backscroll.documents.dialogue import LONGEST_TEXT, Dialogue, History, TurnType
from backscroll.documents.folders import FolderReport, FolderScan, Labels
from backscroll.documents.model import (
    DEFAULT_COLLECTION,
    CollectionInfo,
    Document,
    DocumentInfo,
    Filed,
    Passage,
    checked_tags,
)
from backscroll.documents.records import Outcome
from backscroll.documents.search import PassageSearch, Request
from backscroll.documents.shelving import Shelving, Wrote, export, missing
from backscroll.errors import InputError, NotFoundError
from backscroll.indexing import Indexer, Progress
from backscroll.messages import (
    Message,
    Source,
    as_utc,
    checked_id,
    checked_ids,
    checked_text,
    utc_now,
)
from backscroll.recall import Recall
from backscroll.settings import Settings
from backscroll.store import Database, Sql, documents, log, shelves
from backscroll.text.smalltalk import is_small_talk

_HISTORY = 12  # messages read from a conversation
_WORDLESS = 120  # characters; a reply this short that cites is only a pointer to its passages

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


class Documents:
    def __init__(
        self,
        db: Database,
        access: Access,
        recall: Recall,
        wrote: Wrote,
        settings: Settings,
        *,
        indexer: Indexer,
    ) -> None:
        self._db, self._access = db, access
        self._shelving = Shelving(db, recall, wrote)
        self._search = PassageSearch(db, recall, settings)
        self._indexer = indexer

    def add(self, document: Document, *, collection: str = DEFAULT_COLLECTION) -> Outcome:
        """Add a document, or replace the one with its id. Keywords find it at once."""
        return self.add_many([document], collection=collection)[document.id]

    def add_many(
        self, documents: Iterable[Document], *, collection: str = DEFAULT_COLLECTION
    ) -> dict[str, Outcome]:
        return self._shelving.add(documents, collection)

    def add_file(
        self,
        data: bytes,
        *,
        name: str,
        collection: str = DEFAULT_COLLECTION,
        title: str | None = None,
        tags: Sequence[str] = (),
        date: datetime | None = None,
    ) -> Document:
        """Add a file's content. Its name becomes the id, and tells the format."""
        with _naming(name):
            document = readers.read(data, name, title=title, tags=checked_tags(tags), date=date)
        self.add(document, collection=collection)
        return document

    def add_paths(
        self,
        paths: Paths,
        *,
        collection: str = DEFAULT_COLLECTION,
        title: str | None = None,
        tags: Sequence[str] = (),
        date: datetime | None = None,
        progress: Progress | None = None,
    ) -> FolderReport:
        """Add files and folders, or bring them up to date. A bad file stops no other."""
        roots = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
        known = {cover.id: records.origin(cover) for cover in self._covers(collection)}
        scan = FolderScan(known, Labels(title, checked_tags(tags), date and as_utc(date)))
        self.add_many(scan.changed(roots, progress), collection=collection)
        if vanished := scan.vanished():
            self._shelving.remove(vanished, collection)
            scan.report.removed = vanished
        return scan.report

    def attach(self, data: bytes, *, name: str, message: Message) -> Document:
        """Add a file sent with a stored message. Only that chat finds it, until that is erased."""
        with _naming(name):
            document = readers.read(data, name)
        self._shelving.attach(document, message.conversation, message.id)
        return document

    def index(self, collection: str = DEFAULT_COLLECTION, progress: Progress | None = None) -> None:
        """Embed one collection now, ahead of whatever else is waiting."""
        self._indexer.index([s.key for s in self._collections(collection).shelves], progress)

    def get(self, id: str, *, collection: str = DEFAULT_COLLECTION) -> Document:
        scope = self._collections(collection)
        with self._db.snapshot() as sql:
            for shelf in scope.shelves:
                for cover in documents.by_id(sql, shelf.key, [checked_id(id, "document")]).values():
                    return records.load(sql, shelf.key, cover)
        raise missing(id, collection)

    def list(self, collection: str = DEFAULT_COLLECTION) -> builtins.list[DocumentInfo]:
        return [records.info(cover, collection) for cover in self._covers(collection)]

    def collections(self) -> builtins.list[CollectionInfo]:
        with self._db.read() as sql:
            totals = sorted(documents.totals(sql))
        return [CollectionInfo(id=id, documents=n, chunks=chunks) for id, n, chunks in totals]

    def remove(self, *ids: str, collection: str = DEFAULT_COLLECTION) -> None:
        """Remove all of these documents, or none if one is not there."""
        self._shelving.remove(checked_ids(ids, "document"), collection)

    def remove_collection(self, id: str) -> None:
        if not (found := self._collections(id).shelves):
            raise NotFoundError(f"There is no collection {id!r}: `docs list` shows them.")
        self._shelving.drop(found[0])

    def search(
        self,
        query: str,
        *,
        collection: str | Sequence[str] = DEFAULT_COLLECTION,
        conversation: str | None = None,
        reader: str | None = None,
        history: History | None = None,
        rewrite: str | None = None,
        cited: Sequence[str] = (),
        tags: Sequence[str] = (),
        limit: int | None = None,
        now: datetime | None = None,
        relevant_only: bool = False,
    ) -> builtins.list[Passage]:
        """The passages that answer a question, best first, in the light of what came before.

        `conversation` supplies the history, unless one is given, and the files sent there.
        With a `limit`, no section comes twice while another that matches is left out.
        `relevant_only` leaves out what is merely nearest, so the result may be empty.
        """
        query = checked_text(query, "query")
        if limit is not None and (type(limit) is not int or limit < 0):
            raise InputError(f"The limit must be a whole number from 0 up, not {limit!r}.")
        scope = self._collections(collection)
        if conversation is not None and (home := self._access.shelf(conversation, reader)):
            scope = Scope(scope.shelves + self._access.attachments(conversation, reader).shelves)
            if history is None:
                with self._db.read() as sql:
                    history = log.latest(sql, home, limit=_HISTORY)
        if not (scope.shelves and query.strip()) or (relevant_only and is_small_talk(query)):
            return []
        request = Request(
            dialogue=self._dialogue(query, history or (), scope),
            rewrite=checked_text(rewrite, "rewrite")[:LONGEST_TEXT] if rewrite else None,
            cited=checked_ids(cited, "document"),
            tags=checked_tags(tags),
            limit=limit,
            now=now or utc_now(),
            relevant_only=relevant_only,
        )
        return self._search.run(scope, request)

    def turn(self, query: str, history: History = ()) -> TurnType:
        return Dialogue(query, history).type

    def resolve(self, source: Source) -> Passage | None:
        """What a reply cited, or None if it has since been removed or changed."""
        if source.kind != "passage" or source.section is None or source.span is None:
            return None
        with self._db.read() as sql:
            for shelf in shelves.find(sql, "collection", [source.shelf]):
                for cover in documents.by_id(sql, shelf.key, [source.item]).values():
                    found = records.passage(sql, shelf, cover, source.section, source.span)
                    if found and source.digest in (None, found.source().digest):
                        return found
        return None

    def revision(self, collection: str | Sequence[str]) -> tuple[tuple[int, int], ...]:
        """A value that any write to these collections changes."""
        return tuple((s.key, s.revision) for s in self._collections(collection).shelves)

    def export(self, sql: Sql, conversations: Collection[str] | None = None) -> Iterator[Filed]:
        """For an archive's snapshot: every document whole, or the files of these chats."""
        return export(sql, conversations)

    def restore(self, filed: Filed) -> None:
        """Put back what `export` gave. A chat's file needs its message to be there."""
        if filed.conversation is None or filed.message is None:
            self.add(filed.document, collection=filed.collection)
        else:
            self._shelving.attach(
                filed.document, filed.conversation, filed.message, filed.collection
            )

    def reanalyse(self, keys: Collection[int] | None = None) -> None:
        """Derive the chunks of these shelves, or of all, anew. Vectors are carried over."""
        self._shelving.reanalyse(keys)

    def _collections(self, ids: str | Sequence[str]) -> Scope:
        return self._access.collections([ids] if isinstance(ids, str) else ids)

    def _covers(self, collection: str) -> builtins.list[documents.Cover]:
        scope = self._collections(collection)
        with self._db.read() as sql:
            return [cover for shelf in scope.shelves for cover in documents.every(sql, shelf.key)]

    def _dialogue(self, query: str, history: History, scope: Scope) -> Dialogue:
        """Without a chat model a reply holds only references, so what it quotes speaks for it."""
        dialogue = Dialogue(query, history)
        for exchange in dialogue.exchanges[-2:]:
            sources = [source for source in exchange.sources if scope.shelf(source.shelf)]
            if sources and len(exchange.answer) < _WORDLESS and (first := self.resolve(sources[0])):
                exchange.answer = first.text
        return dialogue


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"Cannot add {file!r}. {error}") from error
