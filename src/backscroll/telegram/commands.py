"""The commands that are answered where they were asked."""

import asyncio

from aiogram import types
from aiogram.filters import CommandObject

from backscroll.importers.telegram_ids import conversation_id, person_id
from backscroll.memory import Memory
from backscroll.messages import Hit, clean, utc_now
from backscroll.telegram.chats import Chats
from backscroll.telegram.gate import PRIVACY_MODE, Gate
from backscroll.telegram.sending import Place, Sender
from backscroll.text.quoting import day

MENU = {
    "search": "Find earlier messages",
    "catchup": "What you missed, in private",
    "notify": "Choose when I alert you",
    "forget": "Erase the message you reply to, or all of yours",
    "export": "Get a copy of your data",
    "privacy": "What I keep, and who sees it",
    "rag": "Memory status and settings, for admins",
    "help": "What I can do",
}
HELP = """\
I remember this chat, and the documents sent in it. In a group, mention me or reply to me to ask.

"""
PRIVACY = """\
I store the text and captions of messages in the chats I am in, who sent them and when, and the \
documents sent there, {retention}.

In a group I use only that group's messages. In private I also use the groups that you are in now. \
What you tell me in private never reaches a group.

The bot's operator can read the database. {model}

Telegram does not tell me when you delete a message: reply to it with /forget first. \
/forget alone erases all that you wrote, and /export sends you a copy."""
RESULTS = 5


class Commands:
    def __init__(self, memory: Memory, sender: Sender, gate: Gate, *, has_model: bool) -> None:
        self._memory, self._sender, self._gate = memory, sender, gate
        self._chats, self._has_model = Chats(memory), has_model

    async def help(self, message: types.Message) -> None:
        lines = [f"/{name}: {purpose}" for name, purpose in MENU.items()]
        self._sender.tell(Place.of(message), HELP + "\n".join(lines))

    async def privacy(self, message: types.Message) -> None:
        days = self._memory.settings.retention_days
        text = PRIVACY.format(
            retention=f"for {days:g} days" if days else "until they are erased",
            model="To write a reply, I send messages to the language model that the operator chose."
            if self._has_model
            else "No language model writes my replies.",
        )
        warning = f"\n\n{PRIVACY_MODE}" if await self._gate.is_blind(message.chat.id) else ""
        self._sender.tell(Place.of(message), text + warning)

    async def search(self, message: types.Message, command: CommandObject) -> None:
        if command.args:
            self._sender.answer(Place.of(message), self._found(message.chat.id, command.args))
        else:
            self._sender.tell(Place.of(message), "Say what to find, like /search invoice number")

    async def _found(self, chat: int, query: str) -> str:
        user, conversations = None, [conversation_id(chat)]
        if chat > 0:
            user = person_id(chat)
            bot, groups = self._sender.bot, self._gate.groups
            conversations = await self._chats.readable(bot, chat, also=groups)
        return await asyncio.to_thread(self._results, query, conversations, user)

    def _results(self, query: str, conversations: list[str], user: str | None) -> str:
        scope = self._memory.access.scope(conversations=conversations, user=user)
        hits = self._memory.recall.search(
            [clean(query)], scope, limit=RESULTS, now=utc_now(), relevant_only=True
        )
        titles = self._chats.titles(conversations)
        return "\n\n".join(_entry(hit, titles) for hit in hits) or "I found nothing."


def _entry(hit: Hit, titles: dict[str, str]) -> str:
    message, excerpt = hit.message, " ".join(hit.excerpt.split())
    where = f", in {titles[message.conversation]}" if len(titles) > 1 else ""
    return f"{message.speaker}, {day(message.sent_at)}{where}:\n{excerpt}"
