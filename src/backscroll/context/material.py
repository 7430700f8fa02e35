"""All that could go into a prompt, before the budget has its say."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

from backscroll.access import Scope
from backscroll.messages import Hit, Message


class Reach(TypedDict, total=False):
    """Where a prompt's material comes from. A `Message` brings its own conversation and user."""

    conversation: str | None
    user: str | None
    everything: bool  # for the operator: all conversations, if none is named
    within: Collection[str] | None  # recall from no other conversations than these
    recent: int | None  # how many of the latest messages
    burst: Sequence[Message]  # shown as well as those, and kept ahead of recalled ones
    history: Sequence[Message]  # turns that the caller sends itself, so they are not recalled
    exclude: Collection[str]  # ids in the conversation that are never recalled
    recall: bool
    now: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Material:
    text: str  # of the current message
    message: Message | None  # None if nobody knows who is asking
    scope: Scope
    now: datetime
    recent: Sequence[Message]  # oldest first
    burst: int  # how many of the last `recent` belong to a burst
    history: Sequence[Message]  # what a follow-up may refer to
    hits: Sequence[Hit]  # best first; some may be recent as well
    recall_failed: bool

    @property
    def present(self) -> list[Message]:
        """The recent messages and the current one."""
        return [*self.recent, *([self.message] if self.message else [])]
