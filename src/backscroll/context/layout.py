"""Shares a token budget among a prompt's parts."""

from dataclasses import dataclass

from backscroll.context.material import Material
from backscroll.context.recalled import Recalled
from backscroll.context.recent import Recent, Shown, cost_of
from backscroll.context.sizes import (
    BREAK,
    PER_MESSAGE,
    PER_PROMPT,
    message_cost,
    part_cost,
    shortened,
)
from backscroll.errors import InputError
from backscroll.messages import Hit, Message
from backscroll.text.quoting import Speakers

# Beyond this many tokens the weakest hits are worth less than the recent messages. It leaves those
# about 900 of the default budget, however much is found.
_AMPLE = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    messages: list[dict[str, str]]  # ready for any chat-completions client
    recent: list[Message]  # oldest first
    recalled: list[Hit]  # oldest first
    block: str  # the part of the system message that quotes the recalled ones

    @property
    def tokens(self) -> int:
        """An upper bound on the prompt's size."""
        return PER_PROMPT + sum(message_cost(message["content"]) for message in self.messages)


class Layout:
    """The system prompt and the current message come first, then a burst that fits.

    Recent messages give way to recalled ones, oldest first.
    """

    def __init__(
        self,
        material: Material,
        *,
        system: str,
        budget: int,
        max_recalled: int,
        speaker: str | None,
    ) -> None:
        speakers = Speakers([*material.present, *(hit.message for hit in material.hits)])
        self._recent = Recent(material, speakers, speaker)
        self._recalled = Recalled(material, speakers, max_recalled)
        self._system = system
        asker = material.message and speakers.label(material.message)
        self._attribution = f"The last message is from {asker}." if asker else ""

        room = budget - PER_PROMPT - (message_cost(system) if system else 0)
        self._current = shortened(material.text, room - PER_MESSAGE)
        if room < PER_MESSAGE or (material.text and not self._current):
            raise InputError(
                f"A budget of {budget} tokens leaves no room for the message: "
                "raise it, or shorten the system prompt."
            )
        opening = 0 if system else PER_MESSAGE
        self._room = room - message_cost(self._current) - opening - part_cost(self._attribution)

    def room_for_more(self, share: float) -> int:
        """Tokens for `context`'s extra text: this share of the room, or all that memory leaves."""
        turns = self._recent.within(self._room)
        contested = self._room - self._recent.needed(self._room)
        wanted = cost_of(turns) + self._recalled.wanted(turns)
        return max(int(contested * share), self._room - wanted) - len(BREAK)

    def context(self, extra: str = "") -> Context:
        """`extra` joins the system message."""
        room = self._room - part_cost(extra)
        turns = self._turns(room)
        recalled = self._recalled.within(room - cost_of(turns), turns)
        block = self._recalled.block(recalled)
        attribution = self._attribution if recalled or (turns and self._recent.is_group) else ""
        system = BREAK.join(filter(None, (self._system, extra, block, attribution)))
        messages = [{"role": "system", "content": system}] if system else []
        messages += [{"role": turn.role, "content": turn.content} for turn in turns]
        messages.append({"role": "user", "content": self._current})
        recent = [turn.message for turn in turns]
        return Context(messages=messages, recent=recent, recalled=recalled, block=block)

    def _turns(self, room: int) -> list[Shown]:
        """The recent messages that remain once recall has had its claim."""
        contested = room - self._recent.needed(room)
        spared = min(max(0, self._room - _AMPLE), contested // 2)
        turns = self._recent.within(room)
        while turns:  # one that gives way may turn out to be a hit, which raises the claim
            claim = min(self._recalled.wanted(turns), contested - spared)
            kept = self._recent.within(room - claim)[-len(turns) :]
            if len(kept) == len(turns):
                return kept
            turns = kept
        return turns
