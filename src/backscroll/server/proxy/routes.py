"""`/v1/chat/completions` and `/v1/models`."""

import asyncio
import logging
import time
from functools import lru_cache
from typing import Any

import aiohttp
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from backscroll.assistant import Assistant, Persona
from backscroll.errors import AccessError, BackscrollError, ModelError
from backscroll.server.caller import Caller, Who
from backscroll.server.proxy import identity, relay
from backscroll.server.proxy.exchange import Exchange
from backscroll.server.proxy.identity import Chat
from backscroll.server.proxy.transcript import text_of
from backscroll.server.proxy.upstream import RELAYED, failures
from backscroll.server.services import Server, Services
from backscroll.server.streams import EventStream

logger = logging.getLogger(__name__)

MAX_MESSAGES = 10_000
_REMINDER_SECONDS = 600


async def _refuse_loop(request: Request) -> None:
    """A shell set up for the client can leave the server with itself as its upstream."""
    if RELAYED in request.headers:
        raise AccessError("OPENAI_BASE_URL points at Backscroll: point it at the model.")


router = APIRouter(tags=["OpenAI-compatible"], dependencies=[Depends(_refuse_loop)])


class ChatRequest(BaseModel, extra="allow"):
    """OpenAI's request. All else in it goes to the model as it is."""

    messages: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_MESSAGES)
    model: str | None = Field(default=None, min_length=1, max_length=512, pattern=r"^[^\x00]*$")
    stream: bool | None = None


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete_chat(body: ChatRequest, request: Request, who: Who, server: Server) -> Response:
    """The header `X-Backscroll-Memory` says whether memory was `on`, or else why not."""
    sent = {name: value for name, value in body if name in body.model_fields_set}
    chat = await _chat(who, request, sent)
    if not server.model.configured:
        raise BackscrollError(
            "The server has no chat model: set OPENAI_BASE_URL or OPENAI_API_KEY."
        )
    persona = _persona(server, body.model)
    sent = {name: value for name, value in sent.items() if name not in identity.CHAT_FIELDS}
    model = persona.model or server.memory.settings.model
    exchange = Exchange(Assistant(server.memory, persona), sent | {"model": model})
    if identity.is_chore(request.headers, text_of(body.messages[-1].get("content"))):
        state = "off: the app is asking, not the person"
    else:
        await exchange.recall(chat, (*persona.collections, *who.key.collections))
        state = "on" if chat else _report_anonymous(server)
    return await _relay(server, exchange, {"X-Backscroll-Memory": state})


@router.get("/models")
async def list_models(server: Server) -> Response:
    """The personas, or without a personas file the upstream's own models."""
    settings = server.memory.settings
    names = list(server.personas) if settings.personas else [settings.model]
    if server.model.configured and not settings.personas:
        async with await server.upstream.call("models") as answer:
            if answer.ok:  # some servers have no such list
                with failures():
                    return Response(await answer.read(), media_type="application/json")
    models = [{"id": id, "object": "model", "created": 0, "owned_by": "backscroll"} for id in names]
    return JSONResponse({"object": "list", "data": models})


async def _chat(who: Caller, request: Request, body: relay.Json) -> Chat | None:
    named = identity.named_users(request.headers, body)
    if not who.trusted and set(named) - {who.user}:
        await asyncio.to_thread(who.confirm, *named)
    if (user := who.user or next(iter(named), None)) is None:
        return None
    name = identity.chat_name(request.headers, body)
    return Chat(user=user, name=name, display_name=identity.display_name(request.headers))


def _persona(server: Services, model: str | None) -> Persona:
    """One of the upstream's own models gets memory, but no instructions of ours."""
    if not server.memory.settings.personas:
        return Persona(prompt="", model=model)
    if model is None or model in server.personas:
        return server.persona(model)
    return Persona(prompt="", model=model, collections=())


async def _relay(server: Services, exchange: Exchange, headers: dict[str, str]) -> Response:
    answer = await server.upstream.call("chat/completions", exchange.body)
    if not answer.ok:
        return await _refusal(answer)
    if exchange.body.get("stream"):
        return EventStream(relay.streamed(answer, exchange), headers=headers)
    return Response(await relay.whole(answer, exchange), 200, headers, "application/json")


async def _refusal(answer: aiohttp.ClientResponse) -> Response:
    """The model's own error, which a client may act on: a prompt too long, or a rate limit."""
    with failures():
        async with answer:
            raw = await answer.read()
    retry = {name: value for name, value in answer.headers.items() if "retry" in name.lower()}
    if answer.status >= 500 or not raw.lstrip().startswith(b"{"):
        raise ModelError(f"The chat model answered HTTP {answer.status}: look at its server's log.")
    return Response(raw, answer.status, retry, "application/json")


def _report_anonymous(server: Services) -> str:
    server.metrics.anonymous.inc()
    _remind_operator(server, int(time.monotonic() // _REMINDER_SECONDS))
    return f"off: no user was named. {identity.HOW_TO_IDENTIFY}"


@lru_cache(maxsize=1)
def _remind_operator(_server: Services, _period: int) -> None:
    """Cached, so that it is said once in each period."""
    logger.warning("chat_without_identity", extra={"fix": identity.HOW_TO_IDENTIFY})
