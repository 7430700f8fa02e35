"""Why a message may matter to someone, and how that is put to them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Literal, get_args

import regex

from backscroll.attention.names import SPACED_LETTER
from backscroll.messages import Message

Priority = Literal["low", "normal", "high", "urgent"]

PRIORITIES: tuple[Priority, ...] = get_args(Priority)

_WORD_EDGE = rf"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"
_UNPRINTABLE = regex.compile(r"[\s\p{Cc}\p{Bidi_Control}]+")


class Cause(StrEnum):
    KEYWORD = "keyword"
    MENTION = "mention"
    EVERYONE = "everyone"
    DIRECT = "direct"
    REPLY = "reply"
    ANSWER = "answer"
    FAMILIAR = "familiar"
    # Too weak to notify on their own:
    MAYBE = "maybe"
    RELATED = "related"
    OPEN_QUESTION = "open_question"
    # Only a chat model finds these:
    REQUEST = "request"
    DECISION = "decision"
    DEADLINE = "deadline"
    PROBLEM = "problem"


AT_ONCE = frozenset({Cause.KEYWORD, Cause.MENTION, Cause.EVERYONE})
WEAK = frozenset({Cause.MAYBE, Cause.RELATED, Cause.OPEN_QUESTION})

_MEANINGS: dict[Cause, tuple[Priority, str]] = {
    Cause.KEYWORD: ("urgent", "used a priority keyword"),
    Cause.MENTION: ("high", "mentioned you"),
    Cause.EVERYONE: ("high", "called everyone"),
    Cause.DIRECT: ("high", "wrote to you directly"),
    Cause.REPLY: ("normal", "replied to you"),
    Cause.ANSWER: ("normal", "seems to be answering you"),
    Cause.FAMILIAR: ("low", "wrote something like what you have responded to before"),
    Cause.MAYBE: ("low", "may be talking to you"),
    Cause.RELATED: ("low", "wrote about something that may interest you"),
    Cause.OPEN_QUESTION: ("low", "asked the group a question"),
    Cause.REQUEST: ("normal", "needs something from you"),
    Cause.DECISION: ("normal", "wrote about a decision that concerns you"),
    Cause.DEADLINE: ("normal", "wrote about a date or deadline that concerns you"),
    Cause.PROBLEM: ("normal", "reported a problem that concerns you"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A message that needs someone."""

    message: Message
    cause: Cause
    priority: Priority
    reason: str

    @property
    def rank(self) -> tuple[int, float, int]:
        """Sorts the most pressing first, and equals in the order sent."""
        message = self.message
        return -PRIORITIES.index(self.priority), message.sent_at.timestamp(), message.seq


def item(
    message: Message, cause: Cause, *, priority: Priority | None = None, keyword: str | None = None
) -> Item:
    usual, did = _MEANINGS[cause]
    detail = f", “{keyword}”" if keyword else ""
    reason = f"{one_line(message.speaker, 60)} {did}{detail}"
    return Item(message=message, cause=cause, priority=priority or usual, reason=reason)


def find_keyword(folded: str, keywords: Iterable[str]) -> str | None:
    """The first of the keywords that a case-folded text holds as whole words."""
    for keyword in keywords:
        first_word = keyword.casefold().partition(" ")[0]
        if first_word in folded and _whole_words(keyword).search(folded):
            return keyword
    return None


@lru_cache(maxsize=4096)
def _whole_words(keyword: str) -> "regex.Pattern[str]":
    phrase = r"\s+".join(map(regex.escape, keyword.casefold().split()))
    return regex.compile(rf"{_WORD_EDGE}(?<!\bnon-){phrase}{_WORD_EDGE}", regex.VERSION1)


def one_line(text: str, length: int = 160) -> str:
    """The text's start, without line breaks or anything that a terminal would act on."""
    line: str = _UNPRINTABLE.sub(" ", text.lstrip()[: 4 * length]).strip()
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def quote(message: Message) -> str:
    return f"{one_line(message.speaker, 60)}: {one_line(message.text)}"
