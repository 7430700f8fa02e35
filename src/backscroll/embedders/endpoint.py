"""An OpenAI-compatible embeddings endpoint."""

import functools
import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from backscroll.errors import EmbedderError, TextRejectedError
from backscroll.settings.embedding import EmbeddingSettings

if TYPE_CHECKING:
    from openai import OpenAI

_OPENAI_URL = "https://api.openai.com/v1"
_BAD_INPUT = {400, 413, 422}


class EndpointEmbedder:
    batch_size = 128

    def __init__(self, settings: EmbeddingSettings) -> None:
        self._model = settings.embedding_model or "text-embedding-3-small"
        self._timeout = settings.embedding_timeout
        # OPENAI_API_KEY belongs to OPENAI_BASE_URL, and goes nowhere else.
        home = (os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL).rstrip("/")
        self._url = (settings.embedding_url or home).rstrip("/")
        shared_key = os.environ.get("OPENAI_API_KEY") if self._url == home else None
        own_key = settings.embedding_key and settings.embedding_key.get_secret_value()
        self._key = own_key or shared_key
        address = urlsplit(self._url)
        # Two servers can mean different models by one name.
        self.name = f"{self._model}@{address.netloc.rpartition('@')[2]}{address.path}"

    @functools.cached_property
    def _client(self) -> "OpenAI":
        from openai import OpenAI

        return OpenAI(base_url=self._url, api_key=self._key or "none", timeout=self._timeout)

    def embed(self, texts: list[str]) -> list[list[float]]:
        import openai

        inputs = [text if text.strip() else "." for text in texts]  # an empty one is refused
        try:
            reply = self._client.embeddings.create(model=self._model, input=inputs)
        except openai.APIStatusError as error:
            kind = TextRejectedError if error.status_code in _BAD_INPUT else EmbedderError
            raise kind(f"The embedder {self.name} answered {error.status_code}.") from None
        return [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
