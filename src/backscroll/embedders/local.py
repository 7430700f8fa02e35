"""The embedder and the reranker that run on this machine."""

import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from backscroll.embedders.files import model_identity
from backscroll.embedders.network import Input, network
from backscroll.errors import EmbedderError

_MOST_THREADS = 8


def default_threads() -> int:
    """One for each core that this process may use, up to a limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


class _LocalModel:
    def __init__(self, model: str, *, threads: int | None = None) -> None:
        self._model = model
        self._threads = threads or default_threads()

    def _run(self, inputs: Sequence[Input]) -> NDArray[np.float32]:
        run = network(self._model).run
        if len(inputs) == 1 or self._threads == 1:
            return np.array([run(each) for each in inputs])
        # A pool for each call: nobody queues behind another's texts, and a fork inherits none.
        with ThreadPoolExecutor(self._threads, "backscroll-embed") as pool:
            return np.array(list(pool.map(run, inputs)))


class LocalEmbedder(_LocalModel):
    batch_size = 256

    @functools.cached_property
    def name(self) -> str:
        return model_identity(self._model)

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        return self._run(texts)


class LocalReranker(_LocalModel):
    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        scores = self._run([(query, text) for text in texts])
        if texts and scores.shape[1] > 2:
            raise EmbedderError(f"{self._model} is no cross-encoder: change reranker_model.")
        return [float(row[-1]) for row in scores]
