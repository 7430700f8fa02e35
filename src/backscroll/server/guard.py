"""What every request passes before a route sees it, and before its body is read."""

import asyncio
import ipaddress
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backscroll.server import problems
from backscroll.server.keys import Key
from backscroll.server.limits import RateLimiter, capped
from backscroll.server.services import Services

# Everything else needs a key, so that a new route cannot be left open by mistake.
_OPEN_PATHS = {"/", "/health", "/openapi.json"}
_OPEN_FOLDER = "/static/"
_UPLOADS = ("/imports", "/files")

_LOCAL_NAMES = {"localhost", "host.docker.internal"}
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; font-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app = app
        self._services = services
        self._settings = services.memory.settings
        self._rates = RateLimiter()
        allowed = {name.strip().lower() for name in self._settings.allowed_hosts.split(",")}
        self._hosts = _LOCAL_NAMES | allowed - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, answered = time.perf_counter(), False

        async def send_guarded(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
                self._services.metrics.observe(scope, message["status"], started)
            await send(message)

        try:
            await self._app(scope, await self._admit(scope, receive), send_guarded)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = problems.respond(error)
            if not answered:
                await response(scope, receive, send_guarded)

    async def _admit(self, scope: Scope, receive: Receive) -> Receive:
        headers, settings, path = Headers(scope=scope), self._settings, scope["path"]
        self._check_host(headers)
        if scope["method"] in ("GET", "HEAD") and _is_open(path):
            return receive
        _check_origin(headers)
        key = await self._authenticate(headers)
        self._rates.spend(key.id, settings.user_rate_limit if key.user else settings.rate_limit)
        scope["auth"] = key
        # Routed as sent, so that an id may hold a slash. The `id` convertor decodes it.
        scope["path"] = scope["raw_path"].decode("latin-1")
        is_upload = scope["method"] == "POST" and scope["path"].endswith(_UPLOADS)
        limit = settings.max_upload_mb if is_upload else settings.max_body_mb
        return capped(receive, headers, limit)

    async def _authenticate(self, headers: Headers) -> Key:
        """Keys never travel in cookies, so a browser never adds one for another site."""
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        keys, secret = self._services.keys, secret.strip()
        if scheme.lower() == "bearer" and secret:
            key = keys.configured(secret) or await asyncio.to_thread(keys.find, secret)
            if key:
                return key
        message = "Send a valid key as `Authorization: Bearer KEY`; `backscroll keys` makes one."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _check_host(self, headers: Headers) -> None:
        """A site can point its own name at loopback, and so pass for the same origin."""
        name = _host_name(headers.get("host", ""))
        if is_loopback(self._settings.host) and not (is_loopback(name) or name in self._hosts):
            raise HTTPException(403, "Unknown Host: add it to BACKSCROLL_ALLOWED_HOSTS.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith(_OPEN_FOLDER)


def _host_name(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _check_origin(headers: Headers) -> None:
    """Browsers say where a call comes from: in Sec-Fetch-Site, or over plain HTTP in Origin."""
    if site := headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:
        origin = headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    if foreign:
        raise HTTPException(403, "Other websites may not call this server: call it from a backend.")
