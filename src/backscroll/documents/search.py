"""One search over collections: measure, score, pick the winners and fetch their text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from math import inf

import numpy as np

from backscroll.access import Scope
from backscroll.documents import records
from backscroll.documents.dialogue import Dialogue
from backscroll.documents.model import Passage
from backscroll.documents.scoring import Favoured, Scores
from backscroll.documents.signals import Evidence
from backscroll.messages import Source
from backscroll.recall import Recall
from backscroll.recall.arrays import Mask, top
from backscroll.recall.view import View
from backscroll.settings import Settings
from backscroll.store import Database, Sql, documents
from backscroll.store.shelves import Shelf

LONGEST_PASSAGE = 2400  # characters, up to which chunks of one section are joined


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    dialogue: Dialogue
    rewrite: str | None
    cited: Sequence[str]
    tags: Sequence[str]
    limit: int | None
    now: datetime
    relevant_only: bool


@dataclass(slots=True)
class _Winner:
    row: int  # its best chunk
    start: int
    stop: int

    def absorb(self, start: int, stop: int) -> bool:
        start, stop = min(start, self.start), max(stop, self.stop)
        if fits := stop - start <= LONGEST_PASSAGE:
            self.start, self.stop = start, stop
        return fits


class PassageSearch:
    def __init__(self, db: Database, recall: Recall, settings: Settings) -> None:
        self._db, self._recall, self._settings = db, recall, settings

    def run(self, scope: Scope, request: Request) -> list[Passage]:
        if not (view := self._recall.cache.view(scope.shelves)).size:
            return []
        evidence = Evidence(view, request.dialogue, request.rewrite, self._recall.encoder.query)
        with self._db.read() as sql:
            favoured = _favoured(sql, view, request)
        settings = self._settings
        scores = Scores(
            evidence, favoured, settings, now=request.now, relevant_only=request.relevant_only
        )
        winners = self._pick(view, scores, request)
        with self._db.read() as sql:
            return list(_passages(sql, evidence, scores, winners))

    def _pick(self, view: View, scores: Scores, request: Request) -> list[_Winner]:
        """A caller's limit counts sections, unless too few of them match."""
        pick = partial(_winners, view, scores, cap=self._settings.chunks_per_document)
        if request.limit is None:
            return pick(self._limit(request.dialogue))
        distinct = pick(request.limit, repeats=0)
        spare = request.limit - len(distinct)
        return pick(request.limit, repeats=spare) if spare else distinct

    def _limit(self, dialogue: Dialogue) -> int:
        return {
            "new_topic": self._settings.document_chunks,
            "drill_down": self._settings.drill_down_chunks,
            "comparison": self._settings.comparison_chunks,
        }[dialogue.type]


def _favoured(sql: Sql, view: View, request: Request) -> Favoured:
    dialogue = request.dialogue

    def cited_in(sources: Sequence[Source]) -> Mask:
        def keys(shelf: Shelf) -> list[int]:
            ids = {*request.cited, *(each.item for each in sources if each.shelf == shelf.id)}
            return [c.key for c in documents.by_id(sql, shelf.key, ids).values()] if ids else []

        return _chunks_of(view, keys)

    def tagged(shelf: Shelf) -> list[int]:
        return documents.with_tags(sql, shelf.key, request.tags) if request.tags else []

    keys = [shelf.key for shelf in view.shelves]
    if just_sent := documents.sent_after(sql, keys, dialogue.last_reply_seq):
        in_hand = np.isin(keys, just_sent)[view.shelf]
    else:
        in_hand = cited_in(dialogue.last_cited)
    return Favoured(
        cited=cited_in(dialogue.cited), tagged=_chunks_of(view, tagged), in_hand=in_hand
    )


def _chunks_of(view: View, keys_on: Callable[[Shelf], list[int]]) -> Mask:
    chunks = np.zeros(view.size, bool)
    for index, shelf in enumerate(view.shelves):
        if keys := keys_on(shelf):
            chunks |= (view.shelf == index) & np.isin(view.item, keys)
    return chunks


def _winners(
    view: View, scores: Scores, limit: int, *, cap: int, repeats: float = inf
) -> list[_Winner]:
    """Best first. A chunk that is near a better one joins it, and takes no place of its own.

    `repeats` is how many places may go to a section that already has one.
    """
    winners: list[_Winner] = []
    by_section: dict[tuple[int, ...], list[_Winner]] = {}
    taken: Counter[tuple[int, int]] = Counter()
    left = scores.total.copy()
    while len(winners) < limit and len(rows := top(left, limit * 4)):
        left[rows] = -np.inf
        columns = (view.shelf, view.item, view.thread, view.start, view.stop)
        for row in rows.tolist():
            shelf, item, section, start, stop = (int(column[row]) for column in columns)
            near = by_section.setdefault((shelf, item, section), [])
            if len(winners) == limit or any(winner.absorb(start, stop) for winner in near):
                continue
            if taken[shelf, item] < cap and (repeats or not near):
                repeats -= bool(near)
                near.append(_Winner(row, start, stop))
                winners.append(near[-1])
                taken[shelf, item] += 1
                if taken[shelf, item] == cap:
                    left[(view.item == item) & (view.shelf == shelf)] = -np.inf
    return winners


def _passages(
    sql: Sql, evidence: Evidence, scores: Scores, winners: Iterable[_Winner]
) -> Iterator[Passage]:
    """A document that was removed since the view was taken is passed over."""
    view = evidence.view
    for winner in winners:
        row, shelf = winner.row, view.shelves[view.shelf[winner.row]]
        place = documents.place_of(sql, shelf.key, int(view.unit[row]))
        if place and (found := records.passage(sql, shelf, *place, (winner.start, winner.stop))):
            similarity = float(evidence.cosines.question[row])
            yield replace(
                found,
                score=float(scores.total[row]),
                similarity=None if np.isnan(similarity) else similarity,
                signals={name: float(v[row]) for name, v in scores.parts.items() if v[row]},
            )
