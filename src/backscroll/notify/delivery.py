"""One channel's outbox: at least once, with retries, and a last check before each attempt."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from backscroll.attention import Notification
from backscroll.errors import BackscrollError
from backscroll.memory import Memory
from backscroll.messages import to_micros, utc_now
from backscroll.notify.queues import lease_end
from backscroll.store import attention_outbox

logger = logging.getLogger(__name__)

Channel = Callable[[Notification], Awaitable[object] | object]

_LONGEST_WAIT = 3600
_MOST_ATTEMPTS = 36  # about a day


class Undeliverable(BackscrollError):
    """Raised by a channel for a notification that no retry will deliver."""


class Outbox:
    def __init__(self, memory: Memory, name: str, channel: Channel) -> None:
        self._memory, self._name, self._channel = memory, name, channel

    def open(self) -> None:
        with self._memory.db.write() as sql:
            attention_outbox.open_channel(sql, self._name, to_micros(utc_now()))

    def claim(self, limit: int) -> list[tuple[str, int]]:
        db, now = self._memory.db, to_micros(utc_now())
        with db.read() as sql:
            if not attention_outbox.has_due_delivery(sql, self._name, now):
                return []
        until = lease_end(self._memory.settings)
        with db.write(durable=False) as sql:
            return attention_outbox.claim_deliveries(
                sql, self._name, now=now, until=until, limit=limit
            )

    async def deliver(self, delivery: tuple[str, int]) -> None:
        id, failures = delivery
        notification, again = await asyncio.to_thread(self._last_check, id)
        if notification and not again:
            again = await self._attempt(notification, failures)
            failures += 1
        await asyncio.to_thread(self._close, id, again, failures)

    def _last_check(self, id: str) -> tuple[Notification | None, datetime | None]:
        """What is left to tell, and until when quiet hours hold it."""
        with self._memory.db.read() as sql:
            if not (record := attention_outbox.record(sql, id)):
                return None, None
        with self._memory.attention.inbox(record.person) as inbox:
            left = inbox.load([record])
        return (left[0], inbox.preferences.quiet_until(utc_now())) if left else (None, None)

    async def _attempt(self, notification: Notification, failures: int) -> datetime | None:
        """When to try again, if at all."""
        try:
            async with asyncio.timeout(self._memory.settings.notify_timeout):
                await self._call(notification)
        except Exception as error:  # a channel is the user's code
            gives_up = isinstance(error, Undeliverable) or failures + 1 >= _MOST_ATTEMPTS
            facts = {"channel": self._name, "id": notification.id, "error": type(error).__name__}
            logger.warning("delivery_abandoned" if gives_up else "delivery_failed", extra=facts)
            return None if gives_up else utc_now() + _wait(error, failures)
        return None

    async def _call(self, notification: Notification) -> None:
        if inspect.iscoroutinefunction(self._channel):
            await self._channel(notification)
        elif inspect.isawaitable(result := await asyncio.to_thread(self._channel, notification)):
            await result

    def _close(self, id: str, again: datetime | None, failures: int) -> None:
        with self._memory.db.write(durable=False) as sql:  # at worst it is delivered again
            if again:
                until = to_micros(again)
                attention_outbox.postpone_delivery(
                    sql, id, self._name, until=until, attempts=failures
                )
            else:
                attention_outbox.end_delivery(sql, id, self._name)


def _wait(error: Exception, failures: int) -> timedelta:
    asked = getattr(error, "retry_after", None)
    seconds = asked if isinstance(asked, int | float) and asked >= 0 else 2**failures
    return timedelta(seconds=min(seconds, _LONGEST_WAIT))
