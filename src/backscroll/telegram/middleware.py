"""Gives any aiogram bot a memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from aiogram import BaseMiddleware, Bot, Dispatcher, types
from aiogram.client.session.middlewares.base import NextRequestMiddlewareType
from aiogram.methods import TelegramMethod

from backscroll.context import Context
from backscroll.importers.telegram_ids import conversation_id
from backscroll.memory import Memory
from backscroll.messages import Message
from backscroll.telegram.chats import Chats, is_present
from backscroll.telegram.fields import words
from backscroll.telegram.recording import Recorder

Handler = Callable[[types.TelegramObject, dict[str, Any]], Awaitable[Any]]


class MemoryMiddleware(BaseMiddleware):
    """Records a bot's messages, in and out, and hands its handlers `context` and `stored`.

    `name` is the sender id of the bot's own messages. Other keywords go to `Memory.context`.
    """

    def __init__(self, memory: Memory, *, name: str = "assistant", **options: Any) -> None:
        self._memory, self._options = memory, {"addressee": name} | options
        self.recorder, self.chats = Recorder(memory, name), Chats(memory)
        # aiogram runs updates as tasks. Taking turns keeps a chat's messages in order.
        self._in_order = asyncio.Lock()

    def install(self, dispatcher: Dispatcher, bot: Bot | None = None) -> None:
        """Without `bot`, what it sends is not recorded."""
        dispatcher.update.outer_middleware(self)
        dispatcher.message.middleware(self._hand_context)
        for observer in (dispatcher.edited_message, dispatcher.chat_member):
            observer.register(_never, _never)  # aiogram subscribes only to what has a handler
        if bot:
            bot.session.middleware(self._record_sent)

    async def __call__(
        self, handler: Handler, event: types.TelegramObject, data: dict[str, Any]
    ) -> Any:
        assert isinstance(event, types.Update)
        async with self._in_order:
            me = await data["bot"].me()
            data["stored"] = await asyncio.to_thread(self._record, event, me)
        return await handler(event, data)

    def _record(self, update: types.Update, me: types.User) -> Message | None:
        if message := update.message or update.edited_message:
            return self.recorder.received(message, me)
        if change := update.chat_member:
            member = change.new_chat_member
            self.chats.set_present(change.chat.id, member.user.id, is_present(member))
        return None

    async def _hand_context(
        self, handler: Handler, event: types.TelegramObject, data: dict[str, Any]
    ) -> Any:
        """Only a handler that names `context` pays for the search."""
        if "context" in data["handler"].params and isinstance(event, types.Message):
            data["context"] = await self._context(data["bot"], event, data["stored"])
        return await handler(event, data)

    async def _context(self, bot: Bot, message: types.Message, stored: Message | None) -> Context:
        options = dict(self._options)
        if message.chat.type == "private":
            options["within"] = await self.chats.readable(bot, message.chat.id)
        if stored is None:
            options["conversation"] = conversation_id(message.chat.id)
        return await asyncio.to_thread(self._memory.context, stored or words(message), **options)

    async def _record_sent(
        self, make_request: NextRequestMiddlewareType[Any], bot: Bot, method: TelegramMethod[Any]
    ) -> Any:
        result: Any = await make_request(bot, method)
        for sent in result if isinstance(result, list) else [result]:
            if isinstance(sent, types.Message):
                async with self._in_order:
                    await asyncio.to_thread(self.recorder.sent, sent)
        return result


async def _never(_: types.TelegramObject) -> bool:
    return False
