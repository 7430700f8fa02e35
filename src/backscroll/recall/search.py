"""Searching messages."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from backscroll.access import Scope
from backscroll.embedders import Encoder, Reranker
from backscroll.errors import EmbedderError
from backscroll.messages import Hit, Message
from backscroll.recall.arrays import Vectors
from backscroll.recall.cache import Cache, Prepare
from backscroll.recall.candidates import CANDIDATES, Candidates, nominate
from backscroll.recall.evidence import Evidence
from backscroll.recall.filters import Filters, select
from backscroll.recall.history import echoes, readings
from backscroll.recall.model import default_model
from backscroll.recall.query import understand
from backscroll.recall.ranking import Ranked, merged, rank
from backscroll.recall.timeline import Timeline
from backscroll.recall.turnstile import Turnstile
from backscroll.settings import Settings
from backscroll.store import Database, log
from backscroll.text.excerpts import excerpt
from backscroll.text.smalltalk import is_small_talk

EXCERPT_TOKENS = 120
RERANKER_WEIGHT = 2.0
PATIENCE = 0.03  # seconds that one search may hold up the others

logger = logging.getLogger(__name__)


class Recall:
    def __init__(
        self,
        db: Database,
        encoder: Encoder,
        settings: Settings,
        reranker: Reranker | None = None,
        prepare: Prepare | None = None,
    ) -> None:
        self._db = db
        self.encoder = encoder
        self._settings = settings
        self._reranker = reranker
        self.cache = Cache(
            db, encoder.model, max_bytes=int(settings.cache_mb * 1e6), prepare=prepare
        )
        self.model = default_model()
        # Another embedder may be across a network, where waiting together is the quickest.
        self.turnstile = Turnstile(PATIENCE if encoder.is_local else 0)

    def search(
        self,
        queries: Sequence[str],
        scope: Scope,
        *,
        limit: int,
        now: datetime,
        filters: Filters | None = None,
        history: Sequence[Message] = (),
        asker: str | None = None,
        exclude: Collection[tuple[str, str]] = (),
        relevant_only: bool = False,
    ) -> list[Hit]:
        """The best messages for any of the queries, best first.

        With `relevant_only`, none that merely fill the page.
        """
        queries = [q for q in queries if q.strip() and not (relevant_only and is_small_talk(q))]
        depth = max(limit, self._settings.rerank_depth if self._reranker else 0)
        floor = self._settings.min_similarity if relevant_only else None
        nominated = self.candidates(
            queries,
            scope,
            count=max(CANDIDATES, depth),
            now=now,
            filters=filters,
            history=history,
            asker=asker,
            exclude=exclude,
        )
        with self.turnstile.turn():
            ranked = merged([rank(each, self.model, depth, floor) for each in nominated], depth)
            hits = [_hit(each, message) for each, message in self._messages(ranked).items()]
        return self._reranked(hits, " ".join(queries))[:limit]

    def candidates(
        self,
        queries: Sequence[str],
        scope: Scope,
        *,
        count: int,
        now: datetime,
        filters: Filters | None = None,
        history: Sequence[Message] = (),
        asker: str | None = None,
        exclude: Collection[tuple[str, str]] = (),
    ) -> Iterator[Candidates]:
        """For each reading of each query, the messages that the model gets to rank."""
        if not queries or not (view := self.cache.view(scope.shelves)).size:
            return
        timeline = Timeline(view)
        filters, asker = Filters() if filters is None else filters, asker or scope.reader
        ways = [(text, earlier) for text in queries for earlier in readings(text, history)]
        unwanted = [*exclude, *(echo for _, earlier in ways for echo in echoes(earlier))]
        selection = select(self._db, view, filters, unwanted)
        for text, earlier in ways:
            query = understand(text, view, now=now, earlier=earlier, asker=asker)
            vector = self._embedded(query.gist) if view.has_vectors else None
            if found := nominate(Evidence(query, vector, timeline, selection), count):
                yield found

    def anticipate(self, text: str, scope: Scope, *, now: datetime) -> None:
        """Do the slow parts of a search that is soon to come."""
        if (view := self.cache.view(scope.shelves)).has_vectors:
            self._embedded(understand(text, view, now=now, earlier=(), asker=None).gist)

    def _embedded(self, text: str) -> Vectors | None:
        try:
            return self.encoder.query(text)
        except EmbedderError as error:
            logger.warning("searching_by_keyword_only", extra={"error": str(error)})
            return None

    def _messages(self, ranked: Sequence[Ranked]) -> dict[Ranked, Message]:
        """Less any that were erased since the search began."""
        places = {(each.shelf.key, each.seq): each for each in ranked}
        with self._db.read() as sql:
            stored = log.at(sql, {each.shelf for each in ranked}, places)
        return {each: stored[place] for place, each in places.items() if place in stored}

    def _reranked(self, hits: list[Hit], query: str) -> list[Hit]:
        if not (self._reranker and hits):
            return hits
        head, tail = hits[: self._settings.rerank_depth], hits[self._settings.rerank_depth :]
        texts = [f"{hit.message.speaker}: {hit.excerpt}" for hit in head]
        try:
            scores = np.asarray_chkfinite(self._reranker.rerank(query, texts), float)
            bonuses = RERANKER_WEIGHT * (scores - scores.min()) / (scores.std() or 1)
            head = [_raised(hit, float(b)) for hit, b in zip(head, bonuses, strict=True)]
        except Exception as error:  # it is the user's own code, and only sharpens a good result
            logger.warning("reranker_failed", extra={"error": type(error).__name__})
        return sorted(head, key=lambda hit: -hit.score) + tail


def _hit(ranked: Ranked, message: Message) -> Hit:
    return Hit(
        message=message,
        score=ranked.score,
        similarity=ranked.similarity,
        excerpt=excerpt(message.text, ranked.query, tokens=EXCERPT_TOKENS, around=ranked.span),
        signals=ranked.signals,
    )


def _raised(hit: Hit, bonus: float) -> Hit:
    return replace(hit, score=hit.score + bonus, signals={**hit.signals, "reranker": bonus})
