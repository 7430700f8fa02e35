"""What a user's own embedder or reranker has to offer."""

from collections.abc import Sequence
from typing import Protocol

from numpy.typing import ArrayLike


class Embedder(Protocol):
    """Turns texts into vectors. It may be called from several threads at once.

    It may also have `query_prefix`, `document_prefix`, `batch_size`, and a method
    `embed_queries` that stands in for `embed` in searches. A ValueError blames the texts;
    any other error means "try later".
    """

    @property
    def name(self) -> str:
        """Stored with each vector. It must change whenever the vectors would."""

    def embed(self, texts: list[str], /) -> ArrayLike:
        """One vector for each text, in order."""


class Reranker(Protocol):
    def rerank(self, query: str, texts: Sequence[str], /) -> Sequence[float]:
        """One score for each text, in order. Higher is better."""
