"""What a message wants from the assistant, told by rule."""

import re
from typing import Literal

from backscroll.text.address import without_address
from backscroll.text.smalltalk import is_small_talk

Intent = Literal["small_talk", "catch_up", "memory", "documents"]

_LONGEST_REQUEST = 200
_AWAY = r"(?:while|when|since) i (?:was|have been|ve been|left|last)(?: \w+){0,3}"
_CATCH_UP = re.compile(
    rf"""(?:what (?:else )?(?:did|have|d|ve) i miss(?:ed)?
    |(?:did|have) i miss(?:ed)? (?:anything|much)
    |catch me up|fill me in|bring me up to (?:speed|date)|catch ?up|anything i missed
    |(?:tell me|show me|summari[sz]e) (?:what i (?:have |ve )?missed|my unread messages)
    |(?:what (?:has |s )?happened|what s new|anything new|any news) {_AWAY}
    |any unread messages)
    (?: (?:important|urgent|here|today|yesterday|overnight|lately|so far|please|{_AWAY}
    |(?:this|last|since|over the) (?:morning|afternoon|night|week|weekend|yesterday|\w+day)
    |in this (?:chat|group|room|channel)|on (?:everything|what i missed)))*""".replace("\n    ", "")
)
_POLITE = re.compile(r"^(?:(?:so|i m back|please|(?:can|could|would) you) )+")


def classify(text: str, name: str) -> Intent:
    """Whether a question is one for `documents` shows only once they have been searched."""
    if len(text) > _LONGEST_REQUEST:
        return "memory"
    text = without_address(text, name)
    if is_small_talk(text):
        return "small_talk"
    words = re.findall(r"\w+", text.casefold())
    for start in range(len(words)):  # a greeting may come first
        request = _POLITE.sub("", " ".join(words[start:]))
        if _CATCH_UP.fullmatch(request) and is_small_talk(" ".join(words[:start])):
            return "catch_up"
    return "memory"
