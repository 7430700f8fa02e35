import asyncio
import re
from functools import partial
from pathlib import Path

import pytest
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer

from backscroll.cursors.watching import cancel_all
from tests.stand_ins.telegram import TOKEN
from tests.telegram.cast import ANA, BO, HERE, texts
from tests.waiting import until

PAGE = Path(__file__).parents[2] / "docs" / "telegram.md"


@pytest.mark.parametrize("with_aiograms_polling", [False, True])
async def test_the_documented_bot(telegram, group, ask, model, monkeypatch, with_aiograms_polling):
    session = partial(AiohttpSession, api=TelegramAPIServer.from_base(telegram.url))
    monkeypatch.setattr("aiogram.client.bot.AiohttpSession", session)
    monkeypatch.setenv("BOT_TOKEN", TOKEN)
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    example = {"__name__": "example"}
    exec(re.search(r"```python notest\n(.*?)```", PAGE.read_text("utf-8"), re.S)[1], example)
    bot, dispatcher, memory = example["bot"], example["dispatcher"], example["memory"]
    polling = asyncio.create_task(
        dispatcher.start_polling(bot, handle_signals=False)
        if with_aiograms_polling
        else example["poll"](dispatcher, bot)
    )
    with memory:
        try:
            await ask(group, BO, "The spare key is under the blue flowerpot")
            await ask(telegram.private(BO), BO, "Where is the spare key?")
            await until(lambda: texts(memory, "telegram:12", role="assistant"))
            typo = telegram.say(group, ANA, "thnaks")
            await until(lambda: len(memory.history(HERE)) == 4)
            telegram.edit(typo, "thanks")
            await until(lambda: texts(memory)[-1] == "thanks")
        finally:
            if with_aiograms_polling:
                await dispatcher.stop_polling()
            await cancel_all([polling])
            await bot.session.close()
            await example["llm"].close()
    assert "blue flowerpot" in model.prompts[1]
