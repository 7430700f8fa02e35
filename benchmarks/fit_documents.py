"""Fit the weights in `documents/weights.py`, and check them on collections that the fit never saw.

python -m benchmarks.fit_documents DATA/mtrag [--db URL]
"""

from collections.abc import Sequence
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from backscroll import Memory
from backscroll.documents import weights
from backscroll.documents.dialogue import Dialogue
from backscroll.documents.signals import Evidence
from backscroll.evaluation.documents import LabelledTurn, score
from backscroll.recall.arrays import Floats, Mask, code, top
from benchmarks.documents import arguments, indexed, searcher

NAMES = [*weights.OF_QUESTION, *weights.OF_HISTORY]
CANDIDATES = 200


class Example(NamedTuple):
    collection: str
    signals: Floats  # a row for each candidate chunk
    passages: list[Mask]  # the chunks of each relevant passage


def example(memory: Memory, turn: LabelledTurn) -> Example:
    dialogue = Dialogue(turn.question, turn.messages)
    view = memory.recall.cache.view(memory.access.collections([turn.collection]).shelves)
    signals = Evidence(view, dialogue, None, memory.encoder.query).signals()
    share = weights.HISTORY_SHARE[dialogue.type]
    table = np.stack([signals[n] * (share if n in weights.OF_HISTORY else 1) for n in NAMES], 1)
    # Chosen without the weights, so that a fit does not depend on the one before it.
    plain = signals["meaning"] + signals["in_context"] + 3 * signals["words"] + signals["topic"]
    rows = top(plain, CANDIDATES)
    passages = [view.thread[rows] == code(id) for id in turn.relevant]
    return Example(turn.collection, table[rows], [each for each in passages if each.any()])


def fit(examples: Sequence[Example]) -> dict[str, float]:
    """Newton's method on a softmax over each turn's chunks. A passage counts by its best chunk."""
    fitted = np.zeros(len(NAMES))
    for step in range(12):
        gradient, curvature = fitted.copy(), np.eye(len(NAMES))
        for _, signals, passages in examples:
            scores = signals @ fitted
            odds = np.exp(scores - scores.max())
            odds /= odds.sum()
            expected = odds @ signals
            wanted = np.mean([signals[each][scores[each].argmax()] for each in passages], axis=0)
            gradient += expected - wanted
            curvature += (signals.T * odds) @ signals - np.outer(expected, expected)
        fitted -= np.linalg.solve(curvature, gradient) * (0.4 if step < 4 else 1)
    return {name: round(float(weight), 2) for name, weight in zip(NAMES, fitted, strict=True)}


def main() -> None:
    with indexed(arguments(__doc__)) as (memory, turns):
        turns = [turn for turn in turns if turn.relevant]
        examples = [each for turn in turns if (each := example(memory, turn)).passages]
        print(fit(examples))
        held_out = {
            collection: fit([each for each in examples if each.collection != collection])
            for collection in {turn.collection for turn in turns}
        }

        def search(turn: LabelledTurn):
            fitted = held_out[turn.collection]
            with (
                patch.dict(weights.OF_QUESTION, {n: fitted[n] for n in weights.OF_QUESTION}),
                patch.dict(weights.OF_HISTORY, {n: fitted[n] for n in weights.OF_HISTORY}),
            ):
                return searcher(memory)(turn)

        print(score("each collection with weights from the others", search, turns))


if __name__ == "__main__":
    main()
