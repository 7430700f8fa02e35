"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from backscroll.memory import Memory
from backscroll.server import problems
from backscroll.server.api import (
    attention,
    conversations,
    documents,
    messages,
    operations,
    people,
    recall,
    replies,
    rooms,
    transfer,
)
from backscroll.server.guard import Guard
from backscroll.server.proxy import routes as proxy
from backscroll.server.services import Services

_WEB = Path(__file__).with_name("web")
_AREAS = (people, conversations, messages, recall, replies, rooms, documents, attention, transfer)
_KEYED: dict[str, Any] = {
    "responses": {"default": {"model": problems.Problem, "description": "An error"}},
    "generate_unique_id_function": lambda route: route.name,
}


def create_app(memory: Memory) -> FastAPI:
    """The caller keeps `memory` open for as long as the application runs."""
    services = Services(memory)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with services.running():
            yield

    app = _App(
        title="Backscroll",
        summary="The memory of a chat application.",
        version=version("backscroll"),
        lifespan=lifespan,
        docs_url=None,  # these pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        strict_content_type=False,  # it guards cookie sessions, and there are none
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        **_KEYED,
    )
    app.state.services = services
    app.add_middleware(Guard, services=services)
    problems.install(app)
    for area in _AREAS:
        app.include_router(area.router, prefix="/api")
    app.include_router(proxy.router, prefix="/v1")
    app.include_router(operations.router)
    app.mount("/static", StaticFiles(directory=_WEB))
    app.add_api_route("/", _page, include_in_schema=False)
    return app


async def _page() -> FileResponse:
    return FileResponse(_WEB / "index.html")


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The guard checks keys out of FastAPI's sight, so the description is told of them here."""
        description = super().openapi()
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"key": []}]
        return description
