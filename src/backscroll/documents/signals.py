"""What speaks for each chunk: its match to the question, and to the dialogue before it."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backscroll.documents.dialogue import Dialogue
from backscroll.errors import EmbedderError
from backscroll.recall.arrays import Floats, Ints, Mask, Vectors, inverse_norms, of_best, top
from backscroll.recall.view import View
from backscroll.text.language import is_english
from backscroll.text.terms import KIND_SHIFT, Kind, term_ids

logger = logging.getLogger(__name__)

_EXCHANGES, _FADING = 2, 0.6  # how many make the topic, and what each counts against the next
_EXCHANGE_LENGTH, _CONTEXT_LENGTH = 400, 200  # characters
_ON_TOPIC = 3.0  # a z-score. Past it a chunk is more likely what was already said than what is next
_REWRITE_SHARE = 0.45  # it joins the question and does not replace it, since it can be wrong
_NEAR_TOPIC = 1.5
_USUAL_BEST = 4.0  # the z-score of the best chunk in a collection of some size
_LOOSE_WEIGHT = 0.7
_LEADERS = 200


class Words:
    """How each chunk matches the terms of one text."""

    def __init__(self, view: View, text: str) -> None:
        ids = np.unique(np.array(term_ids(text), np.uint32))
        if is_english([text]):  # stems are enough; loose terms would only add noise
            ids = ids[ids >> KIND_SHIFT != Kind.LOOSE]
        self._kinds = ids >> KIND_SHIFT
        self._weights = np.where(self._kinds == Kind.LOOSE, _LOOSE_WEIGHT, 1)
        self._matches = view.matches(ids.tolist())
        self.bm25 = of_best(self._matches.bm25(self._weights))

    @cached_property
    def coverage(self) -> Floats:
        """The share of the terms that a chunk holds, the rare ones counting most."""
        return self._share(self._matches.idf * self._weights)

    @cached_property
    def overlap(self) -> Floats:
        """The same, with all counting alike."""
        return self._share(self._weights)

    @cached_property
    def identifiers(self) -> Floats:
        return self._share(np.where(self._kinds == Kind.EXACT, 1.0, 0))

    def _share(self, worth: Floats) -> Floats:
        held = np.bincount(self._matches.row, worth[self._matches.term], len(self.bm25))
        return (held / (worth.sum() or 1)).astype(np.float32)


class Cosines(NamedTuple):
    question: Floats
    rewrite: Floats
    in_context: Floats  # the question read together with the start of the last answer
    topic: Floats


class Evidence:
    """One search's measurements over a view, a value for each chunk."""

    def __init__(
        self, view: View, dialogue: Dialogue, rewrite: str | None, embed: Callable[[str], Vectors]
    ) -> None:
        self.view, self.dialogue = view, dialogue
        self._rewrite = rewrite or dialogue.question
        self._recent = dialogue.exchanges[-_EXCHANGES:]
        self.question = Words(view, dialogue.question)
        self.rewrite = Words(view, rewrite) if rewrite else self.question
        self.earlier = Words(view, " ".join(each.question for each in dialogue.exchanges[-4:]))
        self.cosines = self._cosines(embed)
        self.unembedded = np.isnan(self.cosines.question)
        if view.over_cap:  # the others have no cosine only because nobody asked for it
            self.unembedded &= np.isin(np.arange(view.size), self._leaders())

    def signals(self) -> dict[str, Floats]:
        """`weights.py` says what each is worth."""
        question, rewrite, cosines = self.question, self.rewrite, self.cosines
        meaning = self._z(cosines.question, question.coverage)
        reworded = meaning if rewrite is question else self._z(cosines.rewrite, rewrite.coverage)
        both = _blend(meaning, reworded)
        topic = np.maximum(self._z(cosines.topic, self.earlier.bm25), 0)
        follows = bool(self._recent) and not self._leaves(topic, meaning)
        topic *= follows
        terse = follows / (1 + len(self.dialogue.subject))
        refers = self.dialogue.type == "drill_down" and self.dialogue.points_back and topic.any()
        return {
            "words": _blend(question.bm25, rewrite.bm25),
            "coverage": _blend(question.coverage, rewrite.coverage),
            "identifier": question.identifiers,
            "meaning": both,
            "meaning_if_terse": meaning * terse,
            "in_context": self._z(cosines.in_context, question.coverage) if follows else both,
            "earlier_words": self.earlier.bm25 * follows,
            "same_document": self.document_of(topic.argmax()) * question.coverage * refers,
            "topic": np.minimum(topic, _ON_TOPIC),
            "topic_if_terse": topic * terse,
            "topic_if_repeated": topic * _correlation(meaning, topic),
        }

    def document_of(self, row: np.intp) -> Mask:
        view = self.view
        chunks: Mask = (view.item == view.item[row]) & (view.shelf == view.shelf[row])
        return chunks

    def _leaves(self, topic: Floats, meaning: Floats) -> bool:
        """An unannounced switch: both its words and its meaning point away from the old topic."""
        near, keywords = topic >= _NEAR_TOPIC, self.question.bm25
        return self.dialogue.type == "new_topic" and bool(
            keywords[near].max(initial=0) < keywords.max() / 2 and not near[meaning.argmax()]
        )

    def _z(self, cosines: Floats, keywords: Floats) -> Floats:
        """Keywords stand in for a chunk that is not embedded yet, so that it does not sink."""
        scores = self.view.standardised(cosines)
        # Among few chunks none can stand far out, and keywords would always outweigh meaning.
        scores *= np.clip(_USUAL_BEST / scores.max(initial=_USUAL_BEST / 2), 1, None)
        if (missing := self.unembedded).any():
            scores[missing] = of_best(keywords)[missing] * scores.max(initial=_USUAL_BEST)
        return scores

    def _cosines(self, embed: Callable[[str], Vectors]) -> Cosines:
        unknown = np.full(self.view.size, np.nan, np.float32)
        try:
            queries = self._queries(embed) if self.view.has_vectors else []
        except EmbedderError as error:
            logger.warning("searching_by_keyword_only", extra={"error": str(error)})
            queries = []
        if not queries:
            return Cosines(unknown, unknown, unknown, unknown)
        distinct = {query.tobytes(): query for query in queries}
        stacked = np.stack(list(distinct.values()))
        cosines = self.view.cosines(stacked)
        if self.view.over_cap:
            self.view.complete(cosines, stacked, self._leaders())
        found = dict(zip(distinct, cosines, strict=True))
        return Cosines(*[*(found[query.tobytes()] for query in queries), unknown][:4])

    def _leaders(self) -> Ints:
        return top(self.question.bm25 + self.rewrite.bm25 + self.earlier.bm25 / 2, _LEADERS)

    def _queries(self, embed: Callable[[str], Vectors]) -> list[Vectors]:
        """In the order of `Cosines`. Without a history there is no topic."""
        question = self.dialogue.question
        if not self._recent:
            return [embed(text) for text in (question, self._rewrite, question)]
        last = self._recent[-1]
        in_context = f"{question} {(last.answer or last.question)[:_CONTEXT_LENGTH]}"
        said = [f"{each.question} {each.answer}"[:_EXCHANGE_LENGTH] for each in self._recent]
        topic = _fading_sum([embed(text) for text in reversed(said)])
        return [*(embed(text) for text in (question, self._rewrite, in_context)), topic]


def _blend(of_question: Floats, of_rewrite: Floats) -> Floats:
    if of_rewrite is of_question:
        return of_question
    return of_question + _REWRITE_SHARE * (of_rewrite - of_question)


def _fading_sum(latest_first: Sequence[Vectors]) -> Vectors:
    vectors = np.stack(latest_first)
    total = (_FADING ** np.arange(len(vectors)) * inverse_norms(vectors)) @ vectors
    scaled: Vectors = np.rint(total * 127 / (np.abs(total).max() or 1)).astype(np.int8)
    return scaled


def _correlation(first: Floats, second: Floats) -> float:
    """How far the question already says what the history does, whatever the model's scale."""
    spread = float(first.std() * second.std())
    return max(float((first * second).mean() - first.mean() * second.mean()) / (spread or 1), 0)
