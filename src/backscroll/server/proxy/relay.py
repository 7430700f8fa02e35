"""Passing the model's answer on to the client, and reading it on the way."""

import json
from contextlib import aclosing, suppress
from typing import Any, Protocol

import aiohttp

from backscroll.errors import ModelError
from backscroll.server.proxy.upstream import failures
from backscroll.server.streams import Chunks

Json = dict[str, Any]


class Reader(Protocol):
    """Sees the text of the first choice, and says what the client gets in its place."""

    def feed(self, text: str) -> str: ...

    async def finish(self) -> str:
        """The rest of the text. Awaited before the client learns that the reply is complete."""

    async def count(self, usage: Any) -> None: ...


async def whole(response: aiohttp.ClientResponse, reader: Reader) -> bytes:
    with failures():
        async with response:
            raw = await response.read()
    completion = _parsed(raw)
    message = _first_choice(completion).get("message")
    if not isinstance(message, dict):
        raise ModelError("The chat model sent no answer: check OPENAI_BASE_URL.")
    text = reader.feed(_content(message)) + await reader.finish()
    await reader.count(completion.get("usage"))
    return _with_content(raw, completion, message, text)


async def streamed(response: aiohttp.ClientResponse, reader: Reader) -> Chunks:
    chunk: Json = {}
    usage, finished = None, False
    async with aclosing(_lines(response)) as lines:
        async for line in lines:
            raw = line[5:].strip() if line.startswith(b"data:") else b""
            if raw == b"[DONE]":
                break
            if raw:
                chunk = _parsed(raw)
                ends = not finished and bool(_first_choice(chunk).get("finish_reason"))
                usage, finished = chunk.get("usage") or usage, finished or ends
                yield await _passed_on(raw, chunk, reader, ends=ends)
            elif line.startswith(b":"):  # keeps the connection alive
                yield line + b"\n"
            if chunk.get("error"):
                return
        else:
            if not finished:
                raise ModelError("The chat model's answer broke off: try again.")
    if not finished:  # some servers mark the end with [DONE] alone
        chunk["choices"] = [{"index": 0, "delta": {}, "finish_reason": "stop"}]
        yield await _passed_on(json.dumps(chunk).encode(), chunk, reader, ends=True)
    await reader.count(usage)
    yield b"data: [DONE]\n\n"


async def _lines(response: aiohttp.ClientResponse) -> Chunks:
    with failures():
        async with response:
            async for line in response.content:
                yield line


async def _passed_on(raw: bytes, chunk: Json, reader: Reader, *, ends: bool) -> bytes:
    choice = _first_choice(chunk)
    delta = choice["delta"] = choice.get("delta") or {}
    text = reader.feed(_content(delta)) + (await reader.finish() if ends else "")
    return b"data: %b\n\n" % _with_content(raw, chunk, delta, text)


def _parsed(raw: bytes) -> Json:
    with suppress(ValueError):
        if isinstance(parsed := json.loads(raw), dict):
            return parsed
    raise ModelError("The chat model's answer is not JSON: check OPENAI_BASE_URL.")


def _first_choice(answer: Json) -> Json:
    return next((choice for choice in answer.get("choices") or () if not choice.get("index")), {})


def _content(part: Json) -> str:
    content = part.get("content")
    return content if isinstance(content, str) else ""


def _with_content(raw: bytes, answer: Json, part: Json, text: str) -> bytes:
    """The model's own bytes, unless the text of `part` has changed."""
    if text == _content(part):
        return raw
    part["content"] = text
    return json.dumps(answer).encode()
