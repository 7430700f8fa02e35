"""From evidence to one score a chunk: fusion, then the boosts."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from backscroll.documents import weights
from backscroll.documents.records import UNDATED
from backscroll.documents.signals import Evidence, Words
from backscroll.messages import to_micros
from backscroll.recall.arrays import Floats, Mask, of_best, top
from backscroll.settings.documents import DocumentSettings

_RANKED = 1000  # reciprocal ranks past this are too small to matter
_DAY = 86_400 * 10**6
_COVERED = 0.9  # the share of a question's terms that makes a chunk relevant on its own
_WORDS_AS_COSINE = 0.25  # what holding all of them adds to a chunk's nearness
_PLACES_A_SIDE = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Favoured:
    """The chunks of the documents that a search has reason to prefer."""

    cited: Mask
    tagged: Mask
    in_hand: Mask  # what "it" or "the key claims" would mean: just cited, or just sent


class Scores:
    """`total` is the sum of `parts`, and -inf for a chunk that may not be returned."""

    def __init__(
        self,
        evidence: Evidence,
        favoured: Favoured,
        settings: DocumentSettings,
        *,
        now: datetime,
        relevant_only: bool,
    ) -> None:
        self._evidence, self._favoured, self._settings = evidence, favoured, settings
        self._dialogue = evidence.dialogue
        self.parts = self._weighted() if settings.document_fusion == "weighted" else self._rrf()
        self.total: Floats = np.sum(list(self.parts.values()), axis=0)
        self._boost(now)
        if not self._dialogue.subject:
            self._stay_on_the_document()
        self.total[~(self._relevant() if relevant_only else self._matched())] = -np.inf
        self._bring_both_sides()

    def _weighted(self) -> dict[str, Floats]:
        worth = weights.for_turn(self._dialogue.type)
        return {name: worth[name] * values for name, values in self._evidence.signals().items()}

    def _rrf(self) -> dict[str, Floats]:
        evidence, cosines = self._evidence, self._evidence.cosines
        by_words = self._reciprocal(evidence.question.bm25), self._reciprocal(evidence.rewrite.bm25)
        by_meaning = self._reciprocal(cosines.question), self._reciprocal(cosines.rewrite)
        return {"words": np.mean(by_words, axis=0), "meaning": np.mean(by_meaning, axis=0)}

    def _reciprocal(self, values: Floats) -> Floats:
        rows = top(np.where(values > 0, values, -np.inf), _RANKED)
        scores = np.zeros(len(values), np.float32)
        scores[rows] = 1 / (self._settings.rrf_k + 1 + np.arange(len(rows)))
        return scores

    def _boost(self, now: datetime) -> None:
        settings, favoured, gain = self._settings, self._favoured, np.maximum(self.total, 0)
        citations = settings.citation_boost * weights.CITATION_SHARE[self._dialogue.type]
        self._add("cited", gain * favoured.cited * citations)
        self._add("tagged", gain * favoured.tagged * settings.tag_boost)
        if half_life := settings.document_half_life_days:
            dates = self._evidence.view.sent_at
            days = np.where(dates == UNDATED, 0, np.maximum(to_micros(now) - dates, 0) / _DAY)
            self._add("age", gain * (0.5 ** (days / half_life) - 1) / 2)

    def _stay_on_the_document(self) -> None:
        """A question without a subject fits any document, so its words only choose within one."""
        coverage = self._evidence.question.coverage
        in_hand, lead = self._favoured.in_hand, np.ptp(self.total)
        if in_hand.any() and self._settings.citation_boost:
            self._add("in_hand", in_hand * (1 + coverage) * lead)
        elif self._dialogue.exchanges:
            discussed = self._evidence.document_of(self.total.argmax())
            self._add("in_hand", discussed * coverage * lead)

    def _bring_both_sides(self) -> None:
        """Lift each side's best chunks to the top, so that the stronger cannot crowd one out."""
        sides = self._dialogue.sides
        leaders = self.total[top(self.total, _PLACES_A_SIDE * len(sides) or 1)]
        if len(sides) < 2 or not len(leaders):
            return
        overall = of_best(np.maximum(self.total, 0))
        matches = [Words(self._evidence.view, side).bm25 for side in sides]
        lift = np.zeros_like(self.total)
        ahead = leaders[:: len(sides)] + abs(leaders[0]) / 1000  # of each side's first, second
        for match in matches:
            fit = np.where((match > 0) & np.isfinite(self.total), match + overall / 2, -np.inf)
            rows = top(fit, len(ahead))
            lift[rows] = np.maximum(lift[rows], ahead[: len(rows)] - self.total[rows])
        self._add("side", lift)

    def _add(self, name: str, values: Floats) -> None:
        self.parts[name] = values
        self.total += values

    def _matched(self) -> Mask:
        evidence = self._evidence
        keywords = evidence.question.bm25 + evidence.rewrite.bm25 + evidence.earlier.bm25
        matched: Mask = (keywords > 0) | ~np.isnan(evidence.cosines.question)
        return matched | self._favoured.in_hand

    def _relevant(self) -> Mask:
        """A chunk is about the question, or about the topic and at least near a follow-up."""
        evidence, floor = self._evidence, self._settings.document_min_similarity
        coverage = np.maximum(evidence.question.coverage, evidence.rewrite.coverage)
        cosine = np.fmax(evidence.cosines.question, evidence.cosines.rewrite)
        nearness = cosine + _WORDS_AS_COSINE * coverage
        if (waiting := evidence.unembedded).any():  # until then, half of the words will do
            nearness[waiting] = evidence.question.overlap[waiting] * 2 * floor
        about: Mask = (
            (nearness >= floor) | (coverage >= _COVERED) | (evidence.question.identifiers == 1)
        )
        on_topic = self._favoured.in_hand | (evidence.cosines.topic >= floor)
        if not self._dialogue.subject:
            return on_topic if on_topic.any() else about
        if self._dialogue.type == "new_topic":
            return about
        return about | on_topic & (nearness >= floor / 3)
