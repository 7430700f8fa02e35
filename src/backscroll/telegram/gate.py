"""Whom the bot serves."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from aiogram import BaseMiddleware, types
from aiogram.exceptions import AiogramError

from backscroll.importers.telegram_ids import person_id
from backscroll.memory import Memory
from backscroll.store import telegram
from backscroll.telegram.chats import Chats, is_admin, is_present
from backscroll.telegram.fields import author, is_command
from backscroll.telegram.limits import Limit
from backscroll.telegram.middleware import Handler
from backscroll.telegram.sending import SORRY, Place, Sender

logger = logging.getLogger(__name__)

PERSONAL = {"start", "help", "privacy", "export", "forget", "catchup", "notify"}
HOUR = 3600
PRIVACY_MODE = (
    "Privacy mode hides most of this group's messages from me, so I cannot remember them. "
    "Make me an admin, or turn it off with /setprivacy at @BotFather and add me again."
)


class Gate(BaseMiddleware):
    """Drops the updates of chats that are not allowed, before anything is stored."""

    def __init__(self, memory: Memory, chats: Chats, sender: Sender) -> None:
        self._memory, self._chats, self._sender = memory, chats, sender
        self._allowed, self._open = memory.settings.telegram_allow, memory.settings.telegram_open
        self.groups = [id for id in self._allowed if id < 0]
        self._allowance = Limit(memory.settings.telegram_rate_limit, 60)
        self._refusals, self._warnings = Limit(1, HOUR), Limit(1, 60)
        self._greeted: set[int] = set()

    async def __call__(
        self, handler: Handler, event: types.TelegramObject, data: dict[str, Any]
    ) -> Any:
        assert isinstance(event, types.Update)
        chat: types.Chat | None = data.get("event_chat")
        if chat is None or chat.type == "channel":
            return None
        if event.my_chat_member and not is_present(event.my_chat_member.new_chat_member):
            self._greeted.discard(chat.id)
            return None
        if not await asyncio.to_thread(self._serves, chat.id, event):
            return self._refuse(chat)
        if chat.id < 0 and chat.id not in self._greeted:
            self._greeted.add(chat.id)
            self._sender.later(self._warn_if_blind(chat.id))
        if event.message and is_command(event.message):
            return await self._command(event.message, partial(handler, event, data))
        return await handler(event, data)

    def admits(self, user: int, place: Place) -> bool:
        """Count one request against a stranger's allowance."""
        if not self._open or user in self._allowed or self._allowance.allows(user):
            return True
        if self._warnings.allows(user):
            self._sender.tell(place, "That is too many requests. Please try again in a minute.")
        return False

    async def is_blind(self, group: int) -> bool:
        bot = self._sender.bot
        sees_all = group > 0 or (await bot.me()).can_read_all_group_messages
        return not (sees_all or await is_admin(bot, group, bot.id))

    async def _command(self, message: types.Message, run: Callable[[], Awaitable[Any]]) -> None:
        if self.admits(author(message).id, Place.of(message)):
            try:
                await run()
            except AiogramError:
                self._sender.tell(Place.of(message), SORRY)
                raise

    def _serves(self, chat: int, update: types.Update) -> bool:
        message = update.message
        other = message and (message.migrate_from_chat_id or message.migrate_to_chat_id)
        ids = {chat, other or chat}
        if self._open or ids.intersection(self._allowed):
            return True
        if chat < 0:  # a group and the supergroup that it became share their permission
            allowed = {self._chats.real_id(group) for group in self.groups}
            return not allowed.isdisjoint(map(self._chats.real_id, ids))
        return self._is_about_own_data(chat, update)

    def _is_about_own_data(self, user: int, update: types.Update) -> bool:
        """Whoever is remembered from a group may export, erase and catch up in private."""
        if message := update.message:
            if not is_command(message) or _name(message) not in PERSONAL:
                return False
        elif not (update.callback_query or update.my_chat_member):
            return False
        person = self._memory.access.person(person_id(user))
        with self._memory.db.read() as sql:
            return telegram.is_known(sql, person)

    def _refuse(self, chat: types.Chat) -> None:
        if self._refusals.allows(chat.id):
            fix = f"add {chat.id} to BACKSCROLL_TELEGRAM_ALLOW, or start it with --allow={chat.id}"
            logger.warning("telegram_chat_not_allowed", extra={"chat": chat.id, "fix": fix})
            text = f"This bot is not open to this chat. To allow it, its operator can {fix}."
            self._sender.tell(Place(chat.id), text)

    async def _warn_if_blind(self, group: int) -> None:
        if await self.is_blind(group):
            logger.warning("telegram_privacy_mode", extra={"chat": group, "fix": PRIVACY_MODE})
            await self._sender.say(Place(group), PRIVACY_MODE)


def _name(message: types.Message) -> str:
    return (message.text or "/").split()[0][1:].partition("@")[0].lower()
