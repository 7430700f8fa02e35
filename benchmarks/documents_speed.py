"""How long a follow-up search takes, on a labelled set and in one collection of 200,000 chunks.

    python -m benchmarks.documents_speed DATA/mtrag [--db URL]

Every question is asked once. "In turn" follows each dialogue from its start, as a chat does;
"cold" asks only its last question, so that the whole history has to be embedded too.
"""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from backscroll import Memory
from backscroll.evaluation.documents import LabelledTurn
from benchmarks.documents import arguments, indexed

LARGE, LARGE_CHUNKS = "large", 200_000


def fill_large(memory: Memory) -> int:
    """Copies of the set's documents. Equal texts share a vector, so nothing is embedded again."""
    with memory.db.snapshot() as sql:
        documents = [f.document for f in memory.documents.export(sql) if f.collection != LARGE]
    while (chunks := sum(each.chunks for each in memory.documents.list(LARGE))) < LARGE_CHUNKS:
        copies = (replace(each, id=f"{chunks}/{at}") for at, each in enumerate(documents))
        memory.documents.add_many(copies, collection=LARGE)
    memory.index()
    return chunks


def report(name: str, db: str, turns: Sequence[LabelledTurn], collection: str | None) -> None:
    with Memory(db, worker=False) as memory:  # a new one, which has seen no question
        for each in {collection or turn.collection for turn in turns}:
            memory.documents.search("load the model and the collection", collection=each)
        times = []
        for turn in turns:
            started = perf_counter()
            memory.documents.search(
                turn.question, collection=collection or turn.collection, history=turn.messages
            )
            if turn.history:
                times.append((perf_counter() - started) * 1000)
    median, p95 = np.percentile(times, [50, 95])
    print(f"| {name} | {len(times)} | {median:.1f} | {p95:.1f} |", flush=True)


def main() -> None:
    with indexed(arguments(__doc__)) as (memory, turns):
        last = list({turn.dialogue: turn for turn in turns}.values())
        large = f"{fill_large(memory):,} chunks"
        print("| Follow-ups | Searches | Median ms | p95 ms |\n|---|---|---|---|")
        for name, collection in (("The set", None), (large, LARGE)):
            report(f"{name}, in turn", memory.settings.db, turns[:400], collection)
            report(f"{name}, cold", memory.settings.db, last, collection)


if __name__ == "__main__":
    main()
