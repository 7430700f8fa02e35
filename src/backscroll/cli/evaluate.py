"""`eval`: how well search does on labelled data."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from backscroll.cli.common import Json, open_memory, print_json, print_table, progress_bar
from backscroll.memory import Memory


def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(
            help="Holds messages.jsonl and questions.jsonl, or passages.jsonl and turns.jsonl."
        ),
    ],
    k: Annotated[int, typer.Option("--limit", "-k", min=1, help="Results that count.")] = 10,
    budget: Annotated[int, typer.Option(min=1, help="Tokens of context that count.")] = 1000,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|URL",
            help="Keep the data here, so that it is embedded only once. Default: a temporary file.",
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Score search on labelled questions."""
    from backscroll.evaluation.documents import is_document_set

    if is_document_set(folder):
        _score_documents(folder, db, k, json)
    else:
        _score_messages(folder, db, k, budget, json)


def _score_messages(folder: Path, db: str | None, k: int, budget: int, json: bool) -> None:
    from backscroll.evaluation import messages

    questions, outcomes = messages.read_questions(folder), []
    with _scratch_memory(db) as memory:
        messages.load(memory, folder)
        _embed(memory)
        with progress_bar("Asking") as progress:
            for done, question in enumerate(questions, start=1):
                outcomes.append(messages.ask(memory, question, k=k, budget=budget))
                progress(done, len(questions))
    scores = messages.summarise(outcomes)
    if json:
        return print_json({"k": k, "budget": budget, "scores": scores})
    return print_table(
        ("category", "questions", f"Recall@{k}", f"in {budget:,} tokens", "median ms"),
        (
            (s.category, s.questions, *_figures(s.recall, s.recall_in_budget, s.median_ms))
            for s in scores
        ),
    )


def _score_documents(folder: Path, db: str | None, k: int, json: bool) -> None:
    from backscroll.evaluation import documents

    turns = documents.read_turns(folder)
    with _scratch_memory(db) as memory:
        documents.load(memory, folder)
        _embed(memory)
        with progress_bar("Asking"):
            scores = documents.evaluate(memory, turns, k)
    if json:
        return print_json({"k": k, "scores": scores})
    return print_table(
        ("search", "turns", f"Recall@{k}", f"nDCG@{k}", "median ms"),
        ((s.name, s.turns, *_figures(s.recall, s.ndcg, s.median_ms)) for s in scores),
    )


@contextmanager
def _scratch_memory(db: str | None) -> Iterator[Memory]:
    """Never the default database: test data must not end up among real messages."""
    with TemporaryDirectory() as scratch, open_memory(db or f"{scratch}/eval.db") as memory:
        yield memory


def _embed(memory: Memory) -> None:
    with progress_bar("Embedding") as progress:
        memory.index(progress=progress)


def _figures(first: float, second: float, milliseconds: float) -> tuple[str, ...]:
    return f"{first:.3f}", f"{second:.3f}", f"{milliseconds:.1f}"


COMMANDS = {"eval": evaluate}
