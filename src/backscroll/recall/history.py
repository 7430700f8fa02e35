"""What a follow-up question borrows from the messages before it."""

from collections.abc import Sequence

from backscroll.messages import Message
from backscroll.text.followups import is_follow_up
from backscroll.text.smalltalk import is_small_talk
from backscroll.text.terms import term_ids

_FURTHEST_BACK = 6


def readings(text: str, history: Sequence[Message]) -> list[Sequence[Message]]:
    """For each way to read a query, the messages that it refers to.

    "And the plumber?" may go on with the subject or change it, so it is read both ways.
    """
    if not history or not is_follow_up(text):
        return [()]
    referred = _referred_to(history)
    return [referred, ()] if term_ids(text) else [referred]


def echoes(referred: Sequence[Message]) -> list[tuple[str, str]]:
    """Earlier questions and answers match their own words best, and hold nothing to recall."""
    return [(m.conversation, m.id) for m in referred if m.role != "user" or "?" in m.text]


def _referred_to(history: Sequence[Message]) -> list[Message]:
    """What people said, back to something that stands by itself, and the last answer."""
    said: list[Message] = []
    for message in reversed(history[-_FURTHEST_BACK:]):
        if message.role == "user" and not is_small_talk(message.text):
            said.insert(0, message)
            if not is_follow_up(message.text):
                break
    return said if history[-1].role == "user" else [*said, history[-1]]
