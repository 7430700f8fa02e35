"""Who is served, and how the bot bears Telegram's limits and its own crashes."""

import asyncio
import logging
import os
import socket
import sys

import aiohttp
import pytest

from backscroll import BackscrollError, Memory
from backscroll.errors import StoreError
from backscroll.telegram import run_bot
from backscroll.telegram.updates import SECRET_HEADER
from tests.stand_ins.openai import Answer
from tests.stand_ins.telegram import TOKEN, GatewayPage, Refusal, person
from tests.telegram.cast import ANA, BO, CY, chatter, texts
from tests.waiting import until

STRANGER = person(99, "Zed")


async def test_a_sigkill_in_mid_burst_loses_nothing(db, settings, running, telegram, group, model):
    settings |= {"db": db, "lease_seconds": 1}
    environment = {f"BACKSCROLL_{name.upper()}": str(value) for name, value in settings.items()}
    environment |= {"OPENAI_BASE_URL": model.url, "BACKSCROLL_ROOM_LONGEST_WAIT": "0.1"}
    model.script(Answer("lost with the process", delay=600))
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "backscroll", "telegram", env=os.environ | environment
    )
    try:
        telegram.say(group, BO, "@scroll_bot are you there?")
        await until(lambda: model.requests, 200)
        chatter(telegram, group, 60)
        with Memory(db, worker=False) as memory:
            await until(lambda: len(texts(memory)) > 5)
    finally:
        process.kill()
        await process.wait()
    async with running() as memory:
        await until(lambda: telegram.sent and not telegram.updates)
        assert len(texts(memory)) == len(set(texts(memory))) == 61
    assert [(m["text"], m["reply_to_number"]) for m in telegram.sent] == [("Noted.", 1)]


async def test_an_update_is_not_acknowledged_until_it_is_stored(bot, telegram, group, monkeypatch):
    def fail_once(messages):
        monkeypatch.undo()
        raise StoreError("The disk is full.")

    monkeypatch.setattr(bot, "add_many", fail_once)
    chatter(telegram, group, 2)
    await until(lambda: not telegram.updates)
    assert len(texts(bot)) == 2


async def test_a_429_and_a_5000_character_code_block(bot, telegram, group, model):
    code = "\n".join(f"value_{n:04} = compute({n:04})  # <a & b>" for n in range(140))
    assert len(code) > 5000
    model.default = [f"Here:\n\n```python\n{code}\n```"]
    telegram.faults["sendMessage"].append(Refusal(429, "Too Many Requests", retry_after=1))
    telegram.say(group, BO, "@scroll_bot write it")
    await until(lambda: len(texts(bot, role="assistant")) == 2)
    blocks = [
        message["text"][entity["offset"] :][: entity["length"]]
        for message in telegram.sent
        for entity in message["entities"]
        if entity["language"] == "python"
    ]
    assert "".join(blocks) == code and blocks[0].endswith("\n")
    assert [refusal["error_code"] for refusal in telegram.refusals] == [429]
    assert "sendChatAction" in dict(telegram.calls) and len(model.requests) == 1


async def test_a_gateways_error_page_is_a_passing_outage(running, telegram, group, ask, model):
    for method in ("getUpdates", "sendChatAction", "sendMessage"):
        telegram.faults[method].append(GatewayPage())
    async with running():
        assert (await ask(group, BO, "@scroll_bot hello"))["text"] == "Noted."
    assert len(model.requests) == 1


async def test_another_bot_is_remembered_but_not_answered(running, telegram, group):
    question = telegram.say(group, BO, "@scroll_bot hello")
    telegram.say(group, person(77, "Echo") | {"is_bot": True}, "@scroll_bot hello from me too")
    async with running() as memory:
        await until(lambda: telegram.sent and len(texts(memory)) == 2)
    assert [m["reply_to_number"] for m in telegram.sent] == [question["message_id"]]


async def test_many_messages_stay_under_the_flood_limits(bot, telegram, group):
    for _ in range(25):
        telegram.say(group, BO, "/help")
    await until(lambda: len(telegram.sent) == 25)
    assert not telegram.refusals


