"""What a message means to each member of its conversation, judged from earlier messages only."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from backscroll.attention.addressed import LIKELY, POSSIBLE, SURE, AddressModel
from backscroll.attention.causes import AT_ONCE, WEAK, Cause, Item, Priority, find_keyword, item
from backscroll.attention.names import Directory, Use, Wording
from backscroll.attention.signals import WINDOW, Scene
from backscroll.attention.turns import Turn, read_turns
from backscroll.messages import Message, to_micros
from backscroll.settings.preferences import Preferences
from backscroll.store import Sql, log
from backscroll.store.members import Membership
from backscroll.store.shelves import BEGINNING, Shelf

_SMALL_GROUP = 20  # in a larger one, a question to everyone is not one member's business


@dataclass(frozen=True, slots=True, kw_only=True)
class Assessment:
    """What one message means to one person."""

    addressed: bool = False
    probability: float = 0.0  # that the message is meant for them
    cause: Cause | None = None
    priority: Priority = "low"
    reason: str = "Nothing in it points to you"

    @property
    def is_clear(self) -> bool:
        """Whether it needs no second opinion."""
        return self.cause in AT_ONCE or self.probability >= SURE

    @property
    def matters(self) -> bool:
        return self.cause is not None and self.cause not in WEAK

    def item(self, message: Message) -> Item:
        assert self.cause is not None
        return Item(message=message, cause=self.cause, priority=self.priority, reason=self.reason)


NOTHING = Assessment()

Assessed = tuple[Message, dict[str, Assessment]]


class Audience:
    """A conversation's members. Those who come with preferences are the ones assessed."""

    def __init__(
        self,
        shelf: Shelf,
        members: Mapping[str, Membership],
        preferences: Mapping[str, Preferences],
        model: AddressModel,
    ) -> None:
        self.shelf = shelf._replace(since=BEGINNING)
        self.preferences = preferences
        self._members, self._model = members, model
        self._directory = Directory((person, members[person].name) for person in members)
        self._by_keywords: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for person, own in preferences.items():
            self._by_keywords[own.keywords].append(person)

    def only(self, people: Iterable[str]) -> "Audience":
        preferences = {person: self.preferences[person] for person in people}
        return Audience(self.shelf, self._members, preferences, self._model)

    def readers(self, message: Message) -> list[str]:
        sent_at, members = to_micros(message.sent_at), self._members
        return [p for p in self.preferences if p != message.sender and members[p].since <= sent_at]

    def is_own_assistant(self, message: Message) -> bool:
        """In a private conversation, the assistant only answers someone who is there."""
        return self.shelf.owner is not None and message.role == "assistant"

    def is_direct(self, message: Message, person: str) -> bool:
        alone = len(self._members) == 2 and message.sender in self._members
        return message.role == "user" and (alone or person == self.shelf.owner)

    def calls(self, message: Message) -> bool:
        """A quick look, with no history, for someone's name or keyword."""
        wording = Wording(message.text)
        return bool(
            wording.calls_everyone
            or self.preferences.keys() & message.mentions
            or self._keywords(wording)
            or self.preferences.keys() & self._directory.find(wording)
        )

    def stands_out(self, message: Message) -> bool:
        return self.calls(message) or any(self.is_direct(message, p) for p in self.preferences)

    def assess(
        self, sql: Sql, messages: Sequence[Message], only: Collection[int] | None = None
    ) -> Iterator[Assessed]:
        """Assess consecutive messages, or `only` those of them with these seqs.

        Members to whom one means nothing are left out.
        """
        ordered = sorted(messages, key=lambda message: (message.sent_at, message.seq))
        for thread in dict.fromkeys(m.thread for m in ordered if only is None or m.seq in only):
            run = [message for message in ordered if thread in (None, message.thread)]
            due = [
                at
                for at, message in enumerate(run)
                if message.thread == thread and (only is None or message.seq in only)
            ]
            turns = self._turns(sql, run[due[0] : due[-1] + 1], thread)
            shift = len(turns) - 1 - due[-1]
            for at in (place + shift for place in due):
                scene = Scene(turns[at], turns[max(at - WINDOW, 0) : at])
                yield turns[at].message, self._assess(scene)

    def _turns(self, sql: Sql, run: Sequence[Message], thread: str | None) -> list[Turn]:
        """The run, after the messages that came before it."""
        targets = log.by_id(sql, self.shelf, {m.reply_to for m in run if m.reply_to}).values()
        turns = read_turns([*self._before(sql, run[0], thread), *run], targets)
        if len(turns) == len(run) + 1 and turns[0].message.id == thread:
            turns[1].replied_to = turns[1].replied_to or turns[0].message  # the thread's root
        return turns

    def _before(self, sql: Sql, message: Message, thread: str | None) -> list[Message]:
        earlier = log.latest(sql, self.shelf, limit=WINDOW, before=message, thread=thread)
        root = log.by_id(sql, self.shelf, [thread]).get(thread) if thread else None
        return [root, *earlier] if root and root.thread != thread else earlier

    def _assess(self, scene: Scene) -> dict[str, Assessment]:
        message, wording = scene.turn.message, Wording(scene.turn.message.text)
        readers = self.readers(message)
        uses = self._directory.find(wording) | dict.fromkeys(message.mentions, Use.TAGGED)
        # The scene knows only those who spoke lately, and the message may call someone else.
        is_free = not scene.named and max(uses.values(), default=Use.NONE) < Use.CALLED
        chances = self._model.chances(scene, set(readers), is_free=is_free)
        keywords, to_everyone = self._keywords(wording), wording.calls_everyone
        is_open = scene.turn.asks and is_free and len(self._members) <= _SMALL_GROUP
        found = {}
        for person in readers:
            cause, chance = self._address(scene, person, uses.get(person), chances.get(person, 0))
            if to_everyone and cause != Cause.MENTION:
                cause, chance = Cause.EVERYONE, 1.0
            if person in keywords:
                cause = Cause.KEYWORD
            if cause := cause or (Cause.OPEN_QUESTION if is_open else None):
                found[person] = _assessment(message, cause, chance, keywords.get(person))
        return found

    def _address(
        self, scene: Scene, person: str, use: Use | None, chance: float
    ) -> tuple[Cause | None, float]:
        """Certain signs first. `chance` is the model's, which knows only who spoke lately."""
        if use and use >= Use.CALLED:
            return Cause.MENTION, 1.0
        if scene.turn.replied_to and scene.turn.replied_to.sender == person:
            return (Cause.MENTION if use else Cause.REPLY), 1.0
        if use:
            is_also_a_word = scene.is_common(self._members[person].name or person)
            chance = max(chance, POSSIBLE if is_also_a_word else LIKELY)
        inferred = Cause.MENTION if use else Cause.ANSWER
        if self.is_direct(scene.turn.message, person) and (use or not scene.named):
            return (inferred if chance >= LIKELY else Cause.DIRECT), 1.0
        if chance < POSSIBLE:
            return None, 0.0
        return (inferred if chance >= LIKELY else Cause.MAYBE), chance

    def _keywords(self, wording: Wording) -> dict[str, str]:
        return {
            person: keyword
            for keywords, people in self._by_keywords.items()
            if (keyword := find_keyword(wording.text, keywords))
            for person in people
        }


def _assessment(message: Message, cause: Cause, chance: float, keyword: str | None) -> Assessment:
    found = item(message, cause, keyword=keyword)
    return Assessment(
        addressed=chance >= LIKELY,
        probability=chance,
        cause=cause,
        priority=found.priority,
        reason=found.reason,
    )
