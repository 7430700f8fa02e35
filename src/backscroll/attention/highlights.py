"""A summary with no model: the few messages that cover most of what a run of them is about."""

import math
from collections import Counter
from collections.abc import Sequence

from backscroll.insights import topics
from backscroll.messages import Message
from backscroll.text.smalltalk import is_small_talk
from backscroll.text.terms import term_ids

_READ_CHARACTERS = 400


def topics_of(messages: Sequence[Message]) -> list[str]:
    return topics([message.text[:_READ_CHARACTERS] for message in messages], limit=5)


def highlights(messages: Sequence[Message], count: int) -> list[Message]:
    """In their given order. Each pick adds the most that the earlier picks did not say."""
    texts = {at: message.text[:_READ_CHARACTERS] for at, message in enumerate(messages)}
    telling = {at: text for at, text in texts.items() if not is_small_talk(text)} or texts
    words = {at: set(term_ids(text)) for at, text in telling.items()}
    uses = Counter(word for each in words.values() for word in each)
    worth = {word: math.sqrt(times) for word, times in uses.items()}
    picked: list[int] = []
    while words and len(picked) < count:
        picked.append(max(words, key=lambda at: (_coverage(words[at], worth), at)))
        worth |= dict.fromkeys(words.pop(picked[-1]), 0)
    return [messages[at] for at in sorted(picked)]


def _coverage(words: set[int], worth: dict[int, float]) -> float:
    return math.fsum(map(worth.__getitem__, words)) / math.sqrt(len(words) + 5)
