"""The chat model: any OpenAI-compatible endpoint, with its tokens counted by purpose."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from backscroll.errors import ModelError
from backscroll.settings import Settings
from backscroll.text import tokens
from backscroll.usage import usage_counters

if TYPE_CHECKING:
    from openai import AsyncOpenAI
    from openai.types import CompletionUsage

Prompt = Sequence[Mapping[str, Any]]
_Endpoint = tuple[str | None, str, float]  # address, key and time-out

_FIXES = {
    400: "if the prompt is too long for it, lower BACKSCROLL_CONTEXT_BUDGET",
    401: "check OPENAI_API_KEY",
    403: "check OPENAI_API_KEY",
    404: "check BACKSCROLL_MODEL, and that OPENAI_BASE_URL ends in /v1",
    429: "wait, or check the account's quota",
}


class _PerThread(threading.local):
    """A client may not be shared by event loops that run at the same time."""

    def __init__(self) -> None:
        self.clients: dict[_Endpoint, AsyncOpenAI] = {}


_this_thread = _PerThread()
_building = threading.Lock()


class Counters(Protocol):
    def add(self, counts: Mapping[str, int], /) -> None: ...


class ChatModel:
    """`ChatModel(memory.settings, memory.counters)`. Every failure is a `ModelError`."""

    def __init__(self, settings: Settings, counters: Counters) -> None:
        self._settings = settings
        self._counters = counters

    @property
    def configured(self) -> bool:
        return bool(self._settings.openai_base_url or self._settings.openai_api_key)

    async def complete(
        self,
        prompt: Prompt,
        *,
        purpose: str,
        model: str | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> str:
        """The whole answer. `timeout` covers the call and its retries."""
        client, request = await self._client(), self._request(prompt, model, options)
        with model_errors():
            async with asyncio.timeout(timeout):
                completion = await client.chat.completions.create(**request)
        if not getattr(completion, "choices", None):
            raise ModelError("The chat model sent no answer: check OPENAI_BASE_URL.")
        answer: str = completion.choices[0].message.content or ""
        await self.count(purpose, request["model"], prompt, answer, completion.usage)
        return answer

    async def stream(
        self, prompt: Prompt, *, purpose: str, model: str | None = None, **options: Any
    ) -> AsyncGenerator[str, None]:
        """The answer as it is written. One that breaks off raises, and never passes for whole."""
        client, request = await self._client(), self._request(prompt, model, options)
        request |= {"stream": True, "stream_options": {"include_usage": True}}
        parts, usage, finished = [], None, False
        with model_errors():
            chunks = await client.chat.completions.create(**request)
            try:
                async for chunk in chunks:
                    usage = chunk.usage or usage
                    for choice in chunk.choices or ():
                        finished = finished or bool(choice.finish_reason)
                        if choice.delta and choice.delta.content:
                            parts.append(choice.delta.content)
                            yield choice.delta.content
            finally:
                await chunks.close()
                await self.count(purpose, request["model"], prompt, "".join(parts), usage)
        if not finished:
            raise ModelError("The chat model's answer broke off: try again.")

    async def _client(self) -> "AsyncOpenAI":
        if not self.configured:
            raise ModelError("No chat model is configured: set OPENAI_BASE_URL or OPENAI_API_KEY.")
        settings, clients = self._settings, _this_thread.clients
        # The SDK insists on a key, which a local server ignores.
        key = settings.openai_api_key.get_secret_value() if settings.openai_api_key else "none"
        endpoint = settings.openai_base_url, key, settings.model_timeout
        if endpoint not in clients:  # importing the SDK takes long enough to stall an event loop
            await asyncio.to_thread(_build_once, clients, endpoint)
        return clients[endpoint]

    async def count(
        self, purpose: str, model: str, prompt: Prompt, answer: str, usage: "CompletionUsage | None"
    ) -> None:
        """Record a call's tokens: the server's figures if it gave them, else our own count."""
        if usage and usage.prompt_tokens:
            used = usage.prompt_tokens, usage.completion_tokens or 0
        else:
            used = sum(tokens.count(str(m.get("content"))) for m in prompt), tokens.count(answer)
        await asyncio.to_thread(self._counters.add, usage_counters(purpose, model, *used))

    def _request(self, prompt: Prompt, model: str | None, options: Any) -> dict[str, Any]:
        # As an extra, the prompt skips the SDK's walk over its types: 0.1 ms for each message.
        extra = {"messages": list(map(dict, prompt))}
        model = model or self._settings.model
        return {"model": model, "messages": [], "extra_body": extra, **options}


def _build_once(clients: dict[_Endpoint, "AsyncOpenAI"], endpoint: _Endpoint) -> None:
    with _building:
        if endpoint not in clients:
            clients[endpoint] = _new_client(*endpoint)


def _new_client(base_url: str | None, key: str, timeout: float) -> "AsyncOpenAI":
    """It keeps no idle connection, so it outlives any event loop."""
    import httpx2
    import openai

    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    client = openai.AsyncOpenAI(
        base_url=base_url or "https://api.openai.com/v1",
        api_key=key,
        timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
        http_client=openai.DefaultAsyncHttpxClient(limits=limits),
    )
    _ = client.chat.completions  # loaded on first use: do that here, off the event loop
    return client


@contextmanager
def model_errors() -> Iterator[None]:
    """Translate the SDK's errors. Their text is left out, as it can echo the prompt or the key."""
    import httpx2
    import openai

    try:
        yield
    except TimeoutError as error:  # the caller's own limit
        raise ModelError("The chat model did not answer in time.") from error
    except (openai.APITimeoutError, httpx2.TimeoutException) as error:
        raise ModelError(
            "The chat model took too long: try again, or raise BACKSCROLL_MODEL_TIMEOUT."
        ) from error
    except openai.APIStatusError as error:
        fix = _FIXES.get(error.status_code, "try again, or look at its server's log")
        raise ModelError(f"The chat model answered HTTP {error.status_code}: {fix}.") from error
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        raise ModelError(
            "The connection to the chat model failed: check OPENAI_BASE_URL and that it is running."
        ) from error
    except (openai.OpenAIError, ValueError) as error:
        raise ModelError(
            "The chat model sent an error in place of an answer: look at its server's log."
        ) from error
