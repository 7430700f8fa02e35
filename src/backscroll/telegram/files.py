"""Fetching the files that people send."""

import asyncio
from io import BytesIO
from pathlib import PurePath

from aiogram import Bot
from aiogram.exceptions import AiogramError, TelegramBadRequest
from aiohttp import ClientError

from backscroll.documents.readers import check
from backscroll.errors import InputError
from backscroll.telegram.sending import RETRY_PAUSES


async def download(bot: Bot, file_id: str, name: str) -> bytes:
    """Causes are dropped, since a download's address holds the token."""
    check(PurePath(name), 0)
    for pause in (0, *RETRY_PAUSES):
        await asyncio.sleep(pause)
        try:
            await bot.download(file_id, data := BytesIO(), timeout=120)
        except TelegramBadRequest:
            raise InputError("Telegram gives bots no file over 20 MB: send it in parts.") from None
        except (AiogramError, ClientError, TimeoutError):
            continue
        return data.getvalue()
    raise InputError("Telegram did not hand it over: please send it again.")
