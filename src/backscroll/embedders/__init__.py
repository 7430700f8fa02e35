"""Models that turn text into vectors, and the one door to them: `Encoder`."""

from backscroll.embedders.encoder import Encoder
from backscroll.embedders.protocols import Embedder, Reranker
from backscroll.embedders.providers import load_reranker

__all__ = ["Embedder", "Encoder", "Reranker", "load_reranker"]
