"""How search holds up in large stores.

    python -m benchmarks.search_scale DATA PART [--db URL] [--messages N]

PART is `long` (one conversation), `capped` (the same, over the cache's cap), `crowd` (30 messages
of mine among other people's) or `many` (conversations of 100 messages). `--db` keeps the store, so
that a second run skips filling it.

Stores are filled with locomo's messages over and over. Each copy's vector is the real one with a
little noise, since embedding them all would take far longer than the benchmark.
"""

import argparse
import itertools
import random
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np

from backscroll import Memory, Message
from backscroll.embedders.providers import load_embedder
from backscroll.evaluation.lines import Line, read_lines
from backscroll.evaluation.messages import read_questions
from backscroll.insights import Insights
from backscroll.settings import load_settings
from benchmarks.search import Page, overlap, print_times

START = datetime(2020, 1, 1, tzinfo=UTC)
SEARCHES = 200
COPY_MARK = "\u2063"  # invisible, and no part of any term


class Said(Line):
    sender: str
    text: str


class CopyEmbedder:
    """The real embedder, but for copies of a text, which get the original's vector and noise."""

    name = "copies"
    batch_size = 1000

    def __init__(self) -> None:
        self._real = load_embedder(load_settings(), None)
        self._originals: dict[str, np.ndarray] = {}
        self._noise = np.random.default_rng(0).standard_normal((65_521, 384), np.float32) * 0.015

    def embed(self, texts: list[str]) -> list[np.ndarray]:
        if not any(COPY_MARK in text for text in texts):
            return self._real.embed(texts)
        originals = [text.partition(COPY_MARK)[0] for text in texts]
        if new := list(set(originals) - self._originals.keys()):
            vectors = np.asarray(self._real.embed(new))
            vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
            self._originals.update(zip(new, vectors, strict=True))
        noise = self._noise[[zlib.crc32(text.encode()) % len(self._noise) for text in texts]]
        return [self._originals[text] + each for text, each in zip(originals, noise, strict=True)]


class Bench:
    def __init__(self, data: Path, db: str, size: int) -> None:
        self.db, self.size, self.embedder = db, size, CopyEmbedder()
        self.said = list(read_lines(data / "locomo" / "messages.jsonl", Said))
        questions = [each.question for each in read_questions(data / "locomo")]
        self.questions = random.Random(0).sample(questions, SEARCHES)

    def open(self, **settings: float) -> Memory:
        self.memory = Memory(self.db, embedder=self.embedder, worker=False, **settings)
        return self.memory

    def copies(self, count: int, conversation: Callable[[int], str]) -> Iterator[Message]:
        for n, said in zip(range(count), itertools.cycle(self.said)):
            mark = f"{n:b}".replace("0", COPY_MARK).replace("1", "\u2064")
            yield Message(
                text=f"{said.text}{COPY_MARK}{mark}",
                conversation=conversation(n),
                sender=said.sender,
                sent_at=START + timedelta(hours=8 * (n // 25), minutes=n % 25),
                imported=True,
            )

    def fill(self, count: int, conversation: Callable[[int], str]) -> None:
        # Extracting tags would take most of the time, and these searches read none.
        with patch.object(Insights, "extract"), self.open(worker_batch_size=2000) as memory:
            if not memory.history(conversation(count - 1), limit=1):
                messages = self.copies(count, conversation)
                while batch := list(itertools.islice(messages, 10_000)):
                    memory.add_many(batch)
                memory.index()

    def timed(self, label: str, search: Callable[[str], Page], before=lambda: None) -> list[Page]:
        pages, seconds = [], []
        for question in self.questions:
            before()
            self.memory.encoder.forget_queries()  # each series asks the same questions
            started = perf_counter()
            pages.append(search(question))
            seconds.append(perf_counter() - started)
        print_times(label, seconds)
        return pages


def long(bench: Bench) -> None:
    bench.fill(bench.size, lambda n: "long")
    with bench.open() as memory:

        def search(question: str) -> Page:
            return memory.search(question, conversation="long")

        def add(**fields: datetime) -> object:
            return memory.add("One more thing.", conversation="long", sender="ana", **fields)

        started = perf_counter()
        search("Who went camping?")
        print(f"first search, loading the model too: {perf_counter() - started:.2f} s")
        bench.timed("search", search)
        bench.timed("after an add", search, add)
        bench.timed("after a backdated add", search, lambda: add(sent_at=START))
        print(f"cache: {memory.recall.cache.nbytes / 1e6:.0f} MB")


def capped(bench: Bench) -> None:
    bench.fill(bench.size, lambda n: "long")
    with bench.open() as roomy, bench.open(cache_mb=bench.size * 360 / 1e6) as tight:
        tight.index("long")  # which builds the HNSW index on Postgres
        exact = bench.timed("in the cache", lambda q: roomy.search(q, conversation="long"))
        found = bench.timed("over the cap", lambda q: tight.search(q, conversation="long"))
        print(f"share of the exact top ten: {overlap(exact, found):.3f}")
        print(f"cache: {tight.recall.cache.nbytes / 1e6:.0f} MB")


def crowd(bench: Bench) -> None:
    bench.fill(bench.size, lambda n: "long")
    mine = [
        Message(text=said.text, conversation="mine", sender="me", id=str(n), sent_at=START)
        for n, said in enumerate(bench.said[:30])
    ]
    with TemporaryDirectory() as scratch, bench.open(cache_mb=1) as crowded:
        alone = Memory(f"{scratch}/alone.db", embedder=bench.embedder, worker=False)
        pages = []
        for memory in (alone, crowded):
            memory.add_many(mine)
            memory.index("mine")
            pages.append([memory.search(q, user="me", limit=20) for q in bench.questions])
        alone.close()
        print(f"share of my best 20: {overlap(*pages):.3f}")
        bench.timed("search", lambda q: crowded.search(q, user="me", limit=20))


def many(bench: Bench) -> None:
    """Run it with few messages and with many, and compare."""
    bench.fill(bench.size, lambda n: f"chat-{n // 100}")
    chats, rng = [f"chat-{n}" for n in range(bench.size // 100)], random.Random(0)
    with bench.open(cache_mb=64) as memory:
        cache, ten = memory.recall.cache, rng.sample(chats, 10)

        def among(ids: list[str]) -> Callable[[str], Page]:
            return lambda question: memory.search(question, conversation=rng.choice(ids))

        def load(ids: list[str]) -> list[int]:
            return [
                shelf.key
                for shelf in cache.view(memory.access.scope(conversations=ids).shelves).shelves
            ]

        keys = load(ten)
        memory.encoder.query("load the model")
        bench.timed("a chat in the cache", among(ten))
        bench.timed("a chat not in the cache", among(chats), lambda: cache.drop(keys))
        bench.timed("200 chats at once", lambda q: memory.search(q, conversations=chats[:200]))
        for chat in chats[:2000]:
            load([chat])
        print(f"cache, capped at 64 MB: {cache.nbytes / 1e6:.0f} MB")


def main() -> None:
    parts = {part.__name__: part for part in (long, capped, crowd, many)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--db")
    parser.add_argument("--messages", type=int, default=100_000)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        parts[options.part](Bench(options.data, options.db or f"{scratch}/db", options.messages))


if __name__ == "__main__":
    main()
