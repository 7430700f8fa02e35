"""What the bot stores, and what it lets into a prompt."""

import json
from datetime import UTC, datetime
from functools import partial

import pytest

from backscroll import Memory, Persona, Room
from backscroll.importers import ImportOptions, import_files
from tests.stand_ins.telegram import BOT
from tests.telegram.cast import ANA, BO, CY, GROUP, HERE, SUPERGROUP, chatter, texts
from tests.waiting import until

PHONE = "The customer Mr Okafor's phone number is +351 912 555 014"
QUESTION = "What is the phone number of the customer Okafor?"


async def test_a_phone_number_survives_500_messages_and_a_restart(
    db, running, telegram, group, ask, model
):
    async with running(db=db, room_quiet=600, room_longest_wait=600):  # all of it is one burst
        telegram.say(group, BO, PHONE)
        chatter(telegram, group, 500)
        await until(lambda: not telegram.updates, 200)
    async with running(db=db):
        await ask(group, ANA, f"@scroll_bot {QUESTION}")
    (prompt,) = model.prompts
    assert "+351 912 555 014" in prompt


async def test_a_secret_told_in_private_never_reaches_a_group(bot, telegram, group, ask, model):
    await ask(telegram.private(ANA), ANA, "The safe's combination is 83-19-57")
    await ask(group, ANA, "@scroll_bot what is the safe's combination?")
    found = await ask(group, ANA, "/search safe combination")
    await ask(telegram.private(BO), BO, "What is the safe's combination?")
    assert ["83-19-57" in prompt for prompt in model.prompts] == [True, False, False]
    assert "83-19-57" not in found["text"]


@pytest.mark.parametrize("announced", [True, False])
async def test_private_recall_follows_membership(bot, telegram, group, ask, model, announced):
    telegram.say(group, ANA, PHONE)  # Bo only reads
    private = telegram.private(BO)
    await ask(private, BO, QUESTION)
    telegram.leave(group, BO, announced=announced)
    await ask(private, BO, QUESTION)
    found = await ask(private, BO, "/search Okafor phone")
    assert ["912 555" in prompt for prompt in model.prompts] == [True, False]
    assert "912 555" not in found["text"]


async def test_a_group_that_cannot_be_checked_is_left_out(bot, telegram, ask, model):
    bot.add(PHONE, conversation="telegram:-77", sender="telegram:11", imported=True)
    await ask(telegram.private(ANA), ANA, QUESTION)
    assert "912 555" not in model.prompts[0]


async def test_edits_captions_and_repeats(bot, telegram, group):
    first = telegram.say(group, ANA, "ok")
    second = telegram.say(group, ANA, "ok", date=first["date"])
    photo = [{"file_id": "p", "file_unique_id": "p", "width": 1, "height": 1}]
    telegram.say(group, BO, photo=photo)
    telegram.say(group, BO, photo=photo, caption="The new office")
    telegram.edit(second, "not ok")
    telegram.push(message=second)  # delivered twice
    await until(lambda: not telegram.updates)
    assert texts(bot) == ["ok", "not ok", "The new office"]


async def test_a_supergroup_keeps_its_memory_and_permission(running, telegram, group, ask, model):
    async with running(room_recent=0):
        telegram.say(group, BO, PHONE)
        supergroup = telegram.upgrade(group, ANA, SUPERGROUP)
        chatter(telegram, supergroup, 3)  # under numbers that the group has used
        await until(lambda: not telegram.updates)
    async with running(room_recent=0) as memory:
        await ask(supergroup, ANA, f"@scroll_bot {QUESTION}")
        assert len(texts(memory, f"telegram:{SUPERGROUP}")) == 5
    assert "912 555" in model.prompts[0]


async def test_a_reply_follows_a_group_that_moved_meanwhile(bot, telegram, group):
    telegram.say(group, BO, "@scroll_bot hello")
    supergroup = telegram.upgrade(group, ANA, SUPERGROUP)
    await until(lambda: telegram.said_in(supergroup))


async def test_forum_topics_are_answered_apart(bot, telegram, group, model):
    telegram.say(group, ANA, "@scroll_bot hello, turnip fans", topic=7)
    telegram.say(group, BO, "@scroll_bot hello, parsnip fans", topic=9)
    await until(lambda: len(telegram.sent) == 2)
    assert [message["message_thread_id"] for message in telegram.sent] == [7, 9]
    assert [message["reply_to_number"] for message in telegram.sent] == [1, 2]


def write_export(path, messages, type="private_group", id=-GROUP):
    rows = [
        {
            "id": 9000 + message["message_id"],  # each account numbers a small group for itself
            "type": "message",
            "date": f"{datetime.fromtimestamp(message['date'], UTC):%Y-%m-%dT%H:%M:%S}",
            "date_unixtime": str(message["date"]),
            "from": message["from"]["first_name"],
            "from_id": f"user{message['from']['id']}",
            "text": message["text"],
        }
        for message in messages
    ]
    chat = {"name": "Office", "type": type, "id": id, "messages": rows}
    path.write_text(json.dumps(chat))
    return path


