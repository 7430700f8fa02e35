"""From settings to an embedder or a reranker. Nothing heavy is imported until one is used."""

from backscroll.embedders.endpoint import EndpointEmbedder, OnUsage
from backscroll.embedders.files import DEFAULT_MODEL
from backscroll.embedders.local import LocalEmbedder, LocalReranker
from backscroll.embedders.protocols import Embedder, Reranker
from backscroll.embedders.sentence_transformer import SentenceTransformerEmbedder
from backscroll.errors import InputError
from backscroll.settings import Settings

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def load_embedder(settings: Settings, on_usage: OnUsage | None) -> Embedder:
    provider = settings.embedding_provider or ("openai" if settings.embedding_url else "onnx")
    if provider == "openai":
        return EndpointEmbedder(settings, on_usage)
    if settings.embedding_url:
        raise InputError(f"The {provider} provider runs on this machine: unset embedding_url.")
    model = settings.embedding_model or (MULTILINGUAL_MODEL if settings.multilingual else None)
    if provider == "sentence-transformers":
        return SentenceTransformerEmbedder(model or "sentence-transformers/all-MiniLM-L6-v2")
    return LocalEmbedder(model or DEFAULT_MODEL, threads=settings.embedding_threads)


def load_reranker(settings: Settings) -> Reranker | None:
    if settings.reranker_model is None:
        return None
    return LocalReranker(settings.reranker_model, threads=settings.embedding_threads)
