"""The second pass: all that is known of each candidate and of what was said around it.

A signal is named `group.detail`, and hits explain their score by group. None depends on an
embedder's scale, and none prefers the earlier of two messages that say the same.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backscroll.recall.arrays import Floats
from backscroll.recall.candidates import NEXT, OWN, PREVIOUS, Candidates
from backscroll.recall.windows import MESSAGE, WINDOWS, Windows
from backscroll.text import traits

Signal = NDArray[Any] | float
Signals = Iterator[tuple[str, Signal]]

_TRAITS = {
    "style.question": traits.QUESTION,
    "style.ends_in_question": traits.ENDS_IN_QUESTION,
    "style.first_person": traits.FIRST_PERSON,
    "style.second_person": traits.SECOND_PERSON,
    "style.time": traits.TIME,
    "style.number": traits.NUMBER,
    "style.event": traits.EVENT,
    "style.liking": traits.LIKING,
    "style.plan": traits.PLAN,
    "style.proper_noun": traits.PROPER_NOUN,
    "style.reaction": traits.REACTION,
    "style.refers_back": traits.REFERS_BACK,
    "style.standing": traits.STANDING,
}
_TRAIT_BITS = np.array(list(_TRAITS.values()))[:, None]
_COVERAGES = [f"{name}_coverage" for name in WINDOWS]
_CLOSE = slice(OWN - 2, OWN + 3)


def signals(candidates: Candidates, windows: Windows) -> dict[str, Signal]:
    found = dict(_keywords(candidates, windows))
    for group in (_meaning, _likeness, _speaker, _date, _style):
        found.update(group(candidates))
    return found


def _keywords(c: Candidates, windows: Windows) -> Signals:
    yield from zip(WINDOWS, windows.scores, strict=True)
    yield from zip(_COVERAGES, windows.coverage, strict=True)
    yield "keywords.best_piece", c.evidence.keywords[c.messages]
    yield "keywords.best_coverage", windows.coverage[MESSAGE].max()
    yield "keywords.opens_topic", windows.opens_topic
    yield "keywords.terse_query", 1 / (1 + len(c.evidence.query.terms) / 6)
    yield "episode.keywords", windows.episode
    yield from _neighbours("nearby.keywords", c, c.evidence.keywords)


def _meaning(c: Candidates) -> Signals:
    meaning = c.evidence.meaning
    own = meaning[c.messages]
    yield "meaning.message", own
    yield "meaning.below_best", own - own.max()
    yield from _neighbours("nearby.meaning", c, meaning)


def _neighbours(name: str, c: Candidates, scores: Floats) -> Signals:
    two_before, previous, _, following, two_after = scores[c.around[_CLOSE]] * c.adjacent[_CLOSE]
    yield f"{name}-2", two_before
    yield f"{name}-1", previous
    yield f"{name}+1", following
    yield f"{name}+2", two_after
    yield f"{name}_of_question", previous * c.answers


def _likeness(c: Candidates) -> Signals:
    """The candidates' vectors compared with each other, less what they all have in common."""
    query = c.evidence.vector
    if query is None:
        distinct = typical = echo = np.zeros(len(c.messages))
    else:
        vectors = c.timeline.view.vectors(c.rows, len(query))
        embedded = ~np.isnan(c.evidence.row_cosines[c.rows])
        common = embedded.astype(np.float32) @ vectors / max(int(embedded.sum()), 1)
        typical = vectors @ common
        vectors -= common
        vectors *= (embedded / np.sqrt(np.vecdot(vectors, vectors) + 1e-6))[:, None]
        distinct = vectors @ (query / np.float32(np.linalg.norm(query) + 1e-6) - common)
        chances = np.exp(c.promise - c.promise.max())
        echo = vectors @ (chances @ vectors) - chances
        distinct, typical, echo = _standardised(np.array([distinct, typical, echo]), embedded)
    yield "meaning.distinct", distinct
    yield "meaning.typical", typical
    yield "meaning.like_the_best", echo


def _standardised(rows: Floats, known: NDArray[np.bool_]) -> Floats:
    share = known / max(known.sum(), 1)
    centred = (rows - (rows @ share)[:, None]) * known
    scores: Floats = centred / np.sqrt(np.square(centred) @ share + 1e-4)[:, None]
    return scores


def _speaker(c: Candidates) -> Signals:
    e, view = c.evidence, c.timeline.view
    theirs = e.theirs[c.messages]
    previous = view.sender[c.timeline.first[c.around[PREVIOUS]]]
    yield "speaker.theirs", theirs
    yield "speaker.another", e.theirs.max() - theirs
    yield "speaker.assistant", e.unasked_assistant[c.messages]
    yield "speaker.answered_by_assistant", e.by_assistant[c.around[NEXT]] & c.together[NEXT]
    yield "speaker.goes_on", (previous == view.sender[c.rows]) & c.together[PREVIOUS]
    yield "speaker.assistant_in_overview", e.by_assistant[c.messages] & e.query.asks.overview


def _date(c: Candidates) -> Signals:
    e, timeline = c.evidence, c.timeline
    has_time, after = c.traits & traits.TIME > 0, e.after_period[c.messages]
    yield "date.in_period", e.in_period[c.messages]
    yield "date.after_period", after
    yield "date.tells_of_period", after * has_time
    yield "date.tells_when", has_time & e.query.asks.when
    yield "date.asked_when", e.query.asks.when
    yield "date.asked_period", e.query.period is not None
    place = c.messages - timeline.episode_start[timeline.episode[c.messages]]
    yield "episode.opening", 2 / (2 + place)


def _style(c: Candidates) -> Signals:
    # A report that is asked for is as much a fact as someone's own "I".
    flags = c.traits | c.evidence.reported[c.messages] * traits.FIRST_PERSON
    size, asks = np.log1p(c.timeline.length[c.messages]), c.evidence.query.asks
    yield from zip(_TRAITS, flags & _TRAIT_BITS > 0, strict=True)
    yield "style.answers", c.answers
    yield "style.length", np.clip(size - size.sum() / len(size), -2, 2)
    yield "style.standing_for_advice", (flags & traits.STANDING > 0) & asks.advice
    yield "style.asked_overview", asks.overview
    yield "style.asked_list", asks.several
