"""Which turns of a resent history are new.

A chat is a tree: each turn has the one before it as its parent, and regenerating or editing starts
a branch. A request is a path through that tree, perhaps with its beginning cut off. An erased turn
leaves its place behind and nothing of its words, so whatever arrives in that place is taken for it,
unless this process stored the turn and can still tell the two apart.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from backscroll.messages import Role, new_id
from backscroll.store.turns import StoredTurn

_ROOT = None


@dataclass(frozen=True, slots=True)
class Turn:
    role: Role
    text: str


@dataclass(frozen=True, slots=True)
class Step:
    turn: Turn
    # An unknown turn may be any erased one, so only its place is stored, for later turns to follow.
    state: Literal["stored", "new", "erased", "unknown"]
    id: str
    parent: str | None


def align(
    turns: Sequence[Turn],
    stored: Iterable[StoredTurn],
    hashes: Mapping[str, int],
    *,
    one_chat: bool,
) -> list[Step]:
    """Place each turn.

    `hashes` has the `hash` of some stored turns, by id. `one_chat` is false where chats
    share a root, as all of a person's unnamed ones do.
    """
    tree = _Tree(stored, hashes, one_chat)
    return [tree.follow(turn, newest=n == len(turns)) for n, turn in enumerate(turns, 1)]


class _Tree:
    def __init__(
        self, stored: Iterable[StoredTurn], hashes: Mapping[str, int], one_chat: bool
    ) -> None:
        self._live: defaultdict[Turn, list[StoredTurn]] = defaultdict(list)
        self._erased: defaultdict[str | None, list[str]] = defaultdict(list)
        self._erased_by_hash: dict[int, list[str]] = {}
        for row in stored:
            if row.role is None or row.text is None:
                self._erased[row.parent].append(row.id)
                if (known := hashes.get(row.id)) is not None:
                    self._erased_by_hash.setdefault(known, []).append(row.id)
            else:
                self._live[Turn(row.role, row.text)].append(row)
        self._hashes, self._one_chat = hashes, one_chat
        self._place: Sequence[str | None] = [_ROOT]  # several, when turns look alike
        self._sure = True  # whether the place follows from the path, and is not a guess
        self._anchored = False  # whether the path has met a stored turn in its own place

    def follow(self, turn: Turn, *, newest: bool) -> Step:
        parent, same = self._place[-1], self._live[turn]
        here = set(self._place)
        if child := [row.id for row in same if row.parent in here]:
            self._anchored = True
            return self._move(child, Step(turn, "stored", child[-1], parent), sure=True)
        erased = self._erased_here(turn, newest)
        # Saying "yes" again further down is a new message; an earlier turn met elsewhere is not.
        if not (newest and self._sure):
            erased = erased or self._erased_by_hash.get(hash(turn), [])
            if same and not (erased and self._anchored):
                places = [*(row.id for row in same), *erased]
                step = Step(turn, "stored", same[-1].id, parent)
                return self._move(places, step, sure=len(places) == 1)
        if erased:
            return self._move(erased, Step(turn, "erased", erased[-1], parent), sure=False)
        is_lost = bool(self._erased) and not newest
        step = Step(turn, "unknown" if is_lost else "new", new_id(), parent)
        return self._move([step.id], step, sure=not is_lost)

    def _erased_here(self, turn: Turn, newest: bool) -> list[str]:
        here = [child for place in self._place for child in self._erased.get(place, ())]
        opens_a_chat = newest and self._place == [_ROOT] and not self._one_chat
        own = hash(turn)
        return [id for id in here if self._hashes.get(id, None if opens_a_chat else own) == own]

    def _move(self, places: Sequence[str], step: Step, *, sure: bool) -> Step:
        self._place, self._sure = places, sure
        return step
