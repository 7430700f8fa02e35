"""The one door to any embedder: prefixes, batches, checks and compression."""

import functools
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backscroll.embedders.endpoint import OnUsage
from backscroll.embedders.local import LocalEmbedder
from backscroll.embedders.protocols import Embedder
from backscroll.embedders.providers import load_embedder
from backscroll.errors import BackscrollError, EmbedderError, InputError, TextRejectedError
from backscroll.messages import clean
from backscroll.settings import Settings

_BATCH_SIZE = 64
_KEPT_QUERIES = 1024
_LONGEST_QUERY = 2000  # characters; models read no further, and some endpoints refuse more


class Encoder:
    """Thread-safe, and loads nothing until the first text."""

    def __init__(
        self, settings: Settings, embedder: Embedder | None = None, on_usage: OnUsage | None = None
    ) -> None:
        self._embedder = (
            load_embedder(settings, on_usage) if embedder is None else _checked(embedder)
        )
        self._query_prefix = self._option("query_prefix", settings.embedding_query_prefix, "")
        self._prefix = self._option("document_prefix", settings.embedding_document_prefix, "")
        self._batch_size = self._option("batch_size", settings.embedding_batch_size, _BATCH_SIZE)
        self._dimensions: int | None = None
        self._queries: OrderedDict[bytes, NDArray[np.int8]] = OrderedDict()

    def _option(self, name: str, setting: Any, default: Any) -> Any:
        return setting if setting is not None else getattr(self._embedder, name, None) or default

    @functools.cached_property
    def model(self) -> str:
        """Names the stored vectors: whatever would change them changes it."""
        prefix = f"+{zlib.crc32(self._prefix.encode()):08x}" if self._prefix else ""
        return self._embedder.name + prefix

    @property
    def is_local(self) -> bool:
        return isinstance(self._embedder, LocalEmbedder)

    def documents(self, texts: Sequence[str]) -> NDArray[np.int8]:
        """A row for each text, scaled to ±127."""
        if not texts:
            return np.empty((0, self._dimensions or 0), np.int8)
        texts = [self._prefix + text for text in texts]
        starts = range(0, len(texts), self._batch_size)
        batches = (texts[at : at + self._batch_size] for at in starts)
        return np.concatenate([self._embed(self._embedder.embed, batch) for batch in batches])

    def query(self, text: str) -> NDArray[np.int8]:
        """The latest are kept, without their words, as a dialogue's turns come back."""
        text = self._query_prefix + clean(text[:_LONGEST_QUERY])
        key = blake2b(text.encode(), digest_size=16).digest()
        if (vector := self._queries.get(key)) is None:
            embed = getattr(self._embedder, "embed_queries", self._embedder.embed)
            vector = self._queries[key] = self._embed(embed, [text])[0]
            if len(self._queries) > _KEPT_QUERIES:
                with suppress(KeyError):  # another thread has just forgotten them all
                    self._queries.popitem(last=False)
        return vector

    def forget_queries(self) -> None:
        self._queries.clear()

    def _embed(self, embed: Callable[[list[str]], object], texts: list[str]) -> NDArray[np.int8]:
        try:
            output = embed(texts)
        except BackscrollError:
            raise
        except Exception as error:
            # Only the type is named: the error's own words may quote a message, and get logged.
            kind = TextRejectedError if isinstance(error, ValueError) else EmbedderError
            raise kind(
                f"The embedder {self.model} raised {type(error).__name__}: check that it works."
            ) from error
        return self._compressed(self._matrix(output, len(texts)))

    def _matrix(self, output: object, rows: int) -> NDArray[np.float32]:
        try:
            vectors = np.asarray(
                list(output) if isinstance(output, Iterator) else output, np.float32
            )
        except (TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != rows or not vectors.size:
            raise EmbedderError(
                f"The embedder {self.model} must return one vector of numbers for each text, "
                "all of one length."
            )
        self._dimensions = self._dimensions or vectors.shape[1]
        if vectors.shape[1] != self._dimensions:
            raise EmbedderError(
                f"The embedder {self.model} went from {self._dimensions} dimensions to "
                f"{vectors.shape[1]}: give each model its own name."
            )
        return vectors

    def _compressed(self, vectors: NDArray[np.float32]) -> NDArray[np.int8]:
        peaks = np.abs(vectors).max(axis=1, keepdims=True)
        if not np.isfinite(peaks).all():
            raise TextRejectedError(f"The embedder {self.model} returned NaN or infinity.")
        peaks[peaks == 0] = 1
        compressed: NDArray[np.int8] = np.rint(vectors / peaks * 127).astype(np.int8)
        return compressed


def _checked(embedder: Embedder) -> Embedder:
    name = getattr(embedder, "name", None)
    if not (isinstance(name, str) and name and callable(getattr(embedder, "embed", None))):
        raise InputError("An embedder needs a `name` and a method `embed(texts)`.")
    return embedder
