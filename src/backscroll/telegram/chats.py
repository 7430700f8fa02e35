"""Telegram's chats as conversations, and who is in them."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress

from aiogram import Bot, types
from aiogram.exceptions import TelegramBadRequest, TelegramForbiddenError, TelegramMigrateToChat

from backscroll.errors import ConflictError
from backscroll.importers.telegram_ids import conversation_id, person_id, personal_chat_id
from backscroll.memory import Memory
from backscroll.messages import clean
from backscroll.store import aliases, shelves, telegram

_GROUP = re.compile(r"telegram:(-\d+)")


class Chats:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def real_id(self, chat: int) -> str:
        with self._memory.db.read() as sql:
            return aliases.target(sql, "conversation", conversation_id(chat))

    def get(self, conversation: str) -> telegram.Chat | None:
        if shelf := self._memory.access.shelf(conversation):
            with self._memory.db.read() as sql:
                return telegram.chats(sql, [shelf.key]).get(shelf.key)
        return None

    def titles(self, conversations: Collection[str]) -> dict[str, str]:
        with self._memory.db.read() as sql:
            return {id: id for id in conversations} | telegram.titles(sql, conversations)

    def enter(self, message: types.Message) -> None:
        """Make sure that the message's chat has a conversation."""
        chat = message.chat
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            old, new = message.migrate_from_chat_id, message.migrate_to_chat_id
            self.migrate(old or chat.id, to=new or chat.id)
        if self.get(conversation_id(chat.id)) and not message.new_chat_title:
            return
        if chat.type == "private":
            self._memory.create_conversation(conversation_id(chat.id), owner=person_id(chat.id))
        self._save(chat.id, title=chat.full_name)

    def migrate(self, group: int, *, to: int) -> None:
        """The new id becomes an alias, so cursors, read markers and settings all stay put."""
        if self.real_id(to) != self.real_id(group):
            self._save(group)
            self._memory.link_conversation(conversation_id(to), to=conversation_id(group))
        self._save(to)

    def adopt_export(self, user: int, bot: int) -> None:
        """An export names a chat with the bot after both sides, and may come before or after."""
        exported = personal_chat_id(user, bot)
        with self._memory.db.read() as sql:
            is_linked = aliases.target(sql, "conversation", exported) != exported
        if not is_linked:
            with suppress(ConflictError):  # it was imported as someone else's
                self._memory.link_conversation(exported, to=conversation_id(user))

    def set_recall(self, chat: int, recall: bool) -> None:
        if shelf := self._memory.access.shelf(conversation_id(chat)):
            with self._memory.db.write() as sql:
                telegram.set_recall(sql, shelf.key, recall)

    def set_present(self, chat: int, user: int, present: bool) -> None:
        conversation, person = conversation_id(chat), person_id(user)
        access = self._memory.access
        if access.shelf(conversation) and bool(access.shelf(conversation, person)) != present:
            change = self._memory.join if present else self._memory.leave
            change(conversation, user=person)

    async def readable(self, bot: Bot, user: int, *, also: Collection[int] = ()) -> list[str]:
        """The conversations that a person is in now, after asking Telegram about each group.

        Leaving is not always announced. `also` names groups in which they may be silent readers.
        """
        candidates = await asyncio.to_thread(self._conversations_of, user)
        doubtful = await self.doubtful(bot, user, [*candidates, *map(conversation_id, also)])
        current = await asyncio.to_thread(self._conversations_of, user)
        return [id for id in current if id not in doubtful]

    async def doubtful(self, bot: Bot, user: int, conversations: Collection[str]) -> set[str]:
        """The groups among these in which Telegram does not confirm that the person is."""
        groups = await asyncio.to_thread(self._groups, conversations)
        answers = await asyncio.gather(*(self._confirm(bot, id, user) for id in groups.values()))
        return {id for id, confirmed in zip(groups, answers, strict=True) if not confirmed}

    def _conversations_of(self, user: int) -> list[str]:
        return [shelf.id for shelf in self._memory.access.scope(user=person_id(user)).shelves]

    def _groups(self, conversations: Collection[str]) -> dict[str, int]:
        found = self._memory.access.scope(conversations=list(conversations)).shelves
        with self._memory.db.read() as sql:
            known = telegram.chats(sql, [shelf.key for shelf in found])
        imported = {s.id: int(match[1]) for s in found if (match := _GROUP.fullmatch(s.id))}
        live = {s.id: known[s.key].id for s in found if s.key in known and known[s.key].id < 0}
        return imported | live

    async def _confirm(self, bot: Bot, group: int, user: int) -> bool:
        try:
            present = is_present(await bot.get_chat_member(group, user))
        except TelegramMigrateToChat as moved:
            await asyncio.to_thread(self.migrate, group, to=moved.migrate_to_chat_id)
            return await self._confirm(bot, moved.migrate_to_chat_id, user)
        except (TelegramBadRequest, TelegramForbiddenError):  # the bot is not in that group
            if not await asyncio.to_thread(self.get, conversation_id(group)):
                return False  # and never was: an import's roster is not the bot's to change
            present = False
        await asyncio.to_thread(self.set_present, group, user, present)
        return present

    def _save(self, chat: int, *, title: str | None = None) -> None:
        id = self.real_id(chat)
        with self._memory.db.write() as sql:
            shelf = shelves.lock_or_create(sql, "conversation", [id])[id]
            telegram.save_chat(sql, shelf.key, chat)
            if title:
                shelves.set_title(sql, shelf.key, clean(title))


def is_present(member: types.ChatMemberUnion) -> bool:
    if isinstance(member, types.ChatMemberRestricted):
        return member.is_member
    return member.status not in ("left", "kicked")


async def is_admin(bot: Bot, chat: int, user: int) -> bool:
    """A private chat's id is its user's, and so is a group's for an anonymous admin."""
    if user == chat:
        return True
    return (await bot.get_chat_member(chat, user)).status in ("creator", "administrator")
