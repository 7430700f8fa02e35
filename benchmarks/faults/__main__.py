"""Break everything at once, and check that nothing acknowledged is lost or doubled.

    sudo -E python -m benchmarks.faults

It needs root to mount a small disk, and Postgres's programs with pgvector on the PATH.
"""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from backscroll import Memory
from benchmarks.faults import machinery, writer
from tests.stand_ins.embeddings import vector_of

WRITERS, WORKERS, KILLS = 4, 2, 100
SECONDS_BETWEEN_KILLS = 0.6
LONGEST_WAIT_SECONDS = 240


class Fleet:
    """Writers and workers, started again whenever they die."""

    def __init__(self, db: str, folder: Path, settings: dict[str, object]) -> None:
        self._journal, self._errors = folder / "journal", folder / "errors"
        self._journal.touch()
        self._environment = os.environ | {
            f"BACKSCROLL_{name.upper()}": str(value) for name, value in settings.items()
        }
        self._commands = [["benchmarks.faults.writer", db, str(self._journal)]] * WRITERS
        self._commands += [["backscroll", "worker", "--db", db]] * WORKERS
        self._processes = {at: self._start(at) for at in range(WRITERS + WORKERS)}

    def _start(self, at: int) -> subprocess.Popen[bytes]:
        with self._errors.open("a") as errors:
            command = [sys.executable, "-m", *self._commands[at]]
            return subprocess.Popen(command, env=self._environment, stderr=errors)

    def tend(self, seconds: float) -> None:
        time.sleep(seconds)
        for at, process in self._processes.items():
            if process.poll() is not None:
                self._processes[at] = self._start(at)

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                sys.exit(f"FAILED: waited in vain for {what}.")
            self.tend(0.5)

    def wait_for_more(self, outcome: str, how_many: int) -> None:
        before = len(self.journal(outcome))
        self.wait_for(lambda: len(self.journal(outcome)) >= before + how_many, f"{outcome} writes")

    def kill_some(self, count: int) -> None:
        for _ in range(count):
            self.tend(SECONDS_BETWEEN_KILLS)
            victim = random.choice(list(self._processes.values()))
            victim.kill()
            victim.wait()

    def stop(self, count: int) -> None:
        for at in list(self._processes)[:count]:
            process = self._processes.pop(at)
            process.kill()
            process.wait()

    def journal(self, outcome: str) -> list[str]:
        entries = (line.partition(" ") for line in self._journal.read_text().splitlines())
        return [name for said, _, name in entries if said == outcome]

    def tracebacks(self) -> int:
        errors = self._errors.read_text()
        if "Traceback" in errors:
            print(errors[errors.index("Traceback") :][:5000], file=sys.stderr)
        return errors.count("Traceback")


@contextmanager
def store(kind: str, disk: Path) -> Iterator[tuple[str, machinery.Postgres | None]]:
    if kind == "sqlite":
        yield str(disk / "chat.db"), None
        return
    server = machinery.Postgres(disk / "postgres")
    server.start()
    try:
        yield server.url, server
    finally:
        server.crash()


def break_things(fleet: Fleet, disk: Path, server: machinery.Postgres | None) -> None:
    fleet.kill_some(KILLS // 3)
    if server:
        fleet.wait_for_more("acknowledged", 50)
        server.crash()
        fleet.wait_for_more("failed", 1)
        server.start()
    fleet.kill_some(KILLS // 3)
    fleet.wait_for_more("acknowledged", 50)
    with machinery.filled(disk):
        fleet.wait_for_more("failed", 10)
    if server:
        server.start()
    fleet.kill_some(KILLS - 2 * (KILLS // 3))
    fleet.wait_for_more("acknowledged", 50)


def audit(memory: Memory, fleet: Fleet) -> dict[str, int]:
    """Every count but the first three has to be 0."""
    stored = [m for each in memory.conversations() for m in memory.history(each.id, limit=None)]
    texts = Counter(message.text for message in stored)
    acknowledged = {m.text for name in fleet.journal("acknowledged") for m in writer.batch(name)}
    batches = Counter(message.id.partition(".")[0] for message in stored)
    with memory.db.read() as sql:
        vectors = sql.rows(
            """SELECT text, vector FROM messages m
               JOIN vectors v ON v.shelf = m.shelf AND v.unit = m.first_unit"""
        )
    return {
        "messages acknowledged": len(acknowledged),
        "messages stored": len(stored),
        "writes reported as failed": len(fleet.journal("failed")),
        "lost": len(acknowledged - texts.keys()),
        "doubled": len(stored) - len(texts),
        "batches stored in part": sum(size != writer.BATCH for size in batches.values()),
        "without the right vector": len(stored) - sum(is_right(*row) for row in vectors),
        "crashes": fleet.tracebacks(),
    }


def is_right(text: str, vector: bytes | None) -> bool:
    return bool(
        vector and np.corrcoef(np.frombuffer(vector, np.int8), vector_of(text))[0, 1] > 0.99
    )


def run(kind: str) -> bool:
    with (
        machinery.small_disk() as disk,
        store(kind, disk) as (db, server),
        machinery.FlakyEmbedder() as embedder,
        TemporaryDirectory() as folder,
    ):
        settings = {"embedding_url": embedder.url, "embedding_timeout": machinery.EMBEDDER_TIMEOUT}
        fleet = Fleet(db, Path(folder), settings)
        try:
            break_things(fleet, disk, server)
            fleet.stop(WRITERS)
            with Memory(db, worker=False, **settings) as memory:
                fleet.wait_for(lambda: memory.status().backlog == 0, "an empty backlog")
                counts = audit(memory, fleet)
        finally:
            fleet.stop(WRITERS + WORKERS)
    print(f"{kind}: {KILLS} kills; the embedder's answers: {dict(embedder.answers)}")
    for name, count in counts.items():
        print(f"  {name:<28}{count:>7,}")
    return not any(list(counts.values())[3:])


if __name__ == "__main__":
    results = [run(kind) for kind in sys.argv[1:] or ["sqlite", "postgres"]]
    sys.exit(0 if all(results) else "FAILED")
