"""What ChatGPT and Claude exports share: a list of dialogues between a person and an assistant."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from backscroll.importers.files import File
from backscroll.importers.items import WORDLESS, Chat, Item, Json, Skip, guarded
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import open_json
from backscroll.messages import Message

_CLOCK_SKEW = timedelta(seconds=5)


class Turn(NamedTuple):
    id: str
    is_human: bool
    text: str
    sent_at: datetime | None


class Dialogue(NamedTuple):
    id: str
    title: str | None
    started_at: datetime | None
    account: str | None
    turns: list[Turn | Skip]


def read_dialogues(
    file: File, job: Job, assistant: str, parse: Callable[[Json], Dialogue]
) -> Iterator[Item]:
    with open_json(file) as cursor:
        for record in cursor.records():
            dialogue = guarded(cursor.place, parse, record)
            if isinstance(dialogue, Skip):
                yield dialogue
            else:
                yield from _items(dialogue, assistant, job, cursor.place)


def _items(
    dialogue: Dialogue, assistant: str, job: Job, place: Callable[[], str]
) -> Iterator[Item]:
    app = assistant.lower()
    conversation = f"{app}:{dialogue.id}"
    rows = [WORDLESS if isinstance(t, Turn) and not t.text.strip() else t for t in dialogue.turns]
    turns = [row for row in rows if isinstance(row, Turn)]
    # The person keeps the id she was first imported under, whatever --as says this time.
    stored = job.stored(conversation, [f"{app}:{turn.id}" for turn in turns if turn.is_human])
    known = next((m.sender.removeprefix(job.options.namespace) for m in stored.values()), None)
    known = known or job.options.private_to or job.owner(conversation)
    person = known or job.options.owner or f"{app}:{dialogue.account or 'user'}"

    def message(turn: Turn) -> Item:
        if turn.sent_at is None:
            raise KeyError("time")
        return Message(
            text=turn.text.strip(),
            conversation=conversation,
            sender=person if turn.is_human else f"{app}:assistant",
            id=f"{app}:{turn.id}",
            name=(None if job.options.owner else "You") if turn.is_human else assistant,
            role="user" if turn.is_human else "assistant",
            sent_at=turn.sent_at,
        )

    yield Chat(id=conversation, title=dialogue.title or None, owner=person)
    yield from (row for row in rows if isinstance(row, Skip))
    yield from (guarded(place, message, turn) for turn in _in_order(turns, dialogue.started_at))


def _in_order(turns: list[Turn], started_at: datetime | None) -> Iterable[Turn]:
    """A turn without a time follows the one before. So does an answer stamped just before its
    question, which the person's own clock timed."""
    previous = started_at or next((turn.sent_at for turn in turns if turn.sent_at), None)
    for index, turn in enumerate(turns):
        time = turn.sent_at
        if time and not (index and previous and previous - _CLOCK_SKEW < time < previous):
            previous = time
        yield turn._replace(sent_at=previous)
