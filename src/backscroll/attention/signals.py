"""What the messages before one say about whom it answers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import timedelta
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby

from backscroll.attention.names import Use, bare
from backscroll.attention.turns import Turn

WINDOW = 100  # how many earlier messages count

Signals = dict[str, float]

_CALM_SPEAKERS, _CALM_SPAN = 6, 30  # at most this many people wrote that many messages
_QUESTION_LIFE = timedelta(days=1)


@dataclass(slots=True)
class _Said:
    """A turn as seen from the message being judged."""

    turn: Turn
    back: int  # 1 for the message just before
    to: Set[str]


@dataclass(slots=True)
class _Speaker:
    said: list[_Said] = field(default_factory=list)  # latest first
    heard: list[_Said] = field(default_factory=list)  # what named them, latest first

    def last_to(self, person: str) -> _Said | None:
        return next((said for said in self.said if person in said.to), None)

    @property
    def partners(self) -> Set[str]:
        return next((said.to for said in self.said if said.to), set())

    def terms(self, turns: int) -> frozenset[int]:
        return frozenset().union(*(said.turn.terms for said in self.said[:turns]))


class Scene:
    """One message against those before it, which come oldest first."""

    def __init__(self, turn: Turn, earlier: Sequence[Turn]) -> None:
        self.turn, self._sender, self._earlier = turn, turn.message.sender, earlier
        self.present = {past.message.sender for past in earlier} | {self._sender}
        self.named = self._addressees(turn)

    @cached_property
    def _said(self) -> list[_Said]:
        latest_first = enumerate(reversed(self._earlier), 1)
        return [_Said(past, back, self._addressees(past)) for back, past in latest_first]

    @cached_property
    def _speakers(self) -> dict[str, _Speaker]:
        speakers: dict[str, _Speaker] = defaultdict(_Speaker)
        for said in self._said:
            speakers[said.turn.message.sender].said.append(said)
            for person in said.to:
                speakers[person].heard.append(said)
        return speakers

    @cached_property
    def _me(self) -> _Speaker:
        return self._speakers[self._sender]

    @cached_property
    def _rarity(self) -> dict[int, float]:
        counts = Counter(term for past in self._earlier for term in past.terms & self.turn.terms)
        return {term: 1 / math.sqrt(count) for term, count in counts.items()}

    def open_question(self) -> tuple[str, int] | None:
        """In a calm conversation, who asked last, and how many others' messages followed."""
        if len({turn.message.sender for turn in self._earlier[-_CALM_SPAN:]}) > _CALM_SPEAKERS:
            return None
        between = 0
        for sender, run in groupby(self._said[:_CALM_SPEAKERS], lambda s: s.turn.message.sender):
            said = list(run)
            waited = self.turn.message.sent_at - said[0].turn.message.sent_at
            if sender == self._sender or waited > _QUESTION_LIFE:
                return None
            if any(each.turn.asks and each.to <= {self._sender} for each in said):
                return sender, between
            between += len(said)
        return None

    def is_common(self, name: str) -> bool:
        """Whether several people have used this name as a word, in lower case, in mid-sentence."""
        word = name.casefold()
        uses = (t for t in self._earlier if word in t.wording.words[1:])
        return len({t.message.sender for t in uses if word not in t.wording.proper}) > 1

    def signals(self, people: Set[str]) -> dict[str, Signals]:
        """The signals for those of these people who spoke in the window."""
        senders = (said.turn.message.sender for said in self._said)
        others = dict.fromkeys(sender for sender in senders if sender != self._sender)
        common = self._of_message()
        return {
            person: common | self._of_person(person, rank)
            for rank, person in enumerate(others)
            if person in people
        }

    def _addressees(self, turn: Turn) -> Set[str]:
        """The name of someone who speaks only later must not count."""
        if not (turn.uses or turn.declared):
            return frozenset()
        return (self.present.intersection(turn.uses) | turn.declared) - {turn.message.sender}

    def _of_person(self, person: str, rank: int) -> Signals:
        them = self._speakers[person]
        return {
            **self._of_name(person, them),
            **self._of_last_turn(them, rank),
            **self._of_exchange(person, them),
            **self._of_words(them),
        }

    def _of_message(self) -> Signals:
        me = self._me
        return {
            "bias": 1,
            **self.turn.manner,
            "sender_new": not me.said,
            "sender_just_spoke": _fade(_first(me.said), 2),
            "sender_spoke": _fade(_first(me.said), 15),
            "sender_asked": bool(me.said) and me.said[0].turn.asks,
            "sender_named_someone": bool(me.said and me.said[0].to),
            "sender_helps": sum(bool(said.to) for said in me.said) / (len(me.said) + 1),
        }

    def _of_name(self, person: str, them: _Speaker) -> Signals:
        use = self.turn.uses.get(person, Use.NONE)
        return {
            "named": person in self.named,
            "name_first": use >= Use.FIRST,
            "name_called": use >= Use.CALLED,
            "name_last": use == Use.LAST,
            "name_nearly": not self.named and self._nearly(them.said[0].turn.message.speaker),
            "names_another": bool(self.named) and person not in self.named,
        }

    def _nearly(self, name: str) -> bool:
        """Whether the message starts or ends with this name, shortened or mistyped."""
        name, words = bare(name), self.turn.wording.words
        return any(
            name.startswith(word) or SequenceMatcher(None, word, name).ratio() >= 0.8
            for word in map(bare, (*words[:1], *words[-1:]))
            if len(word) >= 3 and word[0] == name[:1]
        )

    def _of_last_turn(self, them: _Speaker, rank: int) -> Signals:
        last = them.said[0]
        waited = (self.turn.message.sent_at - last.turn.message.sent_at).total_seconds()
        question = next((said for said in them.said if said.turn.asks and not said.to), None)
        return {
            "spoke_last": last.back == 1,
            "just_spoke": _fade(last, 4),
            "spoke": _fade(last, 20),
            "speaker_rank": 1 / (1 + rank),
            "minutes_ago": math.exp(-max(waited, 0) / 180),
            "asked": last.turn.asks,
            "asked_all": last.turn.to_all,
            "open_question": _fade(question, 8),
            "commanded": last.turn.is_command * _fade(last, 2),
            "newcomer": len(them.said) == 1,
            "talkative": math.log(len(them.said)) / 3,
            "unanswered": not them.heard or them.heard[0].back > last.back,
            "busy_elsewhere": bool(last.to) and self._sender not in last.to,
        }

    def _of_exchange(self, person: str, them: _Speaker) -> Signals:
        me = self._me
        to_me, to_them = them.last_to(self._sender), me.last_to(person)
        my_last = me.said[0].back if me.said else WINDOW + 1
        their_turn = them.said[0].back < my_last
        return {
            "their_turn": their_turn,
            "their_turn_in_exchange": their_turn and bool(to_me or to_them),
            "they_named_sender": _fade(to_me, 30),
            "they_just_named_sender": _fade(to_me, 5),
            "sender_owes_answer": to_me is not None and to_me.back < my_last,
            "last_to_name_sender": bool(me.heard) and me.heard[0] is to_me,
            "sender_named_them": _fade(to_them, 30),
            "senders_partner": person in me.partners,
            "their_partner": self._sender in them.partners,
            "sender_has_other_partner": bool(me.partners) and person not in me.partners,
            "they_have_other_partner": bool(them.partners) and self._sender not in them.partners,
            "they_follow_sender": _follows(them.said, me.said),
            "sender_follows_them": _follows(me.said, them.said),
        }

    def _of_words(self, them: _Speaker) -> Signals:
        theirs = them.terms(5)
        return {
            "words_of_last": _overlap(self._rarity, them.said[0].turn.terms),
            "words_of_recent": _overlap(self._rarity, theirs),
            "same_subject": math.log1p(len(theirs & self._me.terms(5))),
        }


def _first(said: Sequence[_Said]) -> _Said | None:
    return said[0] if said else None


def _fade(said: _Said | None, messages: float) -> float:
    return math.exp((1 - said.back) / messages) if said else 0.0


def _follows(these: Iterable[_Said], those: Iterable[_Said]) -> float:
    """How often, of late, one person spoke right after the other without naming anyone."""
    places = {said.back for said in those}
    follows = (s for s in these if not s.to and (s.back + 1 in places or s.back + 2 in places))
    return math.log1p(sum(_fade(said, 20) for said in follows))


def _overlap(rarity: Mapping[int, float], words: frozenset[int]) -> float:
    return math.log1p(sum(weight for term, weight in rarity.items() if term in words))
