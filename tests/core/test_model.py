"""Random operations from two Memory objects on one database, checked against a simple model."""

import random
from itertools import count

import pytest

from backscroll import Memory
from backscroll.errors import AccessError, ConflictError
from tests.core.embedders import Hashing
from tests.core.helpers import at, message

PEOPLE = ["ana", "Ana", "%", "bo"]
PLACES = ["one", "two", "three"]


class Model:
    def __init__(self):
        self.erased = set()
        self.owners = {}  # conversation: its owner or None
        self.messages = {}  # (conversation, id): message
        self.members = {}  # (conversation, person): since, or None after leaving

    def readable(self, person):
        return {
            key: m.text
            for key, m in self.messages.items()
            if (since := self.members.get((m.conversation, person))) and m.sent_at >= since
        }

    def recallable(self, place, asker):
        """For someone who is, or once was, in the conversation."""
        present = [p for (c, p), since in self.members.items() if c == place and since]
        is_alone = present == [self.owners[place]] == [asker]
        return {k: text for k, text in self.readable(asker).items() if is_alone or k[0] == place}

    def drop(self, *, place=None, person=None):
        places = {
            c for c, owner in self.owners.items() if c == place or (person and owner == person)
        }
        self.erased |= places
        self.owners = {c: owner for c, owner in self.owners.items() if c not in places}
        self.members = {
            (c, p): since
            for (c, p), since in self.members.items()
            if c not in places and p != person
        }
        self.messages = {
            k: m for k, m in self.messages.items() if k[0] not in places and m.sender != person
        }


class Run:
    def __init__(self, db, seed):
        self.db, self.chance, self.model, self.numbers = db, random.Random(seed), Model(), count()
        self.memories = [self.open(), self.open()]

    def open(self):
        return Memory(self.db, embedder=Hashing(), worker=False, min_similarity=0)

    def step(self):
        weights = {self.add: 10, self.edit: 2, self.join: 3, self.leave: 2, self.create: 2}
        weights |= {self.forget_message: 2, self.forget_conversation: 0.4, self.forget_user: 0.4}
        weights |= {self.index: 1, self.rebuild: 0.3, self.reopen: 0.3}
        [operation] = self.chance.choices(list(weights), list(weights.values()))
        pick = self.chance.choice
        operation(pick(self.memories), pick(PLACES), pick(PEOPLE))
        self.check(pick(self.memories), pick(PLACES), pick(PEOPLE))

    def text(self):
        return f"walrus number {next(self.numbers)}"

    def add(self, memory, place, person):
        model, minute = self.model, self.chance.randrange(20)
        new = message(self.text(), self.text(), conversation=place, sender=person, minute=minute)
        if model.owners.get(place) not in (None, person) and not model.members.get((place, person)):
            with pytest.raises(AccessError):
                memory.add_many([new])
            return
        memory.add_many([new])
        model.owners.setdefault(place, None)
        model.members.setdefault((place, person), at(0))
        model.messages[place, new.id] = new

    def edit(self, memory, *_):
        if self.model.messages:
            place, id = key = self.chance.choice(list(self.model.messages))
            self.model.messages[key].text = text = self.text()
            memory.edit(id, conversation=place, text=text)

    def forget_message(self, memory, *_):
        if self.model.messages:
            place, id = key = self.chance.choice(list(self.model.messages))
            memory.forget_message(id, conversation=place)
            del self.model.messages[key]

    def create(self, memory, place, person):
        if self.model.owners.setdefault(place, person) != person:
            with pytest.raises(ConflictError):
                memory.create_conversation(place, owner=person)
            return
        memory.create_conversation(place, owner=person)
        self.model.members.setdefault((place, person), at(0))

    def join(self, memory, place, person):
        since = self.chance.choice([None, at(10)])
        memory.join(place, user=person, since=since)
        self.model.owners.setdefault(place, None)
        self.model.members[place, person] = (
            self.model.members.get((place, person)) or since or at(0)
        )

    def leave(self, memory, place, person):
        memory.leave(place, user=person)
        if place in self.model.erased and place not in self.model.owners:
            return
        self.model.owners.setdefault(place, None)
        self.model.members[place, person] = None

    def forget_conversation(self, memory, place, _):
        memory.forget_conversation(place)
        self.model.drop(place=place)

    def forget_user(self, memory, _, person):
        memory.forget_user(person)
        self.model.drop(person=person)

    def index(self, memory, *_):
        memory.index()

    def rebuild(self, memory, *_):
        memory.rebuild()

    def reopen(self, memory, *_):
        memory.close()
        self.memories[self.memories.index(memory)] = self.open()

    def check(self, memory, place, person):
        readable = self.model.readable(person)
        here = {key: text for key, text in readable.items() if key[0] == place}
        hits = memory.search("walrus", user=person, limit=1000)
        assert seen(hit.message for hit in hits) == readable
        assert seen(memory.history(place, user=person, limit=None)) == here
        if (place, person) in self.model.members:
            asking = message("asking", "which walrus number?", conversation=place, sender=person)
            context = memory.context(asking, recent=3)
            shown = seen([*context.recent, *(hit.message for hit in context.recalled)])
            assert shown.items() <= self.model.recallable(place, person).items()


def seen(messages):
    return {(m.conversation, m.id): m.text for m in messages}


@pytest.mark.parametrize("seed", range(3))
def test_every_read_shows_exactly_what_the_reader_may_see(db, seed):
    run = Run(db, seed)
    try:
        for _ in range(200):
            run.step()
    finally:
        for memory in run.memories:
            memory.close()
