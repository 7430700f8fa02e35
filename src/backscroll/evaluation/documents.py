"""Scoring document search on labelled dialogues: `passages.jsonl` and `turns.jsonl`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import log2
from pathlib import Path
from statistics import fmean, median
from time import perf_counter

from backscroll.documents import DEFAULT_COLLECTION, Document, Passage, Section
from backscroll.errors import InputError
from backscroll.evaluation.lines import Line, read_lines
from backscroll.memory import Memory


class LabelledPassage(Line):
    collection: str = DEFAULT_COLLECTION
    document: str
    id: str
    title: str | None = None
    text: str


class Said(Line):
    role: str
    text: str


class LabelledTurn(Line):
    collection: str = DEFAULT_COLLECTION
    dialogue: str = ""
    history: tuple[Said, ...] = ()
    question: str
    relevant: list[str]  # passage ids; a turn without any is not scored
    model_rewrite: str | None = None

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": said.role, "content": said.text} for said in self.history]


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentScores:
    name: str
    turns: int
    recall: float
    ndcg: float
    median_ms: float


Search = Callable[[LabelledTurn], Sequence[Passage]]


def is_document_set(folder: Path) -> bool:
    return (folder / "passages.jsonl").is_file()


def read_turns(folder: Path) -> list[LabelledTurn]:
    turns = list(read_lines(folder / "turns.jsonl", LabelledTurn))
    if not any(turn.relevant for turn in turns):
        raise InputError(f"No turn in {folder / 'turns.jsonl'} names a `relevant` passage.")
    return turns


def load(memory: Memory, folder: Path) -> None:
    """Add a set's passages, each as a section of its document. Embedding is left to the caller."""
    collections: dict[str, dict[str, list[LabelledPassage]]] = {}
    for each in read_lines(folder / "passages.jsonl", LabelledPassage):
        collections.setdefault(each.collection, {}).setdefault(each.document, []).append(each)
    for collection, documents in collections.items():
        memory.documents.add_many(map(_document, documents.values()), collection=collection)


def evaluate(memory: Memory, turns: Sequence[LabelledTurn], k: int = 10) -> list[DocumentScores]:
    """The question alone, with its history, and with its rewrite too where the set has those."""
    search = memory.documents.search
    ways: dict[str, Search] = {
        "question alone": lambda t: search(t.question, collection=t.collection, limit=k),
        "with history": lambda t: search(
            t.question, collection=t.collection, limit=k, history=t.messages
        ),
    }
    if any(turn.model_rewrite for turn in turns):
        ways["with history and rewrite"] = lambda t: search(
            t.question,
            collection=t.collection,
            limit=k,
            history=t.messages,
            rewrite=t.model_rewrite,
        )
    return [score(name, way, turns, k) for name, way in ways.items()]


def score(name: str, search: Search, turns: Iterable[LabelledTurn], k: int = 10) -> DocumentScores:
    recalls, gains, seconds = [], [], []
    for turn in turns:
        started = perf_counter()
        found = [passage.section_id for passage in search(turn)[:k]]
        seconds.append(perf_counter() - started)
        if relevant := set(turn.relevant):
            ranks = [found.index(id) for id in relevant.intersection(found)]
            recalls.append(len(ranks) / len(relevant))
            gains.append(_discounted(ranks) / _discounted(range(min(k, len(relevant)))))
    return DocumentScores(
        name=name,
        turns=len(recalls),
        recall=fmean(recalls),
        ndcg=fmean(gains),
        median_ms=median(seconds) * 1000,
    )


def _discounted(ranks: Iterable[int]) -> float:
    return sum(1 / log2(rank + 2) for rank in ranks)


def _document(passages: Sequence[LabelledPassage]) -> Document:
    return Document(
        id=passages[0].document,
        title=passages[0].title or "",
        sections=[Section(id=each.id, text=each.text) for each in passages],
    )
