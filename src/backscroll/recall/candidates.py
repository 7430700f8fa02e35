"""The first pass: a cheap sum over the whole scope picks the messages worth a closer look."""

from functools import cached_property

import numpy as np

from backscroll.recall.arrays import Floats, Ints, Mask, of_best, top
from backscroll.recall.evidence import Evidence
from backscroll.text import traits

CANDIDATES = 100
REACH = 7  # messages on either side that can bear on a candidate
OFFSETS = np.arange(-REACH, REACH + 1)
PREVIOUS, OWN, NEXT = REACH - 1, REACH, REACH + 1

_NEIGHBOURS = np.array([0.18, 0.25, 0, 0.25, 0.18], np.float32)


class Candidates:
    """Matrices here have a row for each of the OFFSETS, and a column a candidate."""

    def __init__(self, evidence: Evidence, messages: Ints, promise: Floats) -> None:
        self.evidence = evidence
        self.timeline = timeline = evidence.timeline
        self.messages = messages
        self.promise = promise  # its score in the first pass
        self.around = timeline.around(messages, REACH)
        exists = self.around - messages == OFFSETS[:, None]
        # An answer may come after any pause, so being adjacent takes less than being together.
        self.adjacent: Mask = exists & (timeline.strand[self.around] == timeline.strand[messages])
        self.together: Mask = exists & (timeline.episode[self.around] == timeline.episode[messages])
        self.traits = timeline.traits[messages]

    @cached_property
    def rows(self) -> Ints:
        """Of each one's best piece."""
        e, pieces = self.evidence, self.timeline.pieces[self.messages]
        if pieces.max() == 1:
            return self.timeline.first.take(self.messages)
        rows = self.timeline.rows(self.messages)
        scores = of_best(e.row_keywords[rows]) + np.fmax(e.row_cosines[rows], 0)
        order = np.lexsort((-scores, np.arange(len(pieces)).repeat(pieces)))
        best: Ints = rows[order[pieces.cumsum() - pieces]]
        return best

    @cached_property
    def answers(self) -> Mask:
        """Whether the previous message asks something."""
        asked = self.timeline.traits[self.around[PREVIOUS]] & traits.QUESTION
        answers: Mask = (asked > 0) & self.adjacent[PREVIOUS]
        return answers


def nominate(evidence: Evidence, count: int) -> Candidates | None:
    """The most promising messages, in reading order. None if the filters leave none."""
    if evidence.timeline.view.over_cap:
        # The store's index knows nothing of keywords, so their leaders still lack cosines.
        leaders = top(_promise(evidence), 3 * count)
        evidence.complete(np.unique(evidence.timeline.around(leaders, 2)))
    promise = _promise(evidence)
    messages = np.sort(top(promise, count))
    return Candidates(evidence, messages, promise[messages]) if len(messages) else None


def _promise(e: Evidence) -> Floats:
    timeline = e.timeline
    own = 2.5 * e.keywords + 0.6 * e.meaning
    episodes = np.add.reduceat(e.keywords, timeline.episode_start) / np.sqrt(timeline.episode_size)
    promise: Floats = own + np.convolve(np.maximum(own, 0), _NEIGHBOURS)[2:-2]
    promise += of_best(episodes).repeat(timeline.episode_size)
    promise += 2.2 * e.theirs + 3.3 * e.in_period + 2 * e.after_period + 20 * e.exact
    promise += timeline.traits & traits.FIRST_PERSON > 0
    promise += (timeline.traits & traits.TIME > 0) * (1.5 if e.query.asks.when else 0.5)
    promise -= 1.5 * e.unasked_assistant
    if e.selection.preferred is not None:
        promise += 3 * e.selection.preferred[timeline.first]
    if e.selection.allowed is not None:
        promise[~e.selection.allowed[timeline.first]] = -np.inf
    return promise
