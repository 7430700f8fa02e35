"""For whoever runs the server."""

from typing import Literal

from fastapi import Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from backscroll.server.api.routing import area
from backscroll.server.caller import Who
from backscroll.server.services import Server
from backscroll.status import Status

router = area("operations")

_TOTALS = ("bytes", "conversations", "messages", "people", "embedded", "backlog")


@router.get("/health", openapi_extra={"security": []})
async def health() -> dict[str, Literal["ok"]]:
    """Whether the process is answering. It needs no key, and tells nothing else."""
    return {"status": "ok"}


@router.get("/api/status")
def status(who: Who) -> Status:
    who.require_service("read the status")
    return who.memory.status()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(who: Who, server: Server) -> Response:
    """For Prometheus."""
    current = status(who)
    totals = {name: getattr(current, name) for name in _TOTALS}
    return Response(server.metrics.render(totals), media_type=CONTENT_TYPE_LATEST)
