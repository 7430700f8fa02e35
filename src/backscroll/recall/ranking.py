"""From candidates to an ordered, explained page."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backscroll.recall import rules
from backscroll.recall.arrays import top
from backscroll.recall.candidates import Candidates
from backscroll.recall.model import Model, stacked
from backscroll.recall.relevance import relevant
from backscroll.recall.signals import signals
from backscroll.recall.windows import Windows
from backscroll.store.shelves import Shelf


@dataclass(slots=True, eq=False)
class Ranked:
    """A hit whose text has not been fetched yet."""

    query: str
    shelf: Shelf
    seq: int
    span: tuple[int, int]  # of its best piece
    score: float
    similarity: float | None
    signals: dict[str, float]


def rank(
    candidates: Candidates, model: Model, count: int, min_similarity: float | None
) -> list[Ranked]:
    """The best candidates. Given `min_similarity`, only those that bear on the query."""
    evidence, view = candidates.evidence, candidates.timeline.view
    windows = Windows(candidates)
    matrix = stacked(signals(candidates, windows), model.names, len(candidates.messages))
    scores = model.scores(matrix)
    bonuses = rules.bonuses(candidates, windows, scores)
    scores = sum(bonuses.values(), scores)
    if min_similarity is not None:
        scores = np.where(relevant(candidates, windows, scores, min_similarity), scores, -np.inf)
    best = top(scores, count)
    parts = model.explain(matrix[:, best], matrix.mean(1))
    parts |= {name: parts.get(name, 0) + bonus[best] for name, bonus in bonuses.items()}
    parts["base"] = scores[best] - sum(parts.values())
    explained = np.array(list(parts.values())).T.tolist()
    rows = candidates.rows[best]
    places = (view.shelf, view.item, view.start, view.stop, evidence.row_cosines)
    columns = (scores[best].tolist(), explained, *(place[rows].tolist() for place in places))
    return [
        Ranked(
            evidence.query.text,
            view.shelves[shelf],
            seq,
            (start, stop),
            score,
            None if math.isnan(cosine) else min(cosine, 1.0),
            {name: value for name, value in zip(parts, values, strict=True) if value},
        )
        for score, values, shelf, seq, start, stop, cosine in zip(*columns, strict=True)
    ]


def merged(pages: Sequence[list[Ranked]], count: int) -> list[Ranked]:
    """One page from those of several queries, which take turns so that none crowds out another."""
    if len(pages) == 1:
        return pages[0]
    best: dict[tuple[int, int], Ranked] = {}
    for each in filter(None, itertools.chain(*itertools.zip_longest(*pages))):
        key = (each.shelf.key, each.seq)
        wins = each.score > best[key].score if key in best else len(best) < count
        if wins:
            best[key] = each
    return sorted(best.values(), key=lambda each: -each.score)
