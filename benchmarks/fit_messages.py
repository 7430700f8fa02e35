"""Fit the weights that rank messages, and measure them on data they were not fitted on.

    python -m benchmarks.fit_messages DATA [--keep FOLDER] [--write]

DATA holds labelled sets, a folder each. `--write` replaces the weights in the package.
"""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from backscroll import Memory
from backscroll.evaluation import messages
from backscroll.evaluation.messages import Question
from backscroll.recall.candidates import CANDIDATES, gather, nominate
from backscroll.recall.model import WEIGHTS, Model, stacked
from backscroll.recall.ranking import rank
from backscroll.recall.signals import Candidates
from backscroll.text.terms import terms
from benchmarks.training import Example, fit

FOLDS = 4
# Labelled questions are all full sentences over embedded messages. Real searches are not.
UNEMBEDDED_WEIGHT = 0.15
KEYWORD_WEIGHT = 0.1
KEYWORD_QUERIES = 25  # a conversation


class Case(NamedTuple):
    set: str
    fold: int  # of its conversation
    kind: str  # labelled, unembedded or keywords
    candidates: Candidates
    evidence: set[int]  # seqs
    example: Example


def cases(memory: Memory, folder: Path) -> Iterator[Case]:
    questions = messages.read_questions(folder)
    for number, conversation in enumerate(dict.fromkeys(q.conversation for q in questions)):
        history = memory.history(conversation, limit=None)
        seqs = {message.id: message.seq for message in history}
        labelled = [q for q in questions if q.conversation == conversation]
        for kind, group in (("labelled", labelled), ("keywords", keyword_questions(history))):
            for question in group:
                evidence = {seqs.get(id, -at) for at, id in enumerate(question.evidence, 1)}
                for variant, found in nominated(memory, question, kind):
                    example = to_example(found, evidence)
                    yield Case(folder.name, number % FOLDS, variant, found, evidence, example)


def keyword_questions(history) -> Iterator[Question]:
    """A few words from any message, whose evidence is simply the few that hold them all."""
    rng = random.Random(len(history))
    held = {message.id: set(terms(message.text)) for message in history}
    made = 0
    for message in rng.sample(history, len(history)):
        words = [word for word in re.findall(r"\w{4,}", message.text) if terms(word)]
        query = " ".join(rng.sample(words, min(len(words), rng.randint(1, 3))))
        wanted = set(terms(query))
        evidence = [id for id, its in held.items() if wanted <= its]
        if query and 0 < len(evidence) <= 3:
            yield Question(conversation=message.conversation, question=query, evidence=evidence)
            if (made := made + 1) == KEYWORD_QUERIES:
                return


def nominated(memory: Memory, question: Question, kind: str) -> Iterator[tuple[str, Candidates]]:
    scope = memory.access.scope(conversation=question.conversation)
    now = messages.asked_at(memory, question)
    for found in memory.recall.candidates([question.question], scope, count=CANDIDATES, now=now):
        yield kind, found
        if kind == "labelled":
            e = found.evidence
            blind = gather(e.query, e.timeline, None, e.selection)
            yield "unembedded", Candidates(blind, nominate(blind, CANDIDATES))


def to_example(found: Candidates, evidence: set[int]) -> Example:
    signals = found.signals()
    is_evidence = np.isin(found.timeline.view.item[found.rows], list(evidence))
    matrix = stacked(signals, tuple(signals), len(found.messages))
    return Example(tuple(signals), matrix, is_evidence / len(evidence))


def fitted(training: list[Case]) -> Model:
    """A set counts by the root of its size, so that the largest does not decide alone."""
    sets = [case.set for case in training if case.kind == "labelled"]
    kinds = [(case.set, case.kind) for case in training]
    shares = {"labelled": 1, "unembedded": UNEMBEDDED_WEIGHT, "keywords": KEYWORD_WEIGHT}
    weight = {(s, k): shares[k] * sets.count(s) ** 0.5 / kinds.count((s, k)) for s, k in set(kinds)}
    return fit([case.example for case in training], np.array([weight[key] for key in kinds]))


def recall_at_ten(model: Model, case: Case) -> float:
    found = {each.seq for each in rank(case.candidates, model, 10, None)}
    return len(found & case.evidence) / len(case.evidence)


def report(everything: list[Case], model: Model) -> None:
    sets = list(dict.fromkeys(case.set for case in everything))
    by_fold = [fitted([case for case in everything if case.fold != f]) for f in range(FOLDS)]
    by_set = {s: fitted([case for case in everything if case.set != s]) for s in sets}
    rows = {
        "fitted on all": ("labelled", lambda case: model),
        "without the conversation": ("labelled", lambda case: by_fold[case.fold]),
        "without the set": ("labelled", lambda case: by_set[case.set]),
        "fitted on all, no vectors": ("unembedded", lambda case: model),
        "fitted on all, bare keywords": ("keywords", lambda case: model),
    }
    print(f"{'Recall@10':30}", *(f"{name:>9}" for name in sets))
    for label, (kind, model_for) in rows.items():
        groups = ([c for c in everything if (c.set, c.kind) == (name, kind)] for name in sets)
        means = (np.mean([recall_at_ten(model_for(c), c) for c in group]) for group in groups)
        print(f"{label:30}", *(f"{mean:9.3f}" for mean in means))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="keep the embedded sets in this folder")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    folders = sorted(file.parent for file in options.data.glob("*/questions.jsonl"))
    if len(folders) < 2:
        parser.error("DATA needs at least two sets, so that one can be left out")
    everything: list[Case] = []
    with TemporaryDirectory() as scratch:
        for folder in folders:
            with Memory(Path(options.keep or scratch, f"{folder.name}.db"), worker=False) as memory:
                messages.load(memory, folder)
                memory.index()
                everything += cases(memory, folder)
    model = fitted(everything)
    report(everything, model)
    if options.write:
        Path(str(WEIGHTS)).write_text(model.to_json())


if __name__ == "__main__":
    main()
