"""How much a message resembles those that a person has responded to, in any conversation."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backscroll.access import Access
from backscroll.embedders import Encoder
from backscroll.errors import EmbedderError
from backscroll.messages import Message
from backscroll.store import Database, attention_log, log, models
from backscroll.store.log import Place
from backscroll.text.smalltalk import is_small_talk
from backscroll.text.terms import term_ids

logger = logging.getLogger(__name__)

ALIKE = 0.55
RELATED = 0.4

_RESPONSES = 30  # a person's latest messages that count
_RESPONSE_MICROS = 600 * 1_000_000
_PROFILES = 5000
_LOADED_AT_ONCE = 25
_FRESH_SECONDS = 600
_REST_SECONDS = 60  # after the embedder fails, so that its timeouts do not hold up triage
_EMBEDDED_CHARACTERS = 1000
_UNRELATED = (
    "The train to the coast leaves at noon.",
    "Could you review my budget spreadsheet?",
    "She planted tomatoes behind the shed.",
    "Our goalkeeper hurt his wrist again.",
)


class _Profile(NamedTuple):
    places: list[Place]
    vectors: NDArray[np.int8]
    expires: float


class Interests:
    def __init__(self, db: Database, access: Access, encoder: Encoder) -> None:
        self._db, self._access, self._encoder = db, access, encoder
        self._profiles: OrderedDict[str, _Profile] = OrderedDict()
        self._lock = threading.Lock()
        self._resting_until = 0.0

    def likeness(
        self, shelf: int, messages: Sequence[Message], people: Collection[str]
    ) -> dict[tuple[str, int], float]:
        """By person and seq, where it reaches `RELATED`. Empty while the embedder is down."""
        if not messages or time.monotonic() < self._resting_until:
            return {}
        profiles = self._profiles_of(people)
        if not any(profile.places for profile in profiles.values()):
            return {}
        try:
            vectors, floor = self._vectors(shelf, messages), self._floor
        except EmbedderError:
            logger.warning("likeness_skipped")
            self._resting_until = time.monotonic() + _REST_SECONDS
            return {}
        return {
            (person, messages[row].seq): score
            for person, profile in profiles.items()
            if profile.places
            for row, score in self._matches(person, profile, vectors, floor).items()
        }

    def drop(self, people: Iterable[str] | None = None) -> None:
        with self._lock:
            for person in list(self._profiles) if people is None else people:
                self._profiles.pop(person, None)

    def _matches(
        self, person: str, profile: _Profile, vectors: NDArray[np.float32], floor: float
    ) -> dict[int, float]:
        scores = (vectors @ _unit(profile.vectors).T - floor) / (1 - floor)
        pairs = np.argwhere(scores >= RELATED).tolist()
        if not pairs:
            return {}
        # A profile can be minutes old, and is not cut to what they may read until here.
        readable = self._access.scope(user=person).shelves
        with self._db.read() as sql:
            kept = log.at(sql, readable, {profile.places[past] for _, past in pairs})
        best: dict[int, float] = {}
        for row, past in pairs:
            if (message := kept.get(profile.places[past])) and is_substantial(message):
                best[row] = max(best.get(row, 0), float(scores[row, past]))
        return best

    def _profiles_of(self, people: Collection[str]) -> dict[str, _Profile]:
        now = time.monotonic()
        known = {p: own for p in people if (own := self._profiles.get(p)) and own.expires > now}
        missing = [person for person in people if person not in known]
        loaded: dict[str, _Profile] = {}
        for start in range(0, len(missing), _LOADED_AT_ONCE):
            loaded |= self._load(missing[start : start + _LOADED_AT_ONCE])
        with self._lock:
            self._profiles |= loaded
            while len(self._profiles) > _PROFILES:
                self._profiles.popitem(last=False)
        return known | loaded

    def _load(self, people: Sequence[str]) -> dict[str, _Profile]:
        with self._db.read() as sql:
            model = models.find(sql, self._encoder.model)
            rows = attention_log.responded_to(
                sql, people, model, within=_RESPONSE_MICROS, limit=_RESPONSES
            )
        vectors: dict[str, dict[Place, NDArray[np.int8]]] = {person: {} for person in people}
        expires = dict.fromkeys(people, time.monotonic() + _FRESH_SECONDS)
        for person, shelf, seq, is_embedded, vector in rows:
            if vector:
                vectors[person][shelf, seq] = np.frombuffer(vector, np.int8)
            elif not is_embedded:
                expires[person] = 0
        return {
            person: _Profile(list(own), np.array([*own.values()]), expires[person])
            for person, own in vectors.items()
        }

    def _vectors(self, shelf: int, messages: Sequence[Message]) -> NDArray[np.float32]:
        with self._db.read() as sql:
            model = models.find(sql, self._encoder.model)
            stored = attention_log.vectors(sql, [(shelf, m.seq) for m in messages], model)
        rows = {
            seq: np.frombuffer(vector, np.int8) for (_, seq), vector in stored.items() if vector
        }
        missing = {m.seq: m.text[:_EMBEDDED_CHARACTERS] for m in messages if m.seq not in rows}
        rows |= zip(missing, self._encoder.documents([*missing.values()]), strict=True)
        return _unit(np.array([rows[message.seq] for message in messages]))

    @cached_property
    def _floor(self) -> float:
        """The cosine of unrelated texts: about 0 for one embedder, and 0.7 for another."""
        vectors = _unit(self._encoder.documents(_UNRELATED))
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        return float(np.clip(cosines.mean(), 0, 0.99))


def is_substantial(message: Message) -> bool:
    """Any two thank-yous are alike, and say nothing about anyone's interests."""
    return len(term_ids(message.text[:_EMBEDDED_CHARACTERS])) > 2 and not is_small_talk(
        message.text
    )


def _unit(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    rows = vectors.astype(np.float32)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return rows
