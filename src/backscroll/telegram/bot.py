"""The bot: its parts, wired together."""

import asyncio
import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from typing import Any

from aiogram import BaseMiddleware, Bot, Dispatcher, F, types
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramAPIError,
    TelegramNetworkError,
    TelegramNotFound,
    TelegramUnauthorizedError,
)
from aiogram.filters import Command
from aiogram.utils.token import TokenValidationError

from backscroll.assistant import Assistant, Persona, load_personas
from backscroll.errors import BackscrollError, InputError
from backscroll.importers.telegram_ids import conversation_id
from backscroll.memory import Memory
from backscroll.rooms import Rooms
from backscroll.runtime import background
from backscroll.settings import Settings
from backscroll.telegram.admin import Admin
from backscroll.telegram.chats import Chats
from backscroll.telegram.commands import MENU, Commands
from backscroll.telegram.fields import is_command
from backscroll.telegram.gate import Gate
from backscroll.telegram.middleware import Handler, MemoryMiddleware
from backscroll.telegram.outlet import TelegramOutlet
from backscroll.telegram.personal import ERASE, KEEP, Personal
from backscroll.telegram.sending import Sender
from backscroll.telegram.updates import poll, serve_webhook

BAD_TOKEN = "Set BACKSCROLL_TELEGRAM_TOKEN to the token that @BotFather gave you."


async def run_bot(
    memory: Memory,
    personas: Sequence[Persona] = (),
    *,
    on_ready: Callable[[types.User], object] = lambda me: None,
) -> None:
    """Serve until cancelled. A mention of the bot's username goes to the first persona."""
    personas = personas or load_personas(memory.settings.personas)
    async with _client(memory.settings) as bot:
        try:
            await _serve(memory, personas, bot, on_ready)
        except (TelegramAPIError, ClientDecodeError) as error:
            raise _explained(error, bot) from None  # the cause can hold the token


class Seating(BaseMiddleware):
    """Opens a chat's room before its message is stored, so that no crash can come between."""

    def __init__(self, chats: Chats, rooms: Rooms) -> None:
        self._chats, self._rooms = chats, rooms

    async def __call__(
        self, handler: Handler, event: types.TelegramObject, data: dict[str, Any]
    ) -> Any:
        if isinstance(event, types.Update) and event.message:
            await asyncio.to_thread(self._chats.enter, event.message)
            await self._rooms.open(conversation_id(event.message.chat.id))
        return await handler(event, data)


async def _serve(
    memory: Memory, personas: Sequence[Persona], bot: Bot, on_ready: Callable[[types.User], object]
) -> None:
    me = await bot.me()
    assistant = Assistant(memory, personas[0])
    remembering = MemoryMiddleware(memory, name=personas[0].name)
    chats, recorder = remembering.chats, remembering.recorder
    sender = Sender(bot, chats, memory.settings.telegram_send_interval)
    gate = Gate(memory, chats, sender)
    rooms = Rooms(memory, personas, outlet=TelegramOutlet(memory, recorder, sender, gate))
    personal = Personal(assistant, recorder, sender, gate)
    commands = Commands(memory, sender, gate, has_model=assistant.model.configured)

    dispatcher = _dispatcher(commands, personal, Admin(memory, sender, gate))
    dispatcher.update.outer_middleware(gate)
    dispatcher.update.outer_middleware(Seating(chats, rooms))
    remembering.install(dispatcher)  # the outlet records replies; notices quote, and are not kept

    menu = [types.BotCommand(command=name, description=text) for name, text in MENU.items()]
    sender.later(bot.set_my_commands(menu))
    async with AsyncExitStack() as running:
        running.push_async_callback(sender.close)
        await running.enter_async_context(rooms)
        await running.enter_async_context(
            background(memory, channels={"telegram": personal.deliver})
        )
        on_ready(me)
        await _receive(dispatcher, bot, memory.settings)


def _dispatcher(commands: Commands, personal: Personal, admin: Admin) -> Dispatcher:
    dispatcher = Dispatcher(disable_fsm=True)
    handlers: dict[str, Callable[..., Any]] = {
        "start": commands.help,
        "help": commands.help,
        "privacy": commands.privacy,
        "search": commands.search,
        "forget": personal.forget,
        "export": personal.export,
        "catchup": personal.catchup,
        "notify": personal.notify,
        "rag": admin.rag,
    }
    # `Command` alone also takes captions and code, which the gate treats as ordinary messages.
    # Nor is forwarding someone's command giving it.
    dispatcher.message.filter(F.func(is_command), ~F.forward_origin)
    for name, handler in handlers.items():
        dispatcher.message.register(handler, Command(name, ignore_case=True))
    dispatcher.callback_query.register(personal.confirm, F.data.in_({ERASE, KEEP}))
    return dispatcher


async def _receive(dispatcher: Dispatcher, bot: Bot, settings: Settings) -> None:
    if url := settings.telegram_webhook_url:
        host, port = settings.telegram_host, settings.telegram_port
        secret = _webhook_secret(settings, bot)
        await serve_webhook(dispatcher, bot, url=url, secret=secret, host=host, port=port)
    else:
        await poll(dispatcher, bot)


def _webhook_secret(settings: Settings, bot: Bot) -> str:
    if settings.telegram_webhook_secret is None:
        return hashlib.sha256(f"webhook:{bot.token}".encode()).hexdigest()
    secret = settings.telegram_webhook_secret.get_secret_value()
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret):
        raise InputError("The webhook secret must be 1 to 256 of A-Z, a-z, 0-9, _ and -.")
    return secret


def _client(settings: Settings) -> Bot:
    if settings.telegram_token is None:
        raise InputError(f"There is no bot token. {BAD_TOKEN}")
    session = AiohttpSession(api=TelegramAPIServer.from_base(settings.telegram_api_url))
    try:
        return Bot(settings.telegram_token.get_secret_value().strip(), session)
    except TokenValidationError:
        raise InputError(f"That is not a bot token. {BAD_TOKEN}") from None


def _explained(error: TelegramAPIError | ClientDecodeError, bot: Bot) -> BackscrollError:
    if isinstance(error, TelegramUnauthorizedError | TelegramNotFound):
        return InputError(f"Telegram does not accept the token. {BAD_TOKEN}")
    if isinstance(error, TelegramNetworkError | ClientDecodeError):
        return BackscrollError(
            "Cannot reach Telegram: check the network and BACKSCROLL_TELEGRAM_API_URL."
        )
    return BackscrollError(f"Telegram says: {error.message.replace(bot.token, '<token>')}.")
