"""Any model that the `sentence-transformers` library can run."""

import functools
import threading
from typing import Any

from numpy.typing import ArrayLike

from backscroll.embedders.files import model_identity, switch_telemetry_off, unavailable
from backscroll.errors import EmbedderError


class SentenceTransformerEmbedder:
    batch_size = 1  # so a vector never depends on its batch, and a query waits for one text at most

    def __init__(self, model: str) -> None:
        self._model = model
        self._lock = threading.Lock()

    @functools.cached_property
    def name(self) -> str:
        return f"{model_identity(self._model)}@torch"

    def embed(self, texts: list[str]) -> ArrayLike:
        with self._lock:
            vectors: ArrayLike = self._transformer.encode(texts, show_progress_bar=False)
        return vectors

    @functools.cached_property
    def _transformer(self) -> Any:
        switch_telemetry_off()
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise EmbedderError(
                "This embedder needs a library: install Backscroll's `sentence-transformers` extra."
            ) from None
        for cached in (True, False):  # the library asks the Hub even for a model that it has
            try:
                return SentenceTransformer(self._model, local_files_only=cached)
            except (OSError, ValueError) as error:
                cause = error
        raise unavailable(self._model) from cause
