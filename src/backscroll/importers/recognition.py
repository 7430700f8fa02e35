"""Which conversation a file continues, when neither its content nor its name holds an id."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple

from backscroll.importers.erased import erased_at
from backscroll.importers.items import Item
from backscroll.importers.job import Job
from backscroll.importers.slots import digest
from backscroll.messages import Message

UNNAMED = "unnamed"  # stands in for the conversation until it is known

_SAMPLE = 200
_ENOUGH_DESPITE_RENAMING = 10

Pairs = list[tuple[Message, Message]]  # a message of the file, and its stored twin


class Recognised(NamedTuple):
    conversation: str
    former_names: Mapping[str, str] = {}  # of contacts renamed since the earlier export


def recognise(app: str, read: Callable[[], Iterable[Item]], job: Job) -> Recognised:
    """A stored conversation that overlaps the file at either end, or else a new one."""
    if job.options.conversation:
        return Recognised(job.options.conversation)
    found = _continued_or_new(app, read, job)
    if moment := erased_at(app, read(), job):
        job.erased[found.conversation] = moment
    return found


def _continued_or_new(app: str, read: Callable[[], Iterable[Item]], job: Job) -> Recognised:
    head = list(islice(_messages(read()), _SAMPLE))
    if not head:
        return Recognised(UNNAMED)
    start = head[0]
    default = f"{app}:{digest(f'{start.id} {start.sender}')}"
    endings = {id: job.latest(id, _SAMPLE) for id in [default, *job.conversations(f"{app}:")]}
    endings = {id: ending for id, ending in endings.items() if ending}
    if endings and (found := _overlapping(head, _messages(read()), endings, job)):
        return found
    ids = (f"{default}-{n}" if n > 1 else default for n in count(1))
    return Recognised(next(id for id in ids if id not in endings))


def _overlapping(
    head: list[Message], messages: Iterable[Message], endings: dict[str, list[Message]], job: Job
) -> Recognised | None:
    wanted = {_likeness(message) for ending in endings.values() for message in ending}
    echoes: dict[tuple[str, str], dict[str, Message]] = {}
    tail: deque[Message] = deque(maxlen=_SAMPLE)
    for message in messages:
        tail.append(message)
        if _likeness(message) in wanted:
            echoes.setdefault(_likeness(message), {})[_author(message)] = message
    is_monologue = _has_one_sender([*head, *tail])
    for id, ending in endings.items():
        pairs = [
            (found.get(_author(stored)) or next(iter(found.values())), stored)
            for stored in ending
            if (found := echoes.get(_likeness(stored)))
        ]
        witnesses = 1 if is_monologue and _has_one_sender(ending) else 2
        shared = sum(stored.sent_at >= head[0].sent_at for stored in ending) or len(ending)
        if _is_same_chat(pairs, len(ending), shared, witnesses):
            return Recognised(id, _former_names(pairs))
        for sample in (head, list(reversed(tail))):
            pairs = _stored_twins(sample, id, job)
            # Live messages may follow the stored part, so the twins show how far it reaches.
            shared = sample.index(pairs[-1][0]) + 1 if pairs and witnesses > 1 else len(sample)
            if _is_same_chat(pairs, len(sample), shared, witnesses):
                return Recognised(id)
    return None


def _stored_twins(sample: Sequence[Message], conversation: str, job: Job) -> Pairs:
    stored = job.stored(conversation, [message.id for message in sample])
    return [(m, stored[m.id]) for m in sample if m.id in stored and stored[m.id].text == m.text]


def _is_same_chat(pairs: Pairs, sampled: int, in_shared_period: int, witnesses: int) -> bool:
    """One person can send the same words to two chats at once, so it takes two, or everything."""
    senders = [new.sender for new, old in pairs if _author(new) == _author(old)]
    if len(senders) == sampled:
        return True
    if len(pairs) >= _ENOUGH_DESPITE_RENAMING:
        senders = [new.sender for new, _ in pairs]
    return len(pairs) > in_shared_period / 2 and len(set(senders)) >= witnesses


def _former_names(pairs: Pairs) -> dict[str, str]:
    unchanged = {new.speaker for new, old in pairs if _author(new) == _author(old)}
    return {
        new.speaker: old.speaker
        for new, old in pairs
        if new.speaker not in unchanged and old.speaker not in unchanged
    }


def _has_one_sender(messages: Iterable[Message]) -> bool:
    return len({message.sender for message in messages}) == 1


def _likeness(message: Message) -> tuple[str, str]:
    """The time in a made-up id, or all of a real one, with the text."""
    parts = message.id.split(":")
    return parts[1] if len(parts) == 4 else message.id, message.text


def _author(message: Message) -> str:
    """The sender as a made-up id has it, which linking people does not change."""
    return "".join(message.id.split(":")[2:3])


def _messages(items: Iterable[Item]) -> Iterable[Message]:
    return (item for item in items if isinstance(item, Message))
