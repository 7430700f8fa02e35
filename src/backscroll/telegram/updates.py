"""Receiving updates. Each is stored before Telegram hears that it arrived.

aiogram's own polling and webhook acknowledge first, so a crash would lose what was in hand.
"""

import asyncio
import hmac
import logging
from urllib.parse import urlsplit

from aiogram import Bot, Dispatcher, types
from aiogram.exceptions import TelegramConflictError, TelegramRetryAfter
from aiohttp import web

from backscroll.errors import InputError, StoreError
from backscroll.telegram.sending import OUTAGES

logger = logging.getLogger(__name__)

POLL_SECONDS = 25
LONGEST_PAUSE = 30
SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
PASSING = (*OUTAGES, TelegramConflictError, StoreError)


async def poll(dispatcher: Dispatcher, bot: Bot) -> None:
    """Handle updates one at a time, until cancelled."""
    await bot.delete_webhook()
    kinds, offset, pause = _kinds(dispatcher), None, 0.5
    while True:
        try:
            updates = await bot.get_updates(
                offset, timeout=POLL_SECONDS, allowed_updates=kinds, request_timeout=60
            )
            offset = None  # it has done its work, and after an idle week the ids start anew
            for update in updates:
                await _handle(dispatcher, bot, update)
                offset = update.update_id + 1
            pause = 0.5
        except TelegramRetryAfter as flood:
            await asyncio.sleep(flood.retry_after)
        except PASSING as error:
            logger.warning("telegram_poll_failed", extra={"error": type(error).__name__})
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE)


async def serve_webhook(
    dispatcher: Dispatcher, bot: Bot, *, url: str, secret: str, host: str, port: int
) -> None:
    """Listen until cancelled. Whatever is in front of this port provides the TLS."""

    async def receive(request: web.Request) -> web.Response:
        given = request.headers.get(SECRET_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(given, secret.encode()):
            return web.Response(status=401)
        try:
            update = types.Update.model_validate_json(await request.read(), context={"bot": bot})
        except ValueError:
            return web.Response(status=400)
        try:
            await _handle(dispatcher, bot, update)
        except StoreError:
            return web.Response(status=503)  # Telegram will send it again
        return web.Response()

    app = web.Application()
    app.router.add_post(urlsplit(url).path or "/", receive)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await _listen(runner, host, port)
        # With more connections, Telegram delivers a chat's updates out of order.
        await bot.set_webhook(
            url, secret_token=secret, allowed_updates=_kinds(dispatcher), max_connections=1
        )
        await asyncio.Future()
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError:
        raise InputError(f"Cannot listen on {host}:{port}: choose another --port.") from None


async def _handle(dispatcher: Dispatcher, bot: Bot, update: types.Update) -> None:
    """Only the store's failure holds an update back. Any other would recur, and block the rest."""
    try:
        await dispatcher.feed_update(bot, update)
    except StoreError:
        raise
    except Exception as error:
        details = {"update": update.update_id, "error": type(error).__name__}
        logger.error("telegram_update_failed", extra=details)


def _kinds(dispatcher: Dispatcher) -> list[str]:
    return sorted({"message", "my_chat_member", *dispatcher.resolve_used_update_types()})
