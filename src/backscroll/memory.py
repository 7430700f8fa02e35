"""`Memory`: the library's front door. It wires the parts together and delegates to them."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING, Any, Self

from backscroll.access import Access
from backscroll.conversations import (
    AddReport,
    Conversation,
    Eraser,
    Erasure,
    Linker,
    Member,
    OnConflict,
    Reader,
    Roster,
    Writer,
)
from backscroll.conversations.locking import no_such_conversation
from backscroll.embedders import Embedder, Encoder, Reranker, load_reranker
from backscroll.indexing import Indexer, IndexReport, Progress, Worker
from backscroll.insights import Insights
from backscroll.messages import (
    Hit,
    Message,
    checked_ids,
    checked_limit,
    checked_text,
    utc_now,
    zoned,
)
from backscroll.recall import Filters, Recall
from backscroll.settings import Settings, load_settings
from backscroll.status import Status, read_status
from backscroll.store import open_database, shelves
from backscroll.store.counters import Counters

if TYPE_CHECKING:
    from backscroll.attention import Attention
    from backscroll.context import Context, ContextBuilder
    from backscroll.documents import Documents


class Memory:
    """A chat application's memory, in a SQLite file or at a `postgresql://` URL.

    It is thread-safe, and any number of processes can share one database. Any setting can be
    given as a keyword. `embedder` and `reranker` take your own objects.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        **settings: Any,
    ) -> None:
        self.settings: Settings = load_settings(db=db and os.fspath(db), **settings)
        self.encoder = Encoder(self.settings, embedder, on_usage=lambda n: self.counters.add(n))
        reranker = reranker or load_reranker(self.settings)
        self.db = open_database(self.settings.db, pool_size=self.settings.pool_size)
        self.counters = Counters(self.db)
        self.access = Access(self.db)
        self.insights = Insights(self.db, self.access)
        self._indexer = Indexer(self.db, self.encoder, self.settings, self.insights.extract)
        prepare = self._indexer.catch_up if self.settings.lazy else None
        self.recall = Recall(self.db, self.encoder, self.settings, reranker, prepare=prepare)
        self._worker = Worker(
            self._indexer,
            self.counters,
            self.settings,
            self._chores(),
            self.recall.turnstile.calm_for,
        )
        self._writer = Writer(self.db, wrote=self._worker.notice)
        self._reader = Reader(self.db, self.access)
        self._roster = Roster(self.db, self.access)
        self._eraser = Eraser(self.db, evict=self._evict)
        if self.settings.worker and not self.settings.lazy:
            self._worker.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._worker.stop()
        self.db.close()

    @cached_property
    def documents(self) -> "Documents":
        from backscroll.documents import Documents

        return Documents(
            self.db,
            self.access,
            self.recall,
            self._worker.notice,
            self.settings,
            indexer=self._indexer,
        )

    @cached_property
    def attention(self) -> "Attention":
        from backscroll.attention import Attention

        return Attention(self.db, self.access, self.recall, self.settings)

    @cached_property
    def contexts(self) -> "ContextBuilder":
        from backscroll.context import ContextBuilder

        return ContextBuilder(self.db, self.access, self.recall, self.settings)

    # Writing

    def add(self, text: str, *, conversation: str, sender: str, **fields: Any) -> Message:
        """Store a message, and return it once it is durable and findable by keyword.

        `fields` are the rest of `Message`'s. Adding the same message again changes nothing;
        another under a used id raises ConflictError, and an erased one ErasedError.
        """
        given = {name: value for name, value in fields.items() if value is not None}
        return self._writer.add(
            Message(text=text, conversation=conversation, sender=sender, **given)
        )

    def add_many(
        self, messages: Iterable[Message], *, on_conflict: OnConflict = "raise"
    ) -> AddReport:
        """Store all or nothing. With `on_conflict="report"`, used ids are listed in the report."""
        return self._writer.add_many(messages, on_conflict)

    def preview(self, messages: Iterable[Message]) -> AddReport:
        """What `add_many(on_conflict="report")` would report. Nothing is stored."""
        return self._writer.preview(messages)

    def edit(
        self, id: str, *, conversation: str, text: str, edited_at: datetime | None = None
    ) -> Message:
        """Replace a message's text. The old words are erased."""
        return self._writer.edit(id, conversation, text, edited_at)

    def subscribe(self, callback: Callable[[list[Message]], None]) -> Callable[[], None]:
        """Hear of messages that this process adds, in the adding thread. Returns the undoing."""
        return self._writer.subscribe(callback)

    # Reading. With `user`, a read covers only what that person may read now.

    def search(
        self,
        query: str | Sequence[str],
        *,
        conversation: str | None = None,
        conversations: Sequence[str] | None = None,
        user: str | None = None,
        everything: bool = False,
        limit: int = 10,
        now: datetime | None = None,
        sender: str | Sequence[str] | None = None,
        after: datetime | None = None,
        before: datetime | None = None,
        metadata: Mapping[str, Any] | None = None,
        having: str | Sequence[str] = (),
        prefer: str | Sequence[str] = (),
    ) -> list[Hit]:
        """The messages that best match one query or several, best first.

        Dates in a query count from `now`. `having` keeps, and `prefer` lifts, the messages with
        tags such as "phone", "place:Paris" or "sentiment:negative".
        """
        queries = [query] if isinstance(query, str) or not isinstance(query, Sequence) else query
        scope = self.access.scope(
            conversation=conversation, conversations=conversations, user=user, everything=everything
        )
        filters = Filters(
            sender=sender,
            after=after,
            before=before,
            metadata=metadata,
            only=self.insights.matching(scope, having),
            preferred=self.insights.matching(scope, prefer),
        )
        return self.recall.search(
            [checked_text(each, "query") for each in queries],
            scope,
            limit=checked_limit(limit),
            now=zoned(now or utc_now()),
            filters=filters,
            asker=scope.reader,
        )

    def context(self, subject: str | Message, **options: Any) -> "Context":
        """The prompt for a reply: system, recalled and recent messages, then the current one.

        For a text, name the `conversation`. Other options: `user`, `system`, `budget` (tokens),
        `recent` (messages) and `now`.
        """
        return self.contexts.build(subject, **options)

    def history(
        self,
        conversation: str,
        *,
        user: str | None = None,
        limit: int | None = 20,
        before: str | None = None,
        after: str | None = None,
        thread: str | None = None,
    ) -> list[Message]:
        """The latest messages, or those next to the id `before` or `after`; oldest first."""
        return self._reader.history(
            conversation, user=user, limit=limit, before=before, after=after, thread=thread
        )

    def get(self, id: str, *, conversation: str, user: str | None = None) -> Message:
        return self._reader.get(id, conversation, user)

    def get_many(
        self, ids: Sequence[str], *, conversation: str, user: str | None = None
    ) -> dict[str, Message]:
        """Those that exist, by id."""
        return self._reader.get_many(ids, conversation, user)

    def conversations(
        self, *, user: str | None = None, ids: Sequence[str] | None = None
    ) -> list[Conversation]:
        """All, or those with these ids; the most recently active first."""
        return self._reader.conversations(user, ids)

    # Members

    def create_conversation(
        self, conversation: str, *, owner: str | None = None, title: str | None = None
    ) -> None:
        """A group, or with `owner` a private conversation. Groups also begin with any message."""
        self._roster.create(conversation, owner, title)

    def join(self, conversation: str, *, user: str, since: datetime | None = None) -> None:
        """Let someone read, from `since` or from the beginning. Joining twice changes nothing."""
        self._roster.change(conversation, joining={user: since})

    def leave(self, conversation: str, *, user: str) -> None:
        self._roster.change(conversation, joining={}, leaving=[user])

    def set_members(
        self, conversation: str, *, users: Sequence[str], since: datetime | None = None
    ) -> None:
        """Set the whole roster at once. `since` applies to newcomers, and an owner stays."""
        joining = dict.fromkeys(checked_ids(users, "user"), since)
        self._roster.change(conversation, joining=joining, leaving=None)

    def admit(
        self,
        conversation: str,
        *,
        users: Sequence[str] = (),
        former: Sequence[str] = (),
        owner: str | None = None,
        title: str | None = None,
        latest: datetime | None = None,
    ) -> None:
        """Set up an imported conversation, without undoing any leaving or erasure.

        An erased one begins anew only if its `latest` message was sent after the erasure.
        """
        self._roster.admit(
            conversation, users=users, former=former, owner=owner, title=title, latest=latest
        )

    def members(self, conversation: str, *, user: str | None = None) -> list[Member]:
        return self._roster.members(conversation, user)

    def people(self) -> list[Member]:
        return self._roster.people()

    def link_user(self, alias: str, *, to: str) -> None:
        """Make two ids one person, known from now on as `to`."""
        Linker(self.db).link_user(alias, to)

    def link_conversation(self, alias: str, *, to: str) -> None:
        """Make two conversations one, known from now on as `to`."""
        Linker(self.db).link_conversation(alias, to)

    # Erasing and exporting

    def forget_message(self, id: str, *, conversation: str) -> Erasure:
        """Erase a message, all that was derived from it, and the assistant's direct reply."""
        return self._eraser.forget_message(id, conversation)

    def forget_conversation(self, conversation: str, *, missing_ok: bool = True) -> Erasure:
        return self._eraser.forget_conversation(conversation, missing_ok)

    def forget_user(self, user: str, *, missing_ok: bool = True) -> Erasure:
        """Erase a person's messages, private conversations, memberships and preferences."""
        return self._eraser.forget_user(user, missing_ok)

    def forget_before(self, moment: datetime) -> Erasure:
        return self._eraser.forget_before(moment)

    def export(
        self, stream: IO[bytes], *, conversation: str | None = None, user: str | None = None
    ) -> int:
        """Write a person's, a conversation's or all data. Returns the number of messages."""
        from backscroll import archive

        return archive.export(self.db, self.documents, stream, conversation=conversation, user=user)

    def restore(self, stream: IO[bytes]) -> AddReport:
        """Read what `export` wrote. What is there already stays."""
        from backscroll import archive

        return archive.Restoration(
            self.db, self._writer, self._roster, self._eraser, self.documents
        ).run(stream)

    # Indexing

    def index(
        self, conversation: str | None = None, *, progress: Progress | None = None
    ) -> IndexReport:
        """Embed, newest first, and return when nothing is left."""
        report = self._indexer.index(self._shelf_keys(conversation), progress)
        self._indexer.index_large_shelves()
        return report

    def rebuild(
        self, conversation: str | None = None, *, progress: Progress | None = None
    ) -> IndexReport:
        """Derive the index anew from the log, and drop other embedders' vectors."""
        started, keys = time.perf_counter(), self._shelf_keys(conversation)
        self._reanalyse(keys)
        report = self._indexer.renew(keys, progress)
        self._indexer.index_large_shelves()
        report.seconds = time.perf_counter() - started
        return report

    def status(self) -> Status:
        return read_status(self.db, self.encoder.model, self.settings)

    def _shelf_keys(self, conversation: str | None) -> list[int] | None:
        if conversation is None:
            return None
        if shelf := self.access.shelf(conversation):
            return [shelf.key]
        raise no_such_conversation(conversation)

    def _reanalyse(self, keys: Collection[int] | None = None, *, outdated: bool = False) -> None:
        with self.db.read() as sql:
            kinds = shelves.kinds(sql, keys, outdated=outdated)
        for key, kind in kinds.items():
            if kind == "conversation":
                self._indexer.reanalyse(key)
            else:
                self.documents.reanalyse([key])

    def _chores(self) -> list[Callable[[], object]]:
        upgrade = partial(self._reanalyse, outdated=True)
        wipe = partial(self.db.wipe, wait=False)  # for erasures that a reader held up
        return [self._apply_retention, wipe, upgrade, self._indexer.index_large_shelves]

    def _apply_retention(self) -> None:
        if days := self.settings.retention_days:
            self.forget_before(utc_now() - timedelta(days=days))

    def _evict(self, keys: Collection[int]) -> None:
        self.recall.cache.drop(keys)
        self.encoder.forget_queries()
        if "attention" in vars(self):  # it has been loaded
            self.attention.drop_caches()
