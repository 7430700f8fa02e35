"""One message as a turn in a conversation: its words, and whether it asks or responds."""

import math
from dataclasses import dataclass

import regex

from backscroll.attention.names import Wording
from backscroll.messages import Message
from backscroll.text.terms import terms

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


@dataclass(slots=True)
class Turn:
    """A message, read once for all the windows that it is part of."""

    message: Message
    wording: Wording
    terms: frozenset[str]
    asks: bool
    to_all: bool

    @classmethod
    def of(cls, message: Message) -> "Turn":
        text = message.text
        if len(text) > 2 * _ENDS:
            text = f"{text[:_ENDS]} {text[-_ENDS:]}"
        wording = Wording(text)
        asks, to_all = (bool(pattern.search(wording.text)) for pattern in (_QUESTION, _TO_ALL))
        return cls(message, wording, frozenset(terms(text)), asks, to_all)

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
