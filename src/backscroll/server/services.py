"""What one running server is made of."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, Request

from backscroll.assistant import Persona, load_personas
from backscroll.errors import NotFoundError
from backscroll.llm import ChatModel
from backscroll.memory import Memory
from backscroll.rooms import Rooms
from backscroll.runtime import background
from backscroll.server.keys import Keys
from backscroll.server.metrics import Metrics
from backscroll.server.proxy.upstream import Upstream


class Services:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.keys = Keys(memory)
        self.metrics = Metrics()
        self.model = ChatModel(memory.settings, memory.counters)
        self.upstream = Upstream(memory.settings)
        self.personas = {p.name: p for p in load_personas(memory.settings.personas)}
        self.rooms = Rooms(memory, list(self.personas.values()))
        self.stopping = asyncio.Event()  # ends the streams that would otherwise never end

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.upstream, background(self.memory), self.rooms:
            yield

    def persona(self, name: str | None) -> Persona:
        """The one with this name, or else the first."""
        if name is None:
            return next(iter(self.personas.values()))
        if name not in self.personas:
            raise NotFoundError(f"There is no such persona: use {', '.join(self.personas)}.")
        return self.personas[name]


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Server = Annotated[Services, Depends(_services)]
