"""Fit the weights that rank messages, and measure them on data they were not fitted on.

    python -m benchmarks.fit_messages DATA [--keep FOLDER] [--write]

DATA holds labelled sets, a folder each. `--write` replaces the weights in the package.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from backscroll import Memory
from backscroll.evaluation import messages
from backscroll.evaluation.messages import Question
from backscroll.recall.candidates import CANDIDATES, Candidates, nominate
from backscroll.recall.evidence import Evidence
from backscroll.recall.model import WEIGHTS, Model, stacked
from backscroll.recall.ranking import rank
from backscroll.recall.signals import signals
from backscroll.recall.windows import Windows
from benchmarks.training import Example, fit

FOLDS = 4
BUDGET = 1000
UNEMBEDDED_WEIGHT = 0.05  # each question is also asked as if nothing were embedded yet


class Case(NamedTuple):
    set: str
    fold: int  # of its conversation
    embedded: bool
    candidates: Candidates
    evidence: set[int | str]  # seqs, and the ids of any that the conversation lacks
    example: Example


def cases(memory: Memory, folder: Path) -> Iterator[Case]:
    questions = messages.read_questions(folder)
    for number, conversation in enumerate(dict.fromkeys(q.conversation for q in questions)):
        seqs = {message.id: message.seq for message in memory.history(conversation, limit=None)}
        for question in (q for q in questions if q.conversation == conversation):
            evidence = {seqs.get(id, id) for id in question.evidence}
            for embedded, found in nominated(memory, question):
                example = to_example(found, evidence)
                yield Case(folder.name, number % FOLDS, embedded, found, evidence, example)


def nominated(memory: Memory, question: Question) -> Iterator[tuple[bool, Candidates]]:
    scope = memory.access.scope(conversation=question.conversation)
    now = messages.asked_at(memory, question)
    for found in memory.recall.candidates([question.question], scope, count=CANDIDATES, now=now):
        e = found.evidence
        yield True, found
        yield False, nominate(Evidence(e.query, None, e.timeline, e.selection), CANDIDATES)


def to_example(found: Candidates, evidence: set[int | str]) -> Example:
    named = signals(found, Windows(found))
    is_evidence = np.array([seq in evidence for seq in found.timeline.view.item[found.rows]])
    matrix = stacked(named, tuple(named), len(found.messages))
    return Example(tuple(named), matrix, is_evidence / len(evidence))


def fitted(training: list[Case]) -> Model:
    """A set counts by the root of its size, so that the largest does not decide alone."""
    sizes = Counter(case.set for case in training)
    weights = [(1 if c.embedded else UNEMBEDDED_WEIGHT) / sizes[c.set] ** 0.5 for c in training]
    return fit([case.example for case in training], np.array(weights))


def recall_at_ten(model: Model, case: Case) -> float:
    found = {each.seq for each in rank(case.candidates, model, 10, None)}
    return len(found & case.evidence) / len(case.evidence)


def recall_in_budget(memory: Memory, folder: Path, model: Model) -> float:
    memory.recall.model = model
    asked = (messages.ask(memory, q, k=10, budget=BUDGET) for q in messages.read_questions(folder))
    return float(np.mean([outcome.recall_in_budget for outcome in asked]))


def report(everything: list[Case], model: Model, memories: dict[Path, Memory]) -> None:
    sets = list(dict.fromkeys(case.set for case in everything))
    by_fold = [fitted([case for case in everything if case.fold != f]) for f in range(FOLDS)]
    by_set = {s: fitted([case for case in everything if case.set != s]) for s in sets}
    rows = {
        "fitted on all": (True, lambda case: model),
        "without the conversation": (True, lambda case: by_fold[case.fold]),
        "without the set": (True, lambda case: by_set[case.set]),
        "fitted on all, no vectors": (False, lambda case: model),
    }
    print(f"{'Recall@10':30}", *(f"{name:>9}" for name in sets))
    for label, (embedded, model_for) in rows.items():
        groups = (
            [c for c in everything if (c.set, c.embedded) == (name, embedded)] for name in sets
        )
        means = (np.mean([recall_at_ten(model_for(c), c) for c in group]) for group in groups)
        print(f"{label:30}", *(f"{mean:9.3f}" for mean in means))
    shares = (recall_in_budget(m, folder, by_set[folder.name]) for folder, m in memories.items())
    print(f"{f'{BUDGET} tokens, without the set':30}", *(f"{share:9.3f}" for share in shares))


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
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        paths = {folder: Path(options.keep or scratch, f"{folder.name}.db") for folder in folders}
        memories = {f: stack.enter_context(Memory(path, worker=False)) for f, path in paths.items()}
        for folder, memory in memories.items():
            messages.load(memory, folder)
            memory.index()
            everything += cases(memory, folder)
        model = fitted(everything)
        report(everything, model, memories)
    if options.write:
        Path(str(WEIGHTS)).write_text(model.to_json())


if __name__ == "__main__":
    main()
