"""What one query finds in every message of a scope."""

import numpy as np

from backscroll.recall.arrays import Floats, Ints, Mask, Vectors, code, of_best
from backscroll.recall.filters import Selection
from backscroll.recall.query import Query
from backscroll.recall.timeline import AFTERMATH, Timeline
from backscroll.text import traits

_ASSISTANT = code("assistant")
_ASKER_CERTAINTY = 0.7  # "what do I owe?" may be answered by someone else
_MEANING_OF_KEYWORDS = 3  # the z-score that the best keyword match tends to have


class Evidence:
    """Arrays have one entry a message, unless their name says `row` or a comment says otherwise."""

    def __init__(
        self, query: Query, vector: Vectors | None, timeline: Timeline, selection: Selection
    ) -> None:
        self.query = query
        self.vector = vector
        self.timeline = timeline
        self.selection = selection
        self._nothing = np.zeros(timeline.size, np.float32)
        matches = timeline.view.matches(list(query.terms))
        self.matches = matches if selection.silent is None else matches.without(selection.silent)
        weights = np.array(list(query.terms.values()))
        self.worth = weights * self.matches.idf  # of each term
        self.row_keywords = self.matches.bm25(weights)
        self.keywords = of_best(timeline.best(self.row_keywords))
        self.exact = self._holding(query.exact)
        self.row_cosines = self._cosines()
        self.meaning = self._meaning()
        self.by_assistant: Mask = timeline.view.role[timeline.first] == _ASSISTANT
        self.spoken_of = self._spoken_of()
        self.reported = self._reported()
        self.theirs = self._theirs()
        self.unasked_assistant: Mask = self.by_assistant & (self.theirs == 0)
        self.in_period, self.after_period = self._timing()

    def complete(self, messages: Ints) -> None:
        """Over the cap, fetch these messages' cosines."""
        if self.vector is not None:
            rows = self.timeline.rows(messages)
            if self.selection.silent is not None:
                rows = rows[~self.selection.silent[rows]]
            self.timeline.view.complete(self.row_cosines[None], self.vector[None], rows)
            self.meaning = self._meaning()

    def _cosines(self) -> Floats:
        view = self.timeline.view
        if self.vector is None:
            return np.full(view.size, np.nan, np.float32)
        cosines: Floats = view.cosines(self.vector[None], exact=self.selection.narrow)[0]
        if self.selection.silent is not None:
            cosines[self.selection.silent] = np.nan
        return cosines

    def _meaning(self) -> Floats:
        """Cosines as z-scores. Without a vector, keywords stand in, so the message cannot sink."""
        cosines = self.timeline.best(self.row_cosines)
        mean, spread = self.timeline.view.usual(self.row_cosines)
        guess = _MEANING_OF_KEYWORDS * self.keywords
        return np.where(np.isnan(cosines), guess, (cosines - mean) / spread)

    def _holding(self, chosen: dict[int, float]) -> Floats:
        """How much of these terms each message holds; the best gets the greatest weight found."""
        if not chosen:
            return self._nothing
        matches, weights = self.matches, np.array([chosen.get(t, 0) for t in self.query.terms])
        held = np.bincount(matches.row, (matches.idf * weights)[matches.term], len(matches.lengths))
        found = float(weights.max(initial=0, where=matches.frequency > 0))
        return found * of_best(self.timeline.best(held.astype(np.float32)))

    def _spoken_of(self) -> Mask:
        """Tells of someone whom the query names, as opposed to greeting them."""
        mentions = self._holding(dict.fromkeys(self.query.subjects, 1.0))
        spoken_of: Mask = (mentions > 0) & (self.timeline.traits & traits.ADDRESSES == 0)
        return spoken_of

    def _reported(self) -> Mask:
        """What the question asks for, though it is nobody's own account."""
        to_someone = self.timeline.traits & (traits.SECOND_PERSON | traits.REACTION) > 0
        reported: Mask = self.spoken_of & ~to_someone
        return reported | self.by_assistant if self.query.asks.of_assistant else reported

    def _theirs(self) -> Floats:
        """Said by or of the person whom the query is about."""
        query, view, first = self.query, self.timeline.view, self.timeline.first
        theirs = self._nothing.copy()
        if query.asks.of_assistant:
            theirs[self.by_assistant] = 1
        elif query.asker is not None:
            theirs[view.sender[first] == code(query.asker)] = _ASKER_CERTAINTY
        for name in set().union(*query.subjects.values()):
            theirs[view.name[first] == name] = 1
        theirs[self.spoken_of] = 1
        return theirs

    def _timing(self) -> tuple[Floats, Floats]:
        if self.query.period is None:
            return self._nothing, self._nothing
        (start, end), sent_at = self.query.period, self.timeline.sent_at
        late = ((sent_at - end) / AFTERMATH).astype(np.float32)
        inside = (sent_at >= start) & (sent_at < end)
        return inside.astype(np.float32), np.where(late >= 0, np.exp(-np.abs(late)), 0)
