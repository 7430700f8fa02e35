"""Search speed on locomo, with each query's embedding, and how far the two stores agree.

python -m benchmarks.search DATA [--db POSTGRES_URL]
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from backscroll import Hit, Memory
from backscroll.evaluation import messages

Page = Sequence[Hit]


def ask_all(db: str, folder: Path, label: str) -> list[Page]:
    with Memory(db, worker=False) as memory:
        messages.load(memory, folder)
        memory.index()
        pages, seconds = [], []
        for each in messages.read_questions(folder):
            now, started = messages.asked_at(memory, each), perf_counter()
            pages.append(memory.search(each.question, conversation=each.conversation, now=now))
            seconds.append(perf_counter() - started)
    print_times(label, seconds)
    return pages


def print_times(label: str, seconds: Sequence[float]) -> None:
    median, p95 = np.percentile(seconds, [50, 95]) * 1000
    print(f"{label}: median {median:.1f} ms, p95 {p95:.1f} ms")


def overlap(expected: Iterable[Page], found: Iterable[Page]) -> float:
    shares = [
        len({hit.message.id for hit in one} & {hit.message.id for hit in other}) / len(one)
        for one, other in zip(expected, found, strict=True)
    ]
    return float(np.mean(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--db")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        on_sqlite = ask_all(f"{scratch}/locomo.db", options.data / "locomo", "SQLite")
    if options.db:
        on_postgres = ask_all(options.db, options.data / "locomo", "Postgres")
        print(f"overlap of the top tens: {overlap(on_sqlite, on_postgres):.3f}")


if __name__ == "__main__":
    main()
