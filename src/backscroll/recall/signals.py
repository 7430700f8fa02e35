"""The second pass: all that is known of each candidate and of what was said around it.

A signal is named `group.detail`. Hits explain their score by group.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backscroll.recall.arrays import Floats, Ints, Mask, of_best
from backscroll.recall.candidates import ASSISTANT, MOST_TERMS, Evidence
from backscroll.recall.postings import saturated
from backscroll.text import traits

Signals = Iterator[tuple[str, NDArray[Any] | float]]

REACH = 7
_OFFSETS = np.arange(-REACH, REACH + 1)
# Each row sums some of the messages around a candidate into one text.
_WINDOWS = {
    "keywords.message": _OFFSETS == 0,
    "keywords.with_previous": (_OFFSETS == 0) | (_OFFSETS == -1),
    "nearby.before": (_OFFSETS < 0) & (_OFFSETS >= -4),
    "nearby.after": (_OFFSETS > 0) & (_OFFSETS <= 4),
    "nearby.close": abs(_OFFSETS) <= 2,
    "nearby.wide": abs(_OFFSETS) <= REACH,
}
_WINDOW_SUMS = np.array(list(_WINDOWS.values()), np.float32)
_TRAITS = {
    "question": traits.QUESTION,
    "ends_in_question": traits.ENDS_IN_QUESTION,
    "first_person": traits.FIRST_PERSON,
    "second_person": traits.SECOND_PERSON,
    "time": traits.TIME,
    "number": traits.NUMBER,
    "event": traits.EVENT,
    "change": traits.CHANGE,
    "liking": traits.LIKING,
    "plan": traits.PLAN,
    "proper_noun": traits.PROPER_NOUN,
    "reaction": traits.REACTION,
    "possessive": traits.POSSESSIVE,
    "refers_back": traits.REFERS_BACK,
}
_TRAIT_BITS = np.array(list(_TRAITS.values()))[:, None]


class Candidates:
    """Matrices here have a row for each offset from -REACH to REACH, and a column a candidate."""

    def __init__(self, evidence: Evidence, messages: Ints) -> None:
        self.evidence = evidence
        self.messages = messages
        self.timeline = timeline = evidence.timeline
        self.around = timeline.around(messages, REACH)
        self.exists = self.around - messages == _OFFSETS[:, None]
        self.together = self.exists & (timeline.episode[self.around] == timeline.episode[messages])
        self.rows = self._best_pieces()

    def signals(self) -> dict[str, NDArray[Any] | float]:
        groups = (self._keywords, self._meaning, self._people, self._time, self._style)
        return {name: values for group in groups for name, values in group()}

    @cached_property
    def coverage(self) -> Floats:
        """The share of the query's worth that each window holds."""
        worth = self.evidence.worth
        covered: Floats = (self._window_counts > 0) @ worth[self._terms] / max(worth.sum(), 1e-9)
        return covered

    @cached_property
    def _terms(self) -> Ints:
        e = self.evidence
        found = np.flatnonzero(e.matches.frequency)
        return found[np.argsort(-e.worth[found], kind="stable")[:MOST_TERMS]]

    @cached_property
    def _window_counts(self) -> Floats:
        """By window, candidate and term."""
        # Only the messages around candidates get a place, so the cost is not the scope's size.
        places = np.zeros(self.timeline.size, np.intp)
        places[self.around.ravel()] = np.arange(1, self.around.size + 1)
        counts = self._counts(places, self.around.size + 1)
        counts[0] = 0
        nearby = counts.take(places[self.around] * self.together, axis=0)
        sums = _WINDOW_SUMS @ nearby.reshape(len(_OFFSETS), -1)
        return sums.reshape(len(_WINDOWS), len(self.messages), len(self._terms))

    def _counts(self, group_of: Ints, groups: int) -> Floats:
        """How often each group of messages holds each term."""
        matches, width = self.evidence.matches, len(self._terms) + 1
        column = np.zeros(len(matches.frequency), np.intp)
        column[self._terms] = np.arange(1, width)
        cells = group_of[self.timeline.message_of[matches.row]] * width + column[matches.term]
        counts = np.bincount(cells, matches.count, groups * width).reshape(groups, width)
        return counts[:, 1:].astype(np.float32)

    def _best_pieces(self) -> Ints:
        e, pieces = self.evidence, self.timeline.pieces[self.messages]
        if pieces.max() == 1:
            return self.timeline.first[self.messages]
        rows = self.timeline.rows(self.messages)
        scores = of_best(e.row_keywords[rows]) + np.fmax(e.row_cosines[rows], 0)
        order = np.lexsort((-scores, np.arange(len(pieces)).repeat(pieces)))
        return rows[order[pieces.cumsum() - pieces]]

    def _keywords(self) -> Signals:
        e, timeline = self.evidence, self.timeline
        worth = e.worth[self._terms].astype(np.float32)
        typical = max(timeline.length.mean(), 1) * _WINDOW_SUMS.sum(1, keepdims=True)
        lengths = _WINDOW_SUMS @ (timeline.length[self.around] * self.together) / typical
        scores = saturated(self._window_counts, lengths.astype(np.float32)[..., None]) @ worth
        yield from zip(_WINDOWS, of_best(scores), strict=True)
        yield from zip((f"{name}_coverage" for name in _WINDOWS), self.coverage, strict=True)
        yield "keywords.best_piece", e.keywords[self.messages]
        yield "keywords.best_coverage", self.coverage[0].max()
        nearby = e.keywords[self.around[REACH - 2 : REACH + 3]] * self._adjacent
        yield from _by_offset("nearby.keywords", nearby)
        yield "nearby.question_keywords", nearby[1] * self._answers
        episodes = self._episode_scores(worth)[timeline.episode[self.messages]]
        yield "episode.keywords", of_best(episodes)
        before = self._window_counts[list(_WINDOWS).index("nearby.before")]
        fresh = (self._window_counts[0] > 0) & (before == 0)
        yield "keywords.opens_topic", fresh @ worth / max(worth.sum(), 1e-9)

    def _episode_scores(self, worth: Floats) -> Floats:
        timeline = self.timeline
        chosen = timeline.episode[self.messages]
        places = np.zeros(len(timeline.episode_size), np.intp)
        places[chosen] = np.arange(1, len(chosen) + 1)
        counts = self._counts(places[timeline.episode], len(chosen) + 1)
        lengths = np.add.reduceat(timeline.length, timeline.episode_start)
        scores = np.zeros(len(places), np.float32)
        relative = lengths[chosen, None] / max(lengths.mean(), 1)
        scores[chosen] = saturated(counts[places[chosen]], relative) @ worth
        return scores

    @cached_property
    def _adjacent(self) -> Mask:
        """Offsets -2 to 2 that are in the same strand: an answer may come after any pause."""
        close, strand = slice(REACH - 2, REACH + 3), self.timeline.strand
        adjacent: Mask = strand[self.around[close]] == strand[self.messages]
        return adjacent & self.exists[close]

    @cached_property
    def _answers(self) -> Mask:
        asked: Mask = self.timeline.traits[self.around[REACH - 1]] & traits.QUESTION > 0
        return asked & self._adjacent[1]

    def _meaning(self) -> Signals:
        meaning = self.evidence.meaning
        own = meaning[self.messages]
        nearby = meaning[self.around[REACH - 2 : REACH + 3]] * self._adjacent
        yield "meaning.message", own
        yield "meaning.below_best", own - own.max()
        yield from _by_offset("nearby.meaning", nearby)
        yield "nearby.question_meaning", nearby[1] * self._answers

    def _people(self) -> Signals:
        e, view = self.evidence, self.timeline.view
        theirs = e.theirs[self.messages]
        yield "speaker.theirs", theirs
        yield "speaker.another", e.theirs.max() - theirs
        yield "speaker.assistant", (view.role[self.rows] == ASSISTANT) > theirs
        previous = view.sender[self.timeline.first[self.around[REACH - 1]]]
        yield "speaker.goes_on", (previous == view.sender[self.rows]) & self.together[REACH - 1]

    def _time(self) -> Signals:
        e, timeline = self.evidence, self.timeline
        has_time = timeline.traits[self.messages] & traits.TIME > 0
        yield "date.in_period", e.in_period[self.messages]
        yield "date.after_period", e.after_period[self.messages]
        yield "date.tells_of_period", e.after_period[self.messages] * has_time
        yield "date.tells_when", has_time & e.query.asks_when
        yield "date.asked_when", e.query.asks_when
        yield "date.asked_period", e.query.period is not None
        place = self.messages - timeline.episode_start[timeline.episode[self.messages]]
        yield "episode.opening", 1 / (1 + place / 2)

    def _style(self) -> Signals:
        e, timeline = self.evidence, self.timeline
        flags = timeline.traits[self.messages]
        yield from zip((f"style.{name}" for name in _TRAITS), flags & _TRAIT_BITS > 0, strict=True)
        yield "style.answers", self._answers
        size = np.log1p(timeline.length[self.messages])
        yield "style.length", (size - size.mean()).clip(-2, 2)
        yield "style.terse_query", 1 / (1 + len(e.query.terms) / 6)


def _by_offset(name: str, values: Floats) -> Signals:
    for offset in (-2, -1, 1, 2):
        yield f"{name}{offset:+}", values[offset + 2]
