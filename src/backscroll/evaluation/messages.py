"""Scoring message search on labelled chats: `messages.jsonl` and `questions.jsonl`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import fmean, median
from time import perf_counter
from typing import NamedTuple

from pydantic import JsonValue

from backscroll.errors import InputError
from backscroll.evaluation.lines import Line, read_lines
from backscroll.importers import import_files
from backscroll.memory import Memory
from backscroll.messages import Hit

SHORTEST_EXCERPT = 200
_LONG_WORD = re.compile(r"\w{4,}")


class Question(Line):
    conversation: str
    question: str
    evidence: list[str]  # message ids; a question without any is not scored
    answer: JsonValue = None
    category: str | None = None
    asked_at: datetime | None = None


class Outcome(NamedTuple):
    category: str | None
    recall: float
    recall_in_budget: float
    seconds: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Scores:
    category: str
    questions: int
    recall: float
    recall_in_budget: float
    median_ms: float


def read_questions(folder: Path) -> list[Question]:
    file = folder / "questions.jsonl"
    if questions := [each for each in read_lines(file, Question) if each.evidence]:
        return questions
    raise InputError(f"No question in {file} names its `evidence`.")


def load(memory: Memory, folder: Path) -> None:
    """Add a set's messages. Embedding is left to the caller."""
    report = import_files(memory, [folder / "messages.jsonl"])
    if report.problems:  # a score over part of the messages would mislead
        raise InputError(report.problems[0])


def asked_at(memory: Memory, question: Question) -> datetime:
    """Unless the question says, right after its conversation's last message."""
    if not (last := memory.history(question.conversation, limit=1)):
        raise InputError(
            f"A question is about the conversation {question.conversation!r}, "
            "which messages.jsonl does not hold."
        )
    return question.asked_at or last[0].sent_at


def ask(memory: Memory, question: Question, *, k: int, budget: int) -> Outcome:
    text, conversation, now = question.question, question.conversation, asked_at(memory, question)
    started = perf_counter()
    hits = memory.search(text, conversation=conversation, limit=k, now=now)
    seconds = perf_counter() - started
    context = memory.context(text, conversation=conversation, budget=budget, recent=0, now=now)
    kept = [hit for hit in context.recalled if keeps_answer(hit, str(question.answer or ""))]
    return Outcome(question.category, _share(hits, question), _share(kept, question), seconds)


def keeps_answer(hit: Hit, answer: str) -> bool:
    """An excerpt counts if it is no scrap, and keeps half of the answer's words that were there."""
    if hit.excerpt == hit.message.text:
        return True
    held = _words(answer) & _words(hit.message.text)
    return len(hit.excerpt) >= SHORTEST_EXCERPT and len(held & _words(hit.excerpt)) >= len(held) / 2


def summarise(outcomes: Sequence[Outcome]) -> list[Scores]:
    """Each category, then all questions together."""
    categories = sorted({outcome.category for outcome in outcomes if outcome.category})
    groups = [(name, [each for each in outcomes if each.category == name]) for name in categories]
    return [
        Scores(
            category=name,
            questions=len(group),
            recall=fmean(each.recall for each in group),
            recall_in_budget=fmean(each.recall_in_budget for each in group),
            median_ms=median(each.seconds for each in group) * 1000,
        )
        for name, group in [*groups, ("all", outcomes)]
    ]


def _share(hits: Iterable[Hit], question: Question) -> float:
    evidence = set(question.evidence)
    return len(evidence & {hit.message.id for hit in hits}) / len(evidence)


def _words(text: str) -> set[str]:
    return set(_LONG_WORD.findall(text.lower()))