async def test_strangers_are_told_how_to_be_allowed_and_not_stored(bot, telegram, ask, model):
    other = telegram.group(-600, ANA)
    assert "--allow=-600" in (await ask(other, ANA, "@scroll_bot hello"))["text"]
    assert "--allow=99" in (await ask(telegram.private(STRANGER), STRANGER, "/export"))["text"]
    telegram.say(other, ANA, "@scroll_bot hello?")
    await until(lambda: not telegram.updates)
    assert (bot.conversations(), model.requests, len(telegram.sent)) == ([], [], 2)


async def test_a_groups_member_is_not_thereby_allowed_in_private(bot, telegram, group, ask):
    telegram.say(group, CY, "Morning")
    assert "--allow=13" in (await ask(telegram.private(CY), CY, "Write me a poem"))["text"]


async def test_an_open_bot_limits_each_user(running, telegram, ask, model):
    async with running(telegram_open=True, telegram_rate_limit=2):
        answers = [await ask(telegram.private(STRANGER), STRANGER, "hi") for _ in range(3)]
        answers.append(await ask(telegram.private(CY), CY, "hi"))
    assert ["too many" in answer["text"] for answer in answers] == [False, False, True, False]
    assert len(model.requests) == 3


async def test_privacy_mode_is_pointed_out(running, telegram, group, ask):
    telegram.privacy_mode = True
    async with running():
        assert "Privacy mode" in (await ask(group, ANA, "/unknown"))["text"]
        assert "Privacy mode" in (await ask(group, ANA, "/rag status"))["text"]


async def test_a_webhook_needs_its_secret_and_stores_before_answering(running, telegram, group):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}/hook"
    update = {"update_id": 1, "message": telegram.say(group, BO, "@scroll_bot hello")}
    async with (
        running(telegram_webhook_url="https://bot.example/hook", telegram_port=port) as memory,
        aiohttp.ClientSession() as client,
    ):
        secret = (await until(lambda: telegram.webhook))["secret"]
        for given, body, status, stored in [
            ("", update, 401, 0),
            ("wröng", update, 401, 0),
            (secret, ["nonsense"], 400, 0),
            (secret, update, 200, 1),
            (secret, update, 200, 1),
        ]:
            async with client.post(address, json=body, headers={SECRET_HEADER: given}) as response:
                assert (response.status, len(texts(memory))) == (status, stored)
        await until(lambda: telegram.sent)


async def test_the_token_never_reaches_a_log(running, telegram, caplog, monkeypatch):
    monkeypatch.setattr("backscroll.telegram.files.RETRY_PAUSES", ())
    caplog.set_level(logging.DEBUG)
    telegram.faults["getUpdates"].append(Refusal(502, "Bad Gateway"))
    telegram.faults["download"].append(Refusal(404, "Not Found"))
    async with running():
        telegram.attach(telegram.private(ANA), ANA, "notes.txt", b"notes")
        await until(lambda: any("send it again" in message["text"] for message in telegram.sent))
    assert "telegram_poll_failed" in caplog.text
    assert TOKEN not in str([*map(vars, caplog.records), telegram.sent])


@pytest.mark.parametrize("token", [None, "nonsense", "1:wrong"])
async def test_a_bad_token_is_explained(settings, token):
    with (
        Memory(**settings | {"telegram_token": token}) as memory,
        pytest.raises(BackscrollError, match="BACKSCROLL_TELEGRAM_TOKEN"),
    ):
        await run_bot(memory)


async def test_refused_formatting_does_not_cost_the_reply(bot, telegram, group, ask, model):
    model.default = "It is **here**."
    telegram.faults["sendMessage"].append(Refusal(400, "Bad Request: ENTITIES_TOO_LONG"))
    assert (await ask(group, BO, "@scroll_bot where?"))["text"] == "It is here."


async def test_a_refused_group_that_moves_is_not_stored(bot, telegram):
    telegram.upgrade(telegram.group(-600, ANA), ANA, -(10**12) - 600)
    await until(lambda: len(telegram.sent) == 2)
    assert bot.conversations() == []
