"""All that could go into a prompt, before the budget has its say."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

from backscroll.access import Scope
from backscroll.messages import Hit, Message
from backscroll.text.followups import is_follow_up

_BARE_QUESTION = re.compile(
    r"[^.!\n]{,200}[?？؟]|(?:who|what|when|where|which|why|how)\b[^.!,:\n]{,80}", re.IGNORECASE
)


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
    addressee: str | None  # who will reply: calling them by name does not ask about them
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


def referred_to(text: str, recent: Sequence[Message]) -> Sequence[Message]:
    """The last exchange, if the text is a follow-up to it."""
    return recent[-2:] if is_follow_up(text) else ()


def is_bare_question(message: Message) -> bool:
    """It asks, and tells nothing."""
    return bool(_BARE_QUESTION.fullmatch(message.text))
