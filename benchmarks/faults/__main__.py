"""Break everything at once, and check that nothing acknowledged is lost or doubled.

    sudo -E python -m benchmarks.faults

It needs root to mount a small disk, and Postgres's programs with pgvector on the PATH.
"""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from backscroll import Memory
from benchmarks.faults import machinery, writer
from benchmarks.faults.fleet import WRITERS, Fleet
from tests.stand_ins.embeddings import vector_of

KILLS = 100
FULL_DISK_SECONDS = 10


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
        fleet.restart(WRITERS)  # a worker that has to start on a full disk
        fleet.wait_for_more("failed", 10)
        fleet.tend(FULL_DISK_SECONDS)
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
        "crashes": fleet.crashes(),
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
            fleet.stop(workers=False)
            with Memory(db, worker=False, **settings) as memory:
                fleet.wait_for(lambda: memory.status().backlog == 0, "an empty backlog")
                fleet.stop(workers=True)
                counts = audit(memory, fleet)
        finally:
            fleet.stop(workers=True)
    print(f"{kind}: {KILLS} kills; the embedder's answers: {dict(embedder.answers)}")
    for name, count in counts.items():
        print(f"  {name:<28}{count:>7,}")
    return not any(list(counts.values())[3:])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it unmounts the disk
    results = [run(kind) for kind in sys.argv[1:] or ["sqlite", "postgres"]]
    sys.exit(0 if all(results) else "FAILED")
