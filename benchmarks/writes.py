"""Adding and embedding a set's messages, and a new process's time and memory to answer.

python -m benchmarks.writes DATA/locomo [--db POSTGRES_URL]
"""

import argparse
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from backscroll import Memory, Message
from backscroll.evaluation import messages
from benchmarks.search import print_times

ANSWERS = """
import pathlib, re, sys, backscroll
memory = backscroll.Memory(sys.argv[1])
for number, conversation in enumerate(sys.argv[2:]):
    memory.search("Where did they go on holiday?", conversation=conversation)
    number or print(flush=True)
print(int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) // 1024)
"""


def read(folder: Path) -> list[Message]:
    with Memory(":memory:", worker=False) as scratch:
        messages.load(scratch, folder)
        return [m for each in scratch.conversations() for m in scratch.history(each.id, limit=None)]


def bulk(db: str, log: list[Message]) -> None:
    with Memory(db, worker=False) as memory:
        started = perf_counter()
        memory.add_many(log)
        print(f"bulk adds: {len(log) / (perf_counter() - started):,.0f} a second")
        report = memory.index()
        print(f"embedding: {report.embedded / report.seconds:,.0f} a second")


def one_by_one(db: str, log: list[Message]) -> None:
    with Memory(db) as memory:
        seconds = []
        for message in log[:1000]:
            started = perf_counter()
            memory.add(f"{message.text} (again)", conversation="live", sender=message.sender)
            seconds.append(perf_counter() - started)
    print_times("add, with the worker on", seconds)


def cold_start(db: str, conversations: set[str]) -> tuple[float, int]:
    command, started = [sys.executable, "-c", ANSWERS, db, *sorted(conversations)], perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return perf_counter() - started, int(process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--db", help="an empty database; by default a temporary SQLite file")
    options = parser.parse_args()
    log = [replace(message, imported=False) for message in read(options.folder)]
    with TemporaryDirectory() as scratch:
        db = options.db or f"{scratch}/chat.db"
        bulk(db, log)
        seconds, peaks = zip(
            *(cold_start(db, {m.conversation for m in log}) for _ in range(3)), strict=True
        )
        print(f"start to first answer: {statistics.median(seconds):.2f} s; {max(peaks)} MB at most")
        one_by_one(db, log)


if __name__ == "__main__":
    main()
