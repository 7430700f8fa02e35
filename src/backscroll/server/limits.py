"""How often a key may call, and how much it may send."""

import math
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive


class RateLimiter:
    """A token bucket for each key, which holds a minute's worth. Used from the event loop only."""

    def __init__(self) -> None:
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, key: str, per_minute: int) -> None:
        now, per_second = time.monotonic(), per_minute / 60
        tokens, then = self._buckets.get(key, (per_minute, now))
        tokens = min(per_minute, tokens + (now - then) * per_second)
        if tokens < 1:
            wait = math.ceil((1 - tokens) / per_second)
            message = f"This key is past its {per_minute} requests a minute: wait {wait} s."
            raise HTTPException(429, message, {"Retry-After": str(wait)})
        self._buckets[key] = (tokens - 1, now)


def capped(receive: Receive, headers: Headers, megabytes: float) -> Receive:
    """Refuse a declared length at once, and an undeclared one as it passes the limit."""
    room = megabytes * 1_000_000
    refusal = HTTPException(413, f"The body is over the limit of {megabytes:g} MB: send less.")
    if int(headers.get("content-length", 0)) > room:
        raise refusal

    async def counted() -> Message:
        nonlocal room
        message = await receive()
        room -= len(message.get("body", b""))
        if room < 0:
            raise refusal
        return message

    return counted
