"""What labelled questions cannot teach, since they hardly ever ask for it."""

import numpy as np

from backscroll.recall.arrays import Floats, Mask
from backscroll.recall.signals import Candidates

EXACT_BONUS = 15.0
PREFERRED_BONUS = 3.0
NEWER_BONUS, LATEST_BONUS = 0.3, 3.0

_NEARLY = 7.0
_ENOUGH_KEYWORDS, _SOME_KEYWORDS = 0.45, 0.1  # of the query's worth


def bonuses(candidates: Candidates, scores: Floats) -> dict[str, Floats]:
    """Additions to the model's scores, by name."""
    evidence, messages = candidates.evidence, candidates.messages
    newer = LATEST_BONUS if evidence.query.for_latest else NEWER_BONUS
    found = {
        "exact": EXACT_BONUS * evidence.exact[messages],
        "newer": newer * _lateness(candidates, scores),
    }
    if evidence.selection.preferred is not None:
        found["preferred"] = PREFERRED_BONUS * evidence.selection.preferred[candidates.rows]
    return found


def relevant(candidates: Candidates, scores: Floats, min_similarity: float) -> Mask:
    """Nothing unless something matches. Then also what ranks nearly as well for other reasons."""
    matching = _matching(candidates, min_similarity)
    return matching | (scores >= scores[matching].max() - _NEARLY) if matching.any() else matching


def _matching(candidates: Candidates, min_similarity: float) -> Mask:
    """Those that match the query by themselves, or stand right beside one that does."""
    evidence, timeline = candidates.evidence, candidates.timeline
    cosines = timeline.best(evidence.row_cosines)[timeline.around(candidates.messages, 1)]
    # Without a vector there is no second opinion, so any shared word has to do.
    needed = np.where(np.isnan(cosines[1]), _SOME_KEYWORDS, _ENOUGH_KEYWORDS)
    pointed = (evidence.exact + evidence.in_period)[candidates.messages] > 0
    matching: Mask = pointed | (candidates.coverage[1] >= needed)
    matching |= (cosines >= min_similarity).any(0)
    return matching


def _lateness(candidates: Candidates, scores: Floats) -> Floats:
    """The share of the likely answers that are older: of two rivals, the newer gets about 0.5."""
    order = np.argsort(candidates.timeline.sent_at[candidates.messages], kind="stable")
    chances = np.exp((scores[order] - scores.max()) / 2)
    lateness = np.empty_like(scores)
    lateness[order] = (chances.cumsum() - chances) / chances.sum()
    return lateness