async def test_an_export_after_the_bot_adds_only_the_past(bot, telegram, group, tmp_path):
    old = telegram.message(group, CY, text="from before the bot", date=1_700_000_000)
    live = [telegram.say(group, BO, text) for text in ("ok", "ok", "@scroll_bot hello")]
    await until(lambda: texts(bot, role="assistant"))
    export = write_export(tmp_path / "result.json", [old, *live, *telegram.sent])
    import_files(bot, [export], ImportOptions())
    assert [m.text for m in bot.history(HERE)] == [m["text"] for m in (old, *live, *telegram.sent)]


async def test_the_bot_after_an_export_finds_its_messages(running, telegram, group, ask, tmp_path):
    sent = [telegram.message(group, BO, text=text) for text in ("one", "two", "three")]
    async with running() as memory:
        import_files(memory, [write_export(tmp_path / "result.json", sent)], ImportOptions())
        telegram.push(message=sent[2])
        await ask(group, BO, "/forget", reply_to=sent[0])
        assert texts(memory) == ["two", "three"]


@pytest.mark.parametrize("export_first", [True, False])
async def test_an_export_of_a_private_chat_joins_it(bot, telegram, tmp_path, export_first):
    private = telegram.private(ANA)
    said = [telegram.message(private, user, text="long ago", date=10**9) for user in (ANA, BOT)]
    export = partial(write_export, tmp_path / "result.json", said, "bot_chat", BOT["id"])
    if export_first:
        import_files(bot, [export()], ImportOptions())
    said.append(telegram.say(private, ANA, "hello"))
    await until(lambda: "Noted." in texts(bot, "telegram:11", role="assistant"))
    said += telegram.sent
    import_files(bot, [export()], ImportOptions())
    assert [m.text for m in bot.history("telegram:11")] == [message["text"] for message in said]
    assert [member.id for member in bot.members("telegram:11")] == ["telegram:11"]


async def test_a_document_is_readable_in_its_chat_alone(bot, telegram, group, ask, model):
    model.default = "Every 90 days [^1]."
    policy = b"# Boiler\n\nThe boiler filter must be replaced every 90 days."
    telegram.attach(group, BO, "boiler.md", policy)
    answer = await ask(group, ANA, "@scroll_bot how often is the boiler filter replaced?")
    await ask(telegram.private(ANA), ANA, "How often is the boiler filter replaced?")
    assert ["every 90 days" in prompt for prompt in model.prompts[-2:]] == [True, False]
    assert "Sources:\n[1] Boiler" in answer["text"]
    assert await until(lambda: texts(bot, role="assistant")) == ["Every 90 days [1]."]


async def test_a_file_that_cannot_be_read_is_explained(bot, telegram):
    telegram.attach(telegram.private(ANA), ANA, "big.txt", b"x" * (21 * 2**20))
    await until(lambda: any("20 MB" in message["text"] for message in telegram.sent))


async def test_replying_to_the_bot_asks_it(bot, telegram, group, ask, model):
    notice = await ask(group, BO, "/help")
    answer = await ask(group, BO, "tell me more", reply_to=notice)
    await ask(group, BO, "and more", reply_to=answer)
    assert (answer["from"], len(model.requests)) == (BOT, 2)


async def test_a_mention_edited_in_during_the_burst_is_answered(running, telegram, group):
    typo = telegram.say(group, BO, "@scrol_bot hello")
    for text in ("@scroll_bo hello", "@scroll_bot hello"):
        edit = {"text": text, "entities": [{"type": "mention", "offset": 0, "length": 11}]}
        telegram.push(edited_message=typo | edit | {"edit_date": typo["date"]})
    async with running(room_quiet=600, room_longest_wait=600):
        await until(lambda: not telegram.updates)
    async with running() as memory:
        await until(lambda: telegram.sent)
        assert texts(memory) == ["@scroll_bot hello"]


async def test_another_room_leaves_telegrams_mentions_to_the_bot(
    running, settings, telegram, group
):
    with Memory(**settings) as elsewhere:
        async with Room(elsewhere, HERE, personas=[Persona()]) as room:
            async with running(room_quiet=600, room_longest_wait=600):
                telegram.say(group, BO, "@scroll_bot hello")
                await until(lambda: not telegram.updates)
            await room.idle()
    async with running():
        await until(lambda: telegram.sent)


async def test_allowing_the_supergroup_alone_keeps_the_memory(running, telegram, group, ask):
    async with running():
        telegram.say(group, BO, PHONE)
        await until(lambda: not telegram.updates)
    supergroup = telegram.upgrade(group, ANA, SUPERGROUP)
    async with running(telegram_allow=str(SUPERGROUP)):
        assert "912 555" in (await ask(supergroup, ANA, "/search Okafor phone"))["text"]
