"""What each stage of document search adds, and how well it tells that nothing is relevant.

    python -m benchmarks.documents DATA/mtrag [--db URL]

The first run embeds the set. Give `--db` to keep the vectors for later runs.
"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from backscroll import Memory
from backscroll.evaluation.documents import LabelledTurn, Search, load, read_turns, score

CLASSIC = {"document_fusion": "rrf", "chunks_per_document": 3}
STAGES = [  # name, settings, what the search is given
    ("The question alone: reciprocal ranks, 3 a document", CLASSIC, ()),
    ("with +15% for cited documents", CLASSIC, ("history", "citations")),
    ("The question alone: weighted sum, 3 a document", {"chunks_per_document": 3}, ()),
    ("with the history and turn types", {"chunks_per_document": 3}, ("history",)),
    ("with the default cap", {}, ("history",)),
    ("with +15% for cited documents", {}, ("history", "citations")),
    ("with a rewrite, without citations", {}, ("history", "rewrite")),
]


def arguments(description: str) -> Namespace:
    parser = ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--db")
    return parser.parse_args()


@contextmanager
def indexed(options: Namespace) -> Iterator[tuple[Memory, list[LabelledTurn]]]:
    with (
        TemporaryDirectory() as folder,
        Memory(options.db or f"{folder}/db", worker=False) as memory,
    ):
        load(memory, options.data)
        memory.index()
        yield memory, read_turns(options.data)


def searcher(memory: Memory, given: Sequence[str] = ("history",)) -> Search:
    """Citations are never the labels: each turn cites the document of its own best passage."""
    cited: dict[str, list[str]] = defaultdict(list)

    def search(turn: LabelledTurn):
        passages = memory.documents.search(
            turn.question,
            collection=turn.collection,
            limit=10,
            history=turn.messages if "history" in given else (),
            cited=cited[turn.dialogue][-2:] if "citations" in given else (),
            rewrite=turn.model_rewrite if "rewrite" in given else None,
        )
        cited[turn.dialogue] += [passage.document_id for passage in passages[:1]]
        return passages

    return search


def answered(memory: Memory, turns: Sequence[LabelledTurn], collections: dict[str, str]) -> float:
    """The share of turns for which `relevant_only` finds anything in the collection mapped to."""
    return fmean(
        bool(
            memory.documents.search(
                turn.question,
                collection=collections[turn.collection],
                history=turn.messages,
                limit=1,
                relevant_only=True,
            )
        )
        for turn in turns
    )


def main() -> None:
    with indexed(arguments(__doc__)) as (memory, turns):
        defaults = memory.settings.model_dump(include=set(CLASSIC))
        print("| Stage | Recall@10 | nDCG@10 |\n|---|---|---|")
        for name, settings, given in STAGES:
            vars(memory.settings).update(defaults | settings)
            scores = score(name, searcher(memory, given), turns)
            print(f"| {name} | {scores.recall:.3f} | {scores.ndcg:.3f} |", flush=True)
        turns = [turn for turn in turns if turn.relevant]
        names = sorted({turn.collection for turn in turns})
        for where, shift in (("their own", 0), ("another", 1)):
            collections = dict(zip(names, names[shift:] + names[:shift], strict=True))
            share = answered(memory, turns, collections)
            print(f"Turns with a relevant passage in {where} collection: {share:.1%}")


if __name__ == "__main__":
    main()
