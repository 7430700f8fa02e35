"""Sending within Telegram's flood limits."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakValueDictionary

from aiogram import Bot, types
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramBadRequest,
    TelegramEntityTooLarge,
    TelegramMigrateToChat,
    TelegramNetworkError,
    TelegramRetryAfter,
    TelegramServerError,
)
from aiogram.methods import SendDocument, SendMessage

from backscroll.context.builder import cause
from backscroll.cursors.watching import cancel_all
from backscroll.importers.telegram_ids import conversation_id
from backscroll.telegram.chats import Chats
from backscroll.telegram.fields import topic
from backscroll.telegram.limits import Limit
from backscroll.telegram.rendering import Formatted, split

logger = logging.getLogger(__name__)

# A gateway in front of Telegram reports an outage in HTML, which aiogram cannot decode.
OUTAGES = (TelegramNetworkError, TelegramServerError, ClientDecodeError)
RETRY_PAUSES = (0.5, 2, 8)
EVERYWHERE = 0
SORRY = "Sorry, that failed. Please try again later."


@dataclass(frozen=True, slots=True)
class Place:
    chat: int
    topic: int | None = None
    reply_to: int | None = None

    @classmethod
    def of(cls, message: types.Message) -> Self:
        is_private = message.chat.type == "private"
        return cls(message.chat.id, topic(message), None if is_private else message.message_id)


class Sender:
    def __init__(self, bot: Bot, chats: Chats, interval: float) -> None:
        self.bot, self._chats = bot, chats
        self._per_chat = Limit(1, interval)
        self._per_group = Limit(20, 60 * interval)
        self._overall = Limit(30, interval)
        self._queues: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._errands: set[asyncio.Task[None]] = set()

    async def say(self, place: Place, text: str | Formatted, **options: Any) -> None:
        """A string is sent as plain text."""
        for part in split(Formatted(text) if isinstance(text, str) else text):
            await self.send_part(place, part, **options)

    async def send_part(self, place: Place, part: Formatted, **options: Any) -> types.Message:
        reply = None
        if place.reply_to:
            reply = types.ReplyParameters(
                message_id=place.reply_to, allow_sending_without_reply=True
            )
        method = SendMessage(
            chat_id=place.chat,
            message_thread_id=place.topic,
            reply_parameters=reply,
            text=part.text,
            entities=list(part.entities),
            parse_mode=None,
            # A preview would fetch an address that the model wrote, which could carry words out.
            link_preview_options=types.LinkPreviewOptions(is_disabled=True),
            **options,
        )
        try:
            return await self.send(method)
        except TelegramBadRequest:
            if not part.entities:
                raise
            # Telegram's limits on formatting are undocumented, and the words matter more.
            return await self.send(method.model_copy(update={"entities": []}))

    async def send(self, method: SendMessage | SendDocument) -> types.Message:
        chat = int(method.chat_id)
        try:
            async with self._queues.setdefault(chat, asyncio.Lock()):
                return await self._persist(chat, method)
        except TelegramMigrateToChat as moved:
            if await asyncio.to_thread(self._chats.get, conversation_id(chat)):  # else refused
                await asyncio.to_thread(self._chats.migrate, chat, to=moved.migrate_to_chat_id)
            changes = {"chat_id": moved.migrate_to_chat_id, "reply_parameters": None}
            return await self.send(method.model_copy(update=changes))

    def later(self, errand: Awaitable[object], *, asked_at: Place | None = None) -> None:
        """Run something slow without holding up other chats. Whoever asked hears if it fails."""
        task = asyncio.create_task(self._run(errand, asked_at))
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)

    def tell(self, place: Place, text: str | Formatted) -> None:
        self.later(self.say(place, text))

    def answer(self, place: Place, text: Awaitable[str]) -> None:
        """Tell a text that is still being worked out."""

        async def errand() -> None:
            await self.say(place, await text)

        self.later(errand(), asked_at=place)

    async def close(self) -> None:
        await cancel_all(list(self._errands))

    async def _run(self, errand: Awaitable[object], asked_at: Place | None) -> None:
        try:
            await errand
        except Exception as error:  # another library's words could hold the token
            logger.warning("telegram_errand_failed", extra={"cause": cause(error)})
            if asked_at:
                self.tell(asked_at, SORRY)

    async def _persist(self, chat: int, method: SendMessage | SendDocument) -> types.Message:
        pauses = list(RETRY_PAUSES)
        while True:
            try:
                return await self._paced(chat, method)
            except TelegramRetryAfter as flood:
                await asyncio.sleep(flood.retry_after)
            except OUTAGES as error:
                if not pauses or isinstance(error, TelegramEntityTooLarge):
                    raise
                await asyncio.sleep(pauses.pop(0))

    async def _paced(self, chat: int, method: SendMessage | SendDocument) -> types.Message:
        limits = [self._per_chat, self._per_group] if chat < 0 else [self._per_chat]
        await asyncio.sleep(max(limit.wait(chat) for limit in limits))
        while not self._overall.allows(EVERYWHERE):
            await asyncio.sleep(self._overall.wait(EVERYWHERE))
        try:
            return await self.bot(method)
        finally:  # counted from the answer, which is after Telegram counted it
            for limit in limits:
                limit.spend(chat)
