"""One message as a turn in a conversation: its words, and whether it asks or responds."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import regex

from backscroll.attention.names import Directory, Wording
from backscroll.messages import Message
from backscroll.text.terms import term_ids

_ENDS = 300  # a long message says whom it is for in this many characters at either end
_QUESTION = regex.compile(
    r"[?？؟](?!\w)|^\W*(?:how|what|where|why|which|who|when|can|does|is there)\b"
)
_TO_ALL = regex.compile(r"\b(?:any|some|every) ?(?:one|body)\b|^\W*(?:hi|hello|hey)\b|\bguys\b")
_YOU = regex.compile(r"\b(?:you|your|u|ur)\b")
_ME = regex.compile(r"\b(?:i|my|im)\b")
_RESPONSE = regex.compile(
    r"^\W*(?:ye[sap]h?|yup|no|nope|ok|okay|k|sure|right|o+h|a+h+|well|but|then|hm+|lol|haha)\b"
    r"|\b(?:thanks?|thx|ty)\b"
)


class Turn:
    """A message, read once for all the windows that it is part of, and only as far as needed."""

    def __init__(self, message: Message, directory: Directory, replied_to: Message | None) -> None:
        self.message, self.replied_to = message, replied_to
        text = message.text
        self._text = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}"
        self.wording = Wording(self._text)
        self.uses = directory.find(self.wording)
        self.declared = {*message.mentions, *([replied_to.sender] if replied_to else [])}

    @cached_property
    def terms(self) -> frozenset[int]:
        return frozenset(term_ids(self._text))

    @cached_property
    def asks(self) -> bool:
        return bool(_QUESTION.search(self.wording.text))

    @cached_property
    def to_all(self) -> bool:
        return bool(_TO_ALL.search(self.wording.text))

    @property
    def manner(self) -> dict[str, float]:
        text = self.wording.text
        return {
            "asks": self.asks,
            "to_all": self.to_all,
            "says_you": bool(_YOU.search(text)),
            "says_i": bool(_ME.search(text)),
            "responds": bool(_RESPONSE.search(text)),
            "length": math.log1p(len(self.wording.words)) / 3,
            "opens_with_call": self.wording.opens_with_call,
            "command": self.is_command,
        }

    @property
    def is_command(self) -> bool:
        return self.wording.text.startswith(("!", "/"))


def read_turns(messages: Sequence[Message], older: Iterable[Message] = ()) -> list[Turn]:
    """`older` holds what they reply to from before the first of them."""
    directory = Directory({(message.sender, message.name) for message in messages})
    by_id: dict[str | None, Message] = {message.id: message for message in (*older, *messages)}
    return [Turn(message, directory, by_id.get(message.reply_to)) for message in messages]
