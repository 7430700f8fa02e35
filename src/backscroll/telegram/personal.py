"""A person's own data and alerts. Wherever they ask, they are answered in private."""

import asyncio
from collections.abc import Awaitable, Callable
from io import BytesIO
from typing import Any

from aiogram import types
from aiogram.exceptions import TelegramBadRequest, TelegramForbiddenError
from aiogram.filters import CommandObject
from aiogram.methods import SendDocument

from backscroll.assistant import Assistant
from backscroll.assistant.catchup import QUESTION
from backscroll.attention import Notification, parse_changes
from backscroll.errors import AccessError, InputError
from backscroll.importers.telegram_ids import conversation_id, person_id
from backscroll.notify import Undeliverable
from backscroll.store import aliases
from backscroll.telegram.chats import Chats, is_admin
from backscroll.telegram.fields import author, replied_to
from backscroll.telegram.gate import Gate
from backscroll.telegram.outlet import source_list
from backscroll.telegram.recording import Recorder
from backscroll.telegram.rendering import from_markdown
from backscroll.telegram.sending import Place, Sender

ERASE, KEEP = "forget:all", "forget:nothing"
MAX_UPLOAD = 50_000_000
NOTIFY_USAGE = (
    "Change these with /notify on, /notify off, /notify quiet 22:00-08:00, "
    "/notify timezone Europe/Lisbon or /notify keywords urgent, outage. "
    "In a group, /notify mute silences that group and /notify unmute undoes it."
)

_CONFIRMATION = types.InlineKeyboardMarkup(
    inline_keyboard=[
        [
            types.InlineKeyboardButton(text="Erase everything", callback_data=ERASE),
            types.InlineKeyboardButton(text="Cancel", callback_data=KEEP),
        ]
    ]
)


class Personal:
    def __init__(
        self, assistant: Assistant, recorder: Recorder, sender: Sender, gate: Gate
    ) -> None:
        self._assistant, self._memory = assistant, assistant.memory
        self._recorder, self._sender, self._gate = recorder, sender, gate
        self._chats = Chats(self._memory)

    async def forget(self, message: types.Message) -> None:
        if original := replied_to(message):
            self._sender.tell(Place.of(message), await self._forget_one(original, message))
        else:
            question = "Erase all your messages from my memory, in every chat? There is no undo."
            self._privately(message, self._saying(question, reply_markup=_CONFIRMATION))

    async def confirm(self, query: types.CallbackQuery) -> None:
        outcome = "Nothing was erased."
        if query.data == ERASE:
            user = person_id(query.from_user.id)
            erasure = await asyncio.to_thread(self._memory.forget_user, user)
            outcome = f"I have forgotten you. Messages erased: {erasure.messages:,}."
        self._sender.later(self._close_question(query, outcome))

    async def export(self, message: types.Message) -> None:
        self._privately(message, self._export)

    async def catchup(self, message: types.Message) -> None:
        self._privately(message, self._catch_up)

    async def notify(self, message: types.Message, command: CommandObject) -> None:
        try:
            text = await asyncio.to_thread(self._change_alerts, message, command.args or "")
        except InputError as error:
            text = str(error)
        self._privately(message, self._saying(f"{text}\n\n{NOTIFY_USAGE}"))

    async def deliver(self, notification: Notification) -> None:
        """The outbox's Telegram channel."""
        for user in await asyncio.to_thread(self._accounts, notification.user):
            about = {message.conversation for message in notification.messages}
            if await self._chats.doubtful(self._sender.bot, user, about):
                # By the retry, the outbox will have dropped what they may no longer read.
                raise AccessError("They are no longer in that group.")
            where = ", ".join((await asyncio.to_thread(self._chats.titles, about)).values())
            text = f"In {where}\n{notification.text}\n{notification.reason}"
            try:
                await self._sender.say(Place(user), text)
            except (TelegramForbiddenError, TelegramBadRequest):
                raise Undeliverable("They have not started the bot, or have blocked it.") from None

    async def _forget_one(self, original: types.Message, request: types.Message) -> str:
        chat, asker = request.chat.id, author(request).id
        if author(original).id != asker and not await is_admin(self._sender.bot, chat, asker):
            return "Only its author or an admin can make me forget that."
        stored = await asyncio.to_thread(self._recorder.find, original)
        if stored is None:
            return "That message is not in my memory."
        forget = self._memory.forget_message
        await asyncio.to_thread(forget, stored.id, conversation=stored.conversation)
        return "I have forgotten that message."

    async def _close_question(self, query: types.CallbackQuery, outcome: str) -> None:
        if isinstance(query.message, types.Message):
            await query.message.edit_text(outcome)
        await query.answer()

    async def _export(self, user: int) -> None:
        await self._chats.readable(self._sender.bot, user)
        await asyncio.to_thread(self._memory.export, data := BytesIO(), user=person_id(user))
        if data.tell() > MAX_UPLOAD:
            text = "Your data is too large for Telegram: the operator can run `backscroll export`."
            await self._sender.say(Place(user), text)
        else:
            file = types.BufferedInputFile(data.getvalue(), "backscroll.jsonl")
            await self._sender.send(SendDocument(chat_id=user, document=file))

    async def _catch_up(self, user: int) -> None:
        person, attention = person_id(user), self._memory.attention
        readable = await self._chats.readable(self._sender.bot, user, also=self._gate.groups)
        missed = await asyncio.to_thread(attention.catch_up, person, conversations=readable)
        reply = await self._assistant.reply(QUESTION, user=person, within=readable)
        sources = await asyncio.to_thread(source_list, self._chats, reply.quotes)
        await self._sender.say(Place(user), from_markdown(reply.words).followed_by(sources))
        # Telegram never tells a bot what someone has read.
        await asyncio.to_thread(attention.mark_read_many, missed.markers)

    def _change_alerts(self, message: types.Message, request: str) -> str:
        if message.sender_chat:
            return ""
        attention, person = self._memory.attention, person_id(author(message).id)
        request = request.strip()
        if request in ("mute", "unmute"):
            attention.mute(conversation_id(message.chat.id), user=person, muted=request == "mute")
        elif request:
            attention.set_preferences(person, **parse_changes(request))
        return attention.preferences(person).describe()

    def _accounts(self, person: str) -> list[int]:
        """A person's Telegram ids, through any links."""
        with self._memory.db.read() as sql:
            ids = [person, *aliases.pointing_at(sql, "person", person)]
        parts = (id.partition(":") for id in ids)
        return [int(id) for service, _, id in parts if service == "telegram" and id.isdecimal()]

    def _saying(self, text: str, **options: Any) -> Callable[[int], Awaitable[None]]:
        return lambda user: self._sender.say(Place(user), text, **options)

    def _privately(self, request: types.Message, answer: Callable[[int], Awaitable[None]]) -> None:
        place = Place.of(request)
        if request.sender_chat:
            self._sender.tell(place, "That is personal: ask as yourself, or in a private chat.")
        else:
            self._sender.later(self._answer(place, answer(author(request).id)), asked_at=place)

    async def _answer(self, asked_at: Place, answer: Awaitable[None]) -> None:
        try:
            await answer
        except (TelegramForbiddenError, TelegramBadRequest):
            text = "I answer that in private. Open a chat with me, press Start, and ask there."
            await self._sender.say(asked_at, text)
