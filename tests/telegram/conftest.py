import asyncio
from contextlib import asynccontextmanager

import pytest

from backscroll import Memory
from backscroll.cursors.watching import cancel_all
from backscroll.telegram import run_bot
from tests.stand_ins.telegram import TOKEN, Telegram
from tests.telegram.cast import ANA, BO, CY, GROUP
from tests.waiting import until

SECOND = 0.01


@pytest.fixture
async def telegram():
    async with Telegram(second=SECOND) as telegram:
        yield telegram


@pytest.fixture
def group(telegram):
    return telegram.group(GROUP, ANA, BO, CY)


@pytest.fixture
def settings(telegram, model, tmp_path):
    return {
        "db": str(tmp_path / "chat.db"),
        "openai_base_url": model.url,
        "telegram_api_url": telegram.url,
        "telegram_token": TOKEN,
        "telegram_allow": f"{ANA['id']},{BO['id']},{GROUP}",
        "telegram_send_interval": SECOND,
        "room_quiet": 0.1,
        "worker": False,
    }


@pytest.fixture
def running(settings):
    """Runs the bot in this process, and gives its memory."""

    @asynccontextmanager
    async def run(**changes):
        with Memory(**settings | changes) as memory:
            ready = []
            bot = asyncio.create_task(run_bot(memory, on_ready=ready.append))
            try:
                await until(lambda: ready or (bot.done() and bot.result()))
                yield memory
            finally:
                await cancel_all([bot])

    return run


@pytest.fixture
async def bot(running):
    async with running() as memory:
        yield memory


@pytest.fixture
def ask(telegram):
    """Says something, and returns the bot's next message to that chat, or to `answered_in`."""

    async def ask(chat, user, text, *, answered_in=None, **fields):
        there = answered_in or chat
        before = len(telegram.said_in(there))
        telegram.say(chat, user, text, **fields)
        return (await until(lambda: telegram.said_in(there)[before:]))[0]

    return ask
