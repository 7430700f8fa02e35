"""The configured chat endpoint, called with a client's own body.

This goes round the SDK, whose parsing and checks cost time before the first token and add
nothing to a relay.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from backscroll.errors import ModelError
from backscroll.settings import Settings

RELAYED = "X-Backscroll-Relayed"
_LONGEST_LINE = 16_000_000  # a streamed chunk can hold an image


class Upstream:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._base = (settings.openai_base_url or "https://api.openai.com/v1").rstrip("/")

    async def __aenter__(self) -> Self:
        key, silence = self._settings.openai_api_key, self._settings.model_timeout
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else None,
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=silence),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=_proxy_for(self._base),
            read_bufsize=_LONGEST_LINE,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def call(self, path: str, body: dict[str, Any] | None = None) -> aiohttp.ClientResponse:
        """The response, with its body still to be read. The caller releases it."""
        with failures():
            response = await self._session.request(
                "GET" if body is None else "POST",
                f"{self._base}/{path}",
                data=None if body is None else json.dumps(body).encode(),
                headers={"Content-Type": "application/json", RELAYED: "1"},
                allow_redirects=False,
            )
        # Such an answer is about the operator's key or address, and may quote them.
        if response.status in (401, 403) or 300 <= response.status < 400:
            response.release()
            raise ModelError(
                f"The chat model answered HTTP {response.status}: "
                "check the server's OPENAI_BASE_URL and OPENAI_API_KEY."
            )
        return response


@contextmanager
def failures() -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise ModelError(
            "The chat model took too long: try again, or raise BACKSCROLL_MODEL_TIMEOUT."
        ) from error
    except aiohttp.ClientError as error:
        raise ModelError(
            "The connection to the chat model failed: check OPENAI_BASE_URL and that it is running."
        ) from error


def _proxy_for(url: str) -> str | None:
    """Looked up once: aiohttp's `trust_env` would do it in a thread for every request."""
    parts = urlsplit(url)
    return None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
