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
    state: Literal["stored", "new", "erased"]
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

    `hashes` has the `hash` of some stored turns, by id. `one_chat` is false where all of a
    person's unnamed chats share a root.
    """
    tree = _Tree(stored, hashes, one_chat)
    return [tree.follow(turn, newest=n == len(turns)) for n, turn in enumerate(turns, 1)]


class _Tree:
    def __init__(
        self, stored: Iterable[StoredTurn], hashes: Mapping[str, int], one_chat: bool
    ) -> None:
        self._live: defaultdict[Turn, list[StoredTurn]] = defaultdict(list)
        self._erased: defaultdict[str | None, list[str]] = defaultdict(list)
        for row in stored:
            if row.role is None or row.text is None:
                self._erased[row.parent].append(row.id)
            else:
                self._live[Turn(row.role, row.text)].append(row)
        self._hashes, self._one_chat = hashes, one_chat
        self._place: Sequence[str | None] = [_ROOT]  # several, when erased turns look alike
        self._sure = True  # whether the place follows from the path, and is not a guess

    def follow(self, turn: Turn, *, newest: bool) -> Step:
        parent, same = self._place[-1], self._live[turn]
        if child := [row for row in same if row.parent in self._place]:
            return self._move(Step(turn, "stored", child[-1].id, parent), sure=True)
        # Saying "yes" again further down is a new message; an earlier turn met elsewhere is not.
        if same and not (newest and self._sure):
            return self._move(Step(turn, "stored", same[-1].id, parent), sure=len(same) == 1)
        if erased := self._erased_here(turn, newest):
            self._place, self._sure = erased, False
            return Step(turn, "erased", erased[-1], parent)
        if self._erased and not newest:  # the path is lost, so this may be any erased turn
            return self._move(Step(turn, "erased", new_id(), parent), sure=False)
        return self._move(Step(turn, "new", new_id(), parent), sure=True)

    def _erased_here(self, turn: Turn, newest: bool) -> list[str]:
        here = [child for place in self._place for child in self._erased.get(place, ())]
        opens_a_chat = newest and self._place == [_ROOT] and not self._one_chat
        own = hash(turn)
        return [id for id in here if self._hashes.get(id, None if opens_a_chat else own) == own]

    def _move(self, step: Step, *, sure: bool) -> Step:
        self._place, self._sure = [step.id], sure
        return step
