"""What labelled questions cannot teach, since they hardly ever ask for it."""

import numpy as np

from backscroll.recall.arrays import Floats, top
from backscroll.recall.candidates import Candidates
from backscroll.recall.windows import MESSAGE, Windows
from backscroll.text import traits

EXACT = 15.0
PREFERRED = 3.0
REPORTED = 1.5
EVERY_WORD, EVERY_WORD_OF_QUESTION = 4.0, 1.0
STANDS_OUT = 3.0  # for each standard deviation
NEWER, NEWER_CHANGE = 0.4, 2.5

_RIVALS = 4  # the leaders that a rule may reorder


def bonuses(candidates: Candidates, windows: Windows, scores: Floats) -> dict[str, Floats]:
    """Additions to the model's scores, by the name that explains them."""
    evidence = candidates.evidence
    # An answer need not repeat its question's words, but bare keywords are there to be found.
    every_word = EVERY_WORD_OF_QUESTION if evidence.query.asks.question else EVERY_WORD
    found = {
        "exact": EXACT * evidence.exact[candidates.messages],
        "speaker": REPORTED * evidence.reported[candidates.messages],
        "keywords": every_word * (windows.coverage[MESSAGE] > 0.999),
        "meaning": STANDS_OUT * _standing_out(candidates, windows),
    }
    if evidence.selection.preferred is not None:
        found["preferred"] = PREFERRED * evidence.selection.preferred[candidates.rows]
    return found | {"newer": _newer(candidates, windows, sum(found.values(), scores))}


def _standing_out(candidates: Candidates, windows: Windows) -> Floats:
    """When the question's words are nowhere, only meaning tells an answer from lively talk."""
    meaning = candidates.evidence.meaning[candidates.messages]
    wordless: float = (1 - windows.coverage[MESSAGE].max()) ** 3
    field = max(np.sort(meaning)[-_RIVALS - 1 :][0], 1)
    return wordless * np.maximum(meaning - field, 0)


def _newer(candidates: Candidates, windows: Windows, scores: Floats) -> Floats:
    """Of leaders that match about as well, the later may have replaced the earlier."""
    asks, bonus = candidates.evidence.query.asks, np.zeros_like(scores)
    leaders = top(scores, _RIVALS)
    coverage = windows.coverage[MESSAGE, leaders]
    meaning = candidates.evidence.meaning[candidates.messages[leaders]]
    rivals = leaders[(coverage > 0.6 * coverage[0]) | (meaning > 0.7 * abs(meaning[0]))]
    sent_at = candidates.timeline.sent_at[candidates.messages[rivals]]
    changes = (candidates.traits[rivals] & traits.CHANGE > 0) & asks.present | asks.latest
    weights = -NEWER_CHANGE if asks.earliest else np.where(changes, NEWER_CHANGE, NEWER)
    bonus[rivals] = weights * np.sqrt((sent_at[:, None] > sent_at).sum(1))
    return bonus
