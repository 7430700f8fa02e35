"""The first pass: a cheap sum over the whole scope picks the messages worth a closer look."""

from dataclasses import dataclass

import numpy as np

from backscroll.recall.arrays import Floats, Ints, Mask, Vectors, code, of_best, top
from backscroll.recall.filters import Selection
from backscroll.recall.postings import Matches
from backscroll.recall.query import Query
from backscroll.recall.timeline import DAY, Timeline
from backscroll.text import traits

CANDIDATES = 100
MOST_TERMS = 64  # of a long query, the most telling

ASSISTANT = code("assistant")
_NEIGHBOURS = np.array([0.5, 0.7, 0, 0.7, 0.5], np.float32)
_AFTERMATH = 7 * DAY  # how long people go on telling of what happened
_ASKER_CERTAINTY = 0.7  # "what do I owe?" may be answered by someone else


@dataclass(slots=True, kw_only=True)
class Evidence:
    """What a query finds in a scope. Arrays have one entry a message unless they say otherwise."""

    query: Query
    timeline: Timeline
    matches: Matches
    worth: Floats  # a term: its weight in the query times its idf
    row_keywords: Floats  # a row: BM25
    row_cosines: Floats  # a row: NaN without a vector
    keywords: Floats  # BM25 as a share of the best
    meaning: Floats  # cosine as a z-score
    exact: Floats  # the share of the query's identifiers that it holds
    theirs: Floats  # said by or of the person whom the query is about
    mentions: Mask  # names that person
    in_period: Floats
    after_period: Floats
    vector: Vectors | None
    selection: Selection


def gather(
    query: Query, timeline: Timeline, vector: Vectors | None, selection: Selection
) -> Evidence:
    view, silent = timeline.view, selection.silent
    terms = list(query.terms)
    matches = view.matches(terms)
    if silent is not None:
        matches = matches.without(silent)
    weights = np.array(list(query.terms.values()))
    row_keywords = matches.bm25(weights)
    keywords = of_best(timeline.best(row_keywords))
    if vector is None:
        cosines = np.full(view.size, np.nan, np.float32)
    else:
        cosines = view.cosines(vector[None], exact=selection.narrow)[0]
    if silent is not None:
        cosines[silent] = np.minimum(cosines[silent], 0)
    mentions = _holding(timeline, matches, [term in query.subjects for term in terms]) > 0
    in_period, after_period = _timing(query, timeline)
    return Evidence(
        query=query,
        timeline=timeline,
        matches=matches,
        worth=weights * matches.idf,
        row_keywords=row_keywords,
        row_cosines=cosines,
        keywords=keywords,
        meaning=_meaning(timeline, cosines, keywords),
        exact=_holding(timeline, matches, [term in query.exact for term in terms]),
        theirs=_theirs(query, timeline, mentions),
        mentions=mentions,
        in_period=in_period,
        after_period=after_period,
        vector=vector,
        selection=selection,
    )


def nominate(evidence: Evidence, count: int) -> Ints:
    """The most promising messages, in reading order."""
    timeline, view = evidence.timeline, evidence.timeline.view
    if view.over_cap and evidence.vector is not None:
        # The store's index knows nothing of keywords, so their leaders still lack cosines.
        leaders = top(_promise(evidence), 3 * count)
        rows = timeline.rows(np.unique(timeline.around(leaders, 2)))
        view.complete(evidence.row_cosines[None], evidence.vector[None], rows)
        evidence.meaning = _meaning(timeline, evidence.row_cosines, evidence.keywords)
    return np.sort(top(_promise(evidence), count))


def _promise(e: Evidence) -> Floats:
    timeline = e.timeline
    own = 2.5 * e.keywords + 0.6 * e.meaning
    episodes = np.add.reduceat(e.keywords, timeline.episode_start) / np.sqrt(timeline.episode_size)
    promise: Floats = own + 0.35 * np.convolve(own.clip(min=0), _NEIGHBOURS)[2:-2]
    promise += of_best(episodes).repeat(timeline.episode_size)
    promise += 2.2 * e.theirs + 3.3 * e.in_period + 2 * e.after_period + 20 * e.exact
    promise += timeline.traits & traits.FIRST_PERSON > 0
    promise += (timeline.traits & traits.TIME > 0) * (1.5 if e.query.asks_when else 0.5)
    promise -= 1.5 * ((timeline.view.role[timeline.first] == ASSISTANT) > e.theirs)
    if e.selection.preferred is not None:
        promise += 3 * e.selection.preferred[timeline.first]
    if e.selection.allowed is not None:
        promise[~e.selection.allowed[timeline.first]] = -np.inf
    return promise


def _meaning(timeline: Timeline, cosines: Floats, keywords: Floats) -> Floats:
    """A message without a vector gets the z-score that its keywords predict, so as not to sink."""
    scores = timeline.best(timeline.view.standardised(cosines))
    return np.where(np.isnan(timeline.best(cosines)), 3 * keywords, scores)


def _holding(timeline: Timeline, matches: Matches, chosen: list[bool]) -> Floats:
    """How much of the chosen terms each message holds, as a share of what the best one does."""
    if not any(chosen):
        return np.zeros(timeline.size, np.float32)
    held = np.bincount(matches.row, (matches.idf * chosen)[matches.term], timeline.view.size)
    return of_best(timeline.best(held.astype(np.float32)))


def _theirs(query: Query, timeline: Timeline, mentions: Mask) -> Floats:
    view, first = timeline.view, timeline.first
    theirs = np.zeros(timeline.size, np.float32)
    if query.asker is not None and not query.for_assistant:
        theirs[view.sender[first] == code(query.asker)] = _ASKER_CERTAINTY
    if query.subjects:
        theirs[mentions & (timeline.traits & traits.ADDRESSES == 0)] = 1
        names = view.name[first]
        for name in set().union(*query.subjects.values()):
            theirs[names == name] = 1
    if query.for_assistant:
        theirs[view.role[first] == ASSISTANT] = 1
    return theirs


def _timing(query: Query, timeline: Timeline) -> tuple[Floats, Floats]:
    if query.period is None:
        return (np.zeros(timeline.size, np.float32),) * 2
    start, end = query.period
    late = ((timeline.sent_at - end) / _AFTERMATH).astype(np.float32)
    inside = (timeline.sent_at >= start) & (timeline.sent_at < end)
    return inside.astype(np.float32), (late >= 0) * np.exp(-np.abs(late))
