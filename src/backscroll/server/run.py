"""Listening, and stopping without cutting a reply short."""

import signal
import socket
from collections.abc import Callable

import uvicorn

from backscroll.errors import InputError
from backscroll.memory import Memory
from backscroll.server.app import create_app
from backscroll.server.services import Services


class HttpServer(uvicorn.Server):
    """`on_ready` gets the page's link, which holds the key if this start has made the first."""

    def __init__(self, memory: Memory, on_ready: Callable[[str], None]) -> None:
        app = create_app(memory)
        self._services: Services = app.state.services
        self._settings, self._on_ready = memory.settings, on_ready
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # a search's words are in its URL
            server_header=False,
            ws="none",
            lifespan="on",
            timeout_keep_alive=65,  # longer than clients keep theirs, so they hang up first
            timeout_graceful_shutdown=self._settings.shutdown_grace,
        )
        super().__init__(config)

    def listen(self) -> None:
        """Serve until stopped."""
        host, port = self._settings.host, self._settings.port
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}, port {port} ({error.strerror}): change --host or --port."
            ) from None
        with listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.run([listener])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started and sockets:
            secret = self._services.keys.create_first()
            self._on_ready(_address(sockets[0]) + (f"/#key={secret}" if secret else "/"))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.stopping.set()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: object) -> None:
        """Uvicorn would raise the signal again afterwards, and the memory would not be closed."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
