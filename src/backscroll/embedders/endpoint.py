"""An OpenAI-compatible embeddings endpoint."""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from backscroll.errors import EmbedderError, TextRejectedError
from backscroll.settings import Settings
from backscroll.usage import usage_counters

if TYPE_CHECKING:
    from openai import OpenAI

OnUsage = Callable[[Mapping[str, int]], None]

_OPENAI_URL = "https://api.openai.com/v1"
_QUERY_TIMEOUT = 5  # seconds; a search can go on with keywords alone
_BAD_INPUT = {400, 413, 422}
_FIXES = {
    400: "check BACKSCROLL_EMBEDDING_MODEL",
    401: "check BACKSCROLL_EMBEDDING_KEY",
    403: "check BACKSCROLL_EMBEDDING_KEY",
    404: "check BACKSCROLL_EMBEDDING_MODEL, and that BACKSCROLL_EMBEDDING_URL ends in /v1",
    429: "wait, or check the account's quota",
}


class EndpointEmbedder:
    batch_size = 128

    def __init__(self, settings: Settings, on_usage: OnUsage | None) -> None:
        self._model = settings.embedding_model or "text-embedding-3-small"
        self._timeout = settings.embedding_timeout
        self._on_usage = on_usage
        # OPENAI_API_KEY belongs to OPENAI_BASE_URL, and goes nowhere else.
        home = (settings.openai_base_url or _OPENAI_URL).rstrip("/")
        self._url = (settings.embedding_url or home).rstrip("/")
        self._key = settings.embedding_key or (
            settings.openai_api_key if self._url == home else None
        )
        address = urlsplit(self._url)
        # Two servers can mean different models by one name.
        self.name = f"{self._model}@{address.netloc.rpartition('@')[2]}{address.path}"

    def embed(self, texts: list[str]) -> list[list[float]]:
        return self._request(self._client, texts)

    def embed_queries(self, texts: list[str]) -> list[list[float]]:
        timeout = min(self._timeout, _QUERY_TIMEOUT)
        return self._request(self._client.with_options(max_retries=0, timeout=timeout), texts)

    @functools.cached_property
    def _client(self) -> "OpenAI":
        from openai import OpenAI

        # The SDK insists on a key, which a local server ignores.
        key = self._key.get_secret_value() if self._key else "none"
        return OpenAI(base_url=self._url, api_key=key, timeout=self._timeout)

    def _request(self, client: "OpenAI", texts: list[str]) -> list[list[float]]:
        import openai

        inputs = [text if text.strip() else "." for text in texts]  # an empty one is refused
        try:
            reply = client.embeddings.create(model=self._model, input=inputs)
        except openai.APIStatusError as error:  # its text can echo the input or the key
            status = error.status_code
            kind = TextRejectedError if status in _BAD_INPUT else EmbedderError
            fix = _FIXES.get(status, "try again, or look at its server's log")
            raise kind(f"The embedder {self.name} answered HTTP {status}: {fix}.") from None
        except openai.APIConnectionError as error:
            raise EmbedderError(
                f"The embedder {self.name} does not answer: check BACKSCROLL_EMBEDDING_URL and "
                "that it is running."
            ) from error
        if self._on_usage and reply.usage and reply.usage.prompt_tokens:
            self._on_usage(usage_counters("embedding", self._model, reply.usage.prompt_tokens))
        return [item.embedding for item in sorted(reply.data, key=lambda item: item.index or 0)]
