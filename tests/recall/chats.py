"""Chats to search, and a quick embedder for tests that need many vectors."""

import zlib
from datetime import UTC, datetime, timedelta

import numpy as np

from backscroll import Message

START = datetime(2024, 3, 1, 9, tzinfo=UTC)

# Lively, first-person and dated: all that the fitted model likes, whatever the question.
CHATTER = [
    "Morning! I finally went for a run yesterday, my first in weeks.",
    "Nice, how far did you get?",
    "I did 5 km along the river and my legs are still sore today.",
    "I started a pottery class last Tuesday and I love it.",
    "That sounds fun, what are you making?",
    "We had pizza at the new place on Friday, my favourite so far.",
    "Did anyone watch the match last night?",
    "I fell asleep before half time, I was exhausted.",
    "My train was late again this morning, third time this week.",
    "Ugh, that line is hopeless.",
    "I bought tomato seedlings at the market last weekend.",
    "The weather is supposed to turn tomorrow.",
    "I finished that detective novel, the ending surprised me.",
    "Can I borrow it next month?",
    "We painted our hallway green on Sunday.",
    "Send a picture when it has dried!",
]


def chat(*lines, conversation="chat", start=START, senders=("ana", "bo", "cy")):
    """The lines, as (sender, text) or (sender, text, role), days apart amid other talk."""
    messages = []
    for day in range(len(lines) + 1):
        said = [(senders[i % len(senders)], text) for i, text in enumerate(CHATTER)]
        ids = [f"chatter-{day}-{i}" for i in range(len(said))]
        if day < len(lines):
            said.insert(6, lines[day])
            ids.insert(6, f"line-{day}")
        messages += [
            Message(
                id=id,
                conversation=conversation,
                sender=sender,
                text=text,
                role=role[0] if role else "user",
                sent_at=start + timedelta(days=10 * day, minutes=minute),
            )
            for minute, (id, (sender, text, *role)) in enumerate(zip(ids, said, strict=True))
        ]
    return messages


def ids(hits):
    return [hit.message.id for hit in hits]


class WordEmbedder:
    """Sums a random vector for each word, so texts that share words are near each other."""

    name = "words"

    def __init__(self):
        self.down = False
        self._table = np.random.default_rng(0).standard_normal((4096, 96))

    def embed(self, texts):
        if self.down:
            raise ConnectionError
        rows = ([zlib.crc32(word.encode()) % 4096 for word in text.split()] for text in texts)
        return [self._table[words].sum(0) for words in rows]
