"""Puts what a format yields into the memory, a batch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from backscroll.conversations import AddReport
from backscroll.importers.items import Chat, Item, Note, Skip
from backscroll.importers.job import Job
from backscroll.importers.report import PREVIEWED, ImportReport
from backscroll.importers.rosters import Rosters
from backscroll.importers.slots import Slotted, settle
from backscroll.messages import Message

BATCH_MESSAGES = 2000
BATCH_CHARACTERS = 4_000_000
_SAMPLED_CHARACTERS = 500
_ERASED = Skip("erased earlier")


class Writer:
    def __init__(self, job: Job, report: ImportReport, on_batch: Callable[[], None]) -> None:
        self._memory, self._options = job.memory, job.options
        self._report, self._on_batch = report, on_batch
        self._rosters, self._erased = Rosters(job), job.erased
        self._moved: dict[tuple[str, str], str] = {}
        self._rehearsed: set[int] = set()
        self._batch: list[Message] = []
        self._characters = 0
        self.sample: list[str] = []  # to tell the language by

    def write(self, items: Iterable[Item]) -> None:
        self._moved.clear()
        for item in items:
            if isinstance(item, Message):
                self._take(item)
            elif isinstance(item, Chat):
                self._rosters.announce(item)
            elif isinstance(item, Note):
                self._report.note(item)
            else:
                self._report.skip(item)
        self.flush()

    def flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        if batch:
            self._settle_ids(batch)
            self.sample += [message.text[:_SAMPLED_CHARACTERS] for message in batch[:200]]
            del self.sample[BATCH_MESSAGES:]
            for id in dict.fromkeys(message.conversation for message in batch):
                self._report.conversations.setdefault(id, self._rosters.title(id))
            if self._options.dry_run:
                self._rehearse(batch)
            else:
                self._store(batch)
        self._on_batch()

    def count(self, outcome: AddReport) -> None:
        self._report.added += outcome.added
        self._report.existing += outcome.existing
        self._report.edited += outcome.edited
        self._report.skip(_ERASED, outcome.erased)
        for message in outcome.conflicts:
            self._report.skip(_conflict(message))

    def _take(self, message: Message) -> None:
        if (erased_at := self._erased.get(message.conversation)) and message.sent_at <= erased_at:
            self._report.skip(_ERASED)
            return
        # Messages of one minute are settled together, so a full batch waits for the minute's end.
        is_full = len(self._batch) >= BATCH_MESSAGES and (
            message.sent_at.minute != self._batch[-1].sent_at.minute
            or len(self._batch) >= 2 * BATCH_MESSAGES
        )
        if is_full or self._characters >= BATCH_CHARACTERS:
            self.flush()
        message.imported = True
        if self._options.private_to:
            message.conversation = self._options.namespace + message.conversation
            message.sender = self._confined(message.sender)
            message.mentions = tuple(map(self._confined, message.mentions))
        self._batch.append(message)
        self._characters += len(message.text)

    def _confined(self, person: str) -> str:
        """An upload may not put words in the mouth of anyone but the uploader."""
        return person if person == self._options.private_to else self._options.namespace + person

    def _store(self, batch: list[Message]) -> None:
        groups = _by_conversation(batch)
        for conversation, messages in groups:
            self._rosters.prepare(conversation, messages)
        self.count(outcome := self._memory.add_many(batch, on_conflict="report"))
        for conversation, _ in () if outcome.erased else groups:
            self._rosters.opened(conversation)

    def _settle_ids(self, batch: list[Message]) -> None:
        for conversation, messages in _by_conversation(m for m in batch if isinstance(m, Slotted)):
            moves = settle(messages, partial(self._memory.get_many, conversation=conversation))
            self._moved |= {(conversation, old): new for old, new in moves.items() if old != new}
            for message in messages if self._moved else ():
                message.id = moves.get(message.id, message.id)
                if parent := message.reply_to:
                    message.reply_to = self._moved.get((conversation, parent), parent)

    def _rehearse(self, batch: list[Message]) -> None:
        report = self._report
        report.preview += batch[: PREVIEWED - len(report.preview)]
        # Earlier batches were not stored, so the memory cannot tell that they are repeated.
        keys = [hash((message.conversation, message.id, message.text)) for message in batch]
        unseen = [m for m, key in zip(batch, keys, strict=True) if key not in self._rehearsed]
        self._rehearsed.update(keys)
        report.existing += len(batch) - len(unseen)
        self.count(self._memory.preview(unseen))


def _by_conversation(messages: Iterable[Message]) -> Iterable[tuple[str, list[Message]]]:
    groups = defaultdict(list)
    for message in messages:
        groups[message.conversation].append(message)
    return groups.items()


def _conflict(message: Message) -> Skip:
    return Skip(
        "id used by another message",
        f"The id {message.id!r} in {message.conversation!r} belongs to another message: "
        "give this one a new id, or a later edited_at if it is an edit.",
    )
