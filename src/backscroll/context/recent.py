"""Recent messages as the turns of a chat."""

from collections.abc import Sequence
from typing import NamedTuple

from backscroll.context.material import Material, referred_to
from backscroll.context.sizes import message_cost, shortened
from backscroll.messages import Message
from backscroll.text import tokens
from backscroll.text.quoting import Speakers

_NEVER_SHORTENED = 200  # a message of up to this many tokens is shown whole or not at all


class Shown(NamedTuple):
    message: Message
    role: str
    content: str
    cost: int


class Recent:
    """`speaker` is who will reply: other assistants are then quoted like people."""

    def __init__(self, material: Material, speakers: Speakers, speaker: str | None) -> None:
        self._material = material
        self._speakers = speakers
        self._speaker = speaker
        others = {(m.sender, m.role) for m in material.present if not self._is_own(m)}
        self.is_group = len(others) > 1
        self._shown: dict[tuple[int, str], Shown] = {}  # a layout tries many sizes of room

    def within(self, room: int) -> list[Shown]:
        """The latest that fit. A long one is shortened before it crowds others out."""
        turns = self._latest(room, longest=None)
        if len(turns) < len(self._material.recent):
            return self._latest(room, longest=max(_NEVER_SHORTENED, room // 3))
        return turns

    def needed(self, room: int) -> int:
        """Tokens that recall may not take: for a burst, or the exchange that a follow-up is about.

        Only a burst that fits whole may have over a third of the room.
        """
        newest_first, burst = self.within(room)[::-1], self._material.burst
        if burst:
            return cost_of(newest_first[:burst]) if len(newest_first) >= burst else room // 3
        exchange = referred_to(self._material.text, self._material.recent)
        return min(cost_of(newest_first[: len(exchange)]), room // 3)

    def _latest(self, room: int, *, longest: int | None) -> list[Shown]:
        turns: list[Shown] = []
        for at, message in enumerate(reversed(self._material.recent)):
            text = message.text if longest is None else shortened(message.text, longest)
            if (at, text) not in self._shown and tokens.fits(text, room):
                self._shown[at, text] = self._turn(message, text)
            if (turn := self._shown.get((at, text))) is None or turn.cost > room:
                break
            turns.append(turn)
            room -= turn.cost
        return turns[::-1]

    def _turn(self, message: Message, text: str) -> Shown:
        if self._is_own(message):
            return Shown(message, "assistant", text, message_cost(text))
        if self.is_group or message.role != "user":
            text = self._speakers.line(message, text)
        return Shown(message, "user", text, message_cost(text))

    def _is_own(self, message: Message) -> bool:
        return message.role == "assistant" and self._speaker in (None, message.sender)


def cost_of(turns: Sequence[Shown]) -> int:
    return sum(turn.cost for turn in turns)
