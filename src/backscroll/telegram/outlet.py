"""Rooms whose people are on Telegram."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from aiogram import types
from aiogram.exceptions import AiogramError, TelegramBadRequest, TelegramForbiddenError

from backscroll.assistant import Options, Quote, with_sources
from backscroll.cursors.watching import cancel_all
from backscroll.errors import InputError, NotFoundError
from backscroll.importers.telegram_ids import NUMBER
from backscroll.memory import Memory
from backscroll.messages import Message
from backscroll.rooms import Outlet
from backscroll.telegram.chats import Chats
from backscroll.telegram.files import download
from backscroll.telegram.gate import Gate
from backscroll.telegram.recording import AUTHOR, CHAT, FILE, FROM_BOT, TOPIC, Recorder
from backscroll.telegram.rendering import Formatted, from_markdown, split
from backscroll.telegram.sending import Place, Sender

logger = logging.getLogger(__name__)

TYPING_LASTS = 4.5  # Telegram shows it for five seconds


class TelegramOutlet(Outlet):
    """A reply is stored once it is sent, so a crash can repeat one but cannot lose one."""

    def __init__(self, memory: Memory, recorder: Recorder, sender: Sender, gate: Gate) -> None:
        super().__init__(memory)
        self.name = f"telegram:{sender.bot.id}"
        self._recorder, self._sender, self._gate = recorder, sender, gate
        self._chats = Chats(memory)

    async def prepare(self, burst: Sequence[Message]) -> None:
        for message in burst:
            if FILE in message.metadata and await self.admits(message):
                await self._read_file(message)

    async def admits(self, message: Message) -> bool:
        """Not what another interface wrote here, nor another bot, which could answer forever."""
        author = message.metadata.get(AUTHOR)
        if author is None or FROM_BOT in message.metadata:
            return False
        return self._gate.admits(author, _place(message))

    async def options(self, message: Message) -> Options:
        chat = await asyncio.to_thread(self._chats.get, message.conversation)
        options = Options(recall=bool(chat and chat.recall))
        if (id := message.metadata[CHAT]) > 0:
            options["within"] = await self._chats.readable(
                self._sender.bot, id, also=self._gate.groups
            )
        return options

    @asynccontextmanager
    async def typing(self, message: Message) -> AsyncIterator[None]:
        await self._show_typing(_place(message))
        task = asyncio.create_task(self._keep_typing(_place(message)))
        try:
            yield
        finally:
            await cancel_all([task])

    async def publish(self, reply: Message, quotes: Sequence[Quote], *, to: Message) -> None:
        words = from_markdown(reply.text)
        whole = words.followed_by(await asyncio.to_thread(source_list, self._chats, quotes))
        try:
            sent = await self._send(_place(to), whole)
        except (TelegramBadRequest, TelegramForbiddenError) as error:  # blocked, or removed
            logger.warning("telegram_reply_refused", extra={"reason": error.message})
        else:
            await asyncio.to_thread(self._record, reply, words.text, sent, to)

    async def _send(self, place: Place, whole: Formatted) -> list[tuple[str, types.Message]]:
        sent = []
        for part in split(whole):
            sent.append((part.text, await self._sender.send_part(place, part)))
            place = replace(place, reply_to=None)
        return sent

    def _record(
        self, reply: Message, words: str, sent: list[tuple[str, types.Message]], to: Message
    ) -> None:
        """Without the source list, whose quotes must not outlive what they quote."""
        if not self.memory.get_many([to.id], conversation=to.conversation):
            return  # the question was erased while the reply waited to be sent
        left = len(words)
        for text, message in sent:
            self._recorder.sent(message, replace(reply, text=text[:left].strip()))
            left = max(left - len(text), 0)

    async def _read_file(self, message: Message) -> None:
        file, place = message.metadata[FILE], _place(message)
        try:
            data = await download(self._sender.bot, file["id"], file["name"])
            await asyncio.to_thread(
                self.memory.documents.attach, data, name=file["name"], message=message
            )
        except NotFoundError:  # erased meanwhile
            pass
        except InputError as error:
            if place.chat > 0 or self._recorder.name in message.mentions:
                self._sender.tell(place, f"I could not read that file. {error}")

    async def _keep_typing(self, place: Place) -> None:
        while True:
            await asyncio.sleep(TYPING_LASTS)
            await self._show_typing(place)

    async def _show_typing(self, place: Place) -> None:
        with suppress(AiogramError):
            await self._sender.bot.send_chat_action(
                place.chat, "typing", message_thread_id=place.topic, request_timeout=2
            )


def source_list(chats: Chats, quotes: Sequence[Quote]) -> str:
    """Plain text, with chats called by their titles."""
    titles = chats.titles([quote.place for quote in quotes])
    return with_sources("", [replace(quote, place=titles[quote.place]) for quote in quotes])


def _place(message: Message) -> Place:
    chat = message.metadata[CHAT]
    return Place(chat, message.metadata.get(TOPIC), message.metadata[NUMBER] if chat < 0 else None)
