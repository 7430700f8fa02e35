"""Whether the best candidates answer a question, or are merely the best there is."""

import numpy as np

from backscroll.recall.arrays import Floats, Mask, top
from backscroll.recall.candidates import Candidates
from backscroll.recall.windows import MESSAGE, WITH_PREVIOUS, Windows

_ENOUGH_KEYWORDS, _SOME_KEYWORDS = 0.45, 0.1  # of the query's worth
_CONVINCING = 0.25  # above the least similarity, with the next two added to the best cosine
_FOR_KEYWORDS, _FOR_SPEAKER = 0.3, 0.2
_UNEMBEDDED = 0.2  # above the least similarity: what a message without a vector counts as
_CLEAR = 0.15  # above the least similarity
_DOUBTFUL_HITS = 2
_NEARLY = 6.0  # points below the best match


def relevant(
    candidates: Candidates, windows: Windows, scores: Floats, min_similarity: float
) -> Mask:
    """Nothing if nothing matches, and a little if the match is doubtful.

    Otherwise also what ranks nearly as well, since an answer often matches only by its neighbours.
    """
    evidence, messages = candidates.evidence, candidates.messages
    cosines = candidates.timeline.best(evidence.row_cosines)[messages]
    # A text in a script that the model cannot read has a vector of zeros, which is as good as none.
    unread = (cosines == 0) & (windows.coverage[MESSAGE] > 0)
    margins = np.where(unread, np.nan, cosines - min_similarity)
    unembedded, coverage = np.isnan(margins), windows.coverage[WITH_PREVIOUS]
    pointed = _pointed_at(candidates)
    # Without a vector there is no second opinion, so any shared word has to do.
    worded = coverage >= np.where(unembedded, _SOME_KEYWORDS, _ENOUGH_KEYWORDS)
    matching: Mask = pointed | worded | (margins >= 0)
    if not matching.any():
        return matching
    strength = np.where(unembedded, _UNEMBEDDED, margins)[matching].max()
    strength += _FOR_KEYWORDS * coverage.max() + _FOR_SPEAKER * bool(evidence.query.subjects)
    if pointed.any() or strength >= _CONVINCING:
        # A clear match stays however far behind: the best may only repeat the question.
        kept: Mask = worded | (margins >= _CLEAR) | (scores >= scores[matching].max() - _NEARLY)
        return kept
    few = np.zeros_like(matching)
    few[top(np.where(matching, scores, -np.inf), _DOUBTFUL_HITS)] = True
    return few


def _pointed_at(candidates: Candidates) -> Mask:
    """Picked out by an identifier, by a date, or by a name that is nearly all of the question."""
    evidence, messages = candidates.evidence, candidates.messages
    pointed = (evidence.exact[messages] > 0.5) + evidence.in_period[messages]
    if evidence.query.subjects and evidence.query.topic_words <= 1:
        pointed += evidence.theirs[messages]
    return pointed > 0
