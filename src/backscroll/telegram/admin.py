"""`/rag`: what a chat's admins can see and set. Each action covers that chat alone."""

import asyncio
from collections.abc import Callable

from aiogram import types
from aiogram.filters import CommandObject

from backscroll.importers.telegram_ids import conversation_id
from backscroll.indexing import IndexReport
from backscroll.memory import Memory
from backscroll.store import census, models, telegram
from backscroll.telegram.chats import Chats, is_admin
from backscroll.telegram.fields import author
from backscroll.telegram.gate import PRIVACY_MODE, Gate
from backscroll.telegram.sending import Place, Sender

USAGE = """\
/rag status: whether recall is on and up to date
/rag stats: what I remember of this chat
/rag process: embed the waiting messages now
/rag rebuild: index this chat anew
/rag toggle: turn recall on or off here"""


class Admin:
    def __init__(self, memory: Memory, sender: Sender, gate: Gate) -> None:
        self._memory, self._sender, self._gate = memory, sender, gate
        self._chats = Chats(memory)
        self._indexing = asyncio.Lock()  # or a few admins could take every thread

    async def rag(self, message: types.Message, command: CommandObject) -> None:
        chat, place = message.chat.id, Place.of(message)
        action = (command.args or "").strip().lower()
        if not await is_admin(self._sender.bot, chat, author(message).id):
            self._sender.tell(place, "Only this group's admins can use /rag.")
        elif action in ("process", "rebuild"):
            work = self._memory.index if action == "process" else self._memory.rebuild
            self._sender.answer(place, self._index(work, conversation_id(chat)))
        elif report := {"status": self._status, "stats": self._stats}.get(action):
            text = await asyncio.to_thread(report, chat)
            warning = f"\n{PRIVACY_MODE}" if await self._gate.is_blind(chat) else ""
            self._sender.tell(place, text + warning)
        elif action == "toggle":
            self._sender.tell(place, await asyncio.to_thread(self._toggle, chat))
        else:
            self._sender.tell(place, USAGE)

    async def _index(self, work: Callable[[str], IndexReport], conversation: str) -> str:
        async with self._indexing:
            done = await asyncio.to_thread(work, conversation)
        return f"Embedded {done.embedded:,} and reused {done.reused:,} in {done.seconds:.1f} s."

    def _toggle(self, chat: int) -> str:
        self._chats.set_recall(chat, not self._recalls(chat))
        return self._recall_line(chat)

    def _status(self, chat: int) -> str:
        (shelf,) = self._memory.access.scope(conversation=conversation_id(chat)).shelves
        with self._memory.db.snapshot() as sql:
            model = models.find(sql, self._memory.encoder.model)
            done, total = telegram.coverage(sql, shelf.key, model)
        return f"{self._recall_line(chat)}\nEmbedded: {done:,}. Waiting: {total - done:,}."

    def _stats(self, chat: int) -> str:
        id = conversation_id(chat)
        with self._memory.db.read() as sql:
            [(*_, count, _)] = census.conversations(
                sql, self._memory.access.scope(conversation=id).shelves
            )
        members, files = self._memory.members(id), self._memory.access.attachments(id).shelves
        return f"Messages: {count:,}. Known members: {len(members):,}. Files: {len(files):,}."

    def _recalls(self, chat: int) -> bool:
        known = self._chats.get(conversation_id(chat))
        return bool(known and known.recall)

    def _recall_line(self, chat: int) -> str:
        if not self._memory.settings.recall_enabled:
            return "Recall is off: the operator has turned it off everywhere."
        if self._recalls(chat):
            return "Recall is on in this chat."
        return "Recall is off in this chat. I still store its messages."
