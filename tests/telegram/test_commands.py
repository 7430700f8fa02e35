from tests.stand_ins.telegram import Refusal
from tests.telegram.cast import ANA, BO, CY, HERE, chatter, texts
from tests.waiting import until


async def test_rag_is_for_admins(bot, telegram, group, ask):
    chatter(telegram, group, 4)
    assert "admins" in (await ask(group, BO, "/rag toggle"))["text"]
    for command, expected in [
        ("/rag status", "Recall is on in this chat.\nEmbedded: 0. Waiting: 4."),
        ("/rag@scroll_bot stats", "Messages: 4. Known members: 3."),
        ("/rag process", "Embedded 4 "),
        ("/rag status", "Embedded: 4. Waiting: 0."),
        ("/rag rebuild", "reused"),
        ("/rag", "/rag toggle"),
    ]:
        assert expected in (await ask(group, ANA, command))["text"]


async def test_toggle_stops_recall_across_a_restart(running, telegram, group, ask, model):
    async with running():
        telegram.say(group, BO, "The wifi password is tangerine42")
        await ask(group, BO, "@scroll_bot hello")
        assert "off" in (await ask(group, ANA, "/rag toggle"))["text"]
    async with running(room_recent=0):
        await ask(group, ANA, "@scroll_bot what is the wifi password?")
        await ask(group, ANA, "/rag toggle")
        await ask(group, ANA, "@scroll_bot what is the wifi password?")
    assert ["tangerine42" in prompt for prompt in model.prompts[1:]] == [False, True]


async def test_search_shows_text_as_text_and_stores_nothing(bot, telegram, group, ask):
    telegram.say(group, BO, "invoice **4471** <b>is</b> [paid](https://a.org)")
    found = await ask(group, ANA, "/search invoice")
    assert "**4471** <b>is</b> [paid](https://a.org)" in found["text"] and not found["entities"]
    assert (await ask(group, ANA, "/search zeppelin"))["text"] == "I found nothing."
    assert len(bot.history(HERE)) == 1


async def test_one_message_is_forgotten_by_its_author_or_an_admin(bot, telegram, group, ask):
    one, two = (telegram.say(group, BO, text) for text in ("one", "two"))
    assert "Only its author" in (await ask(group, CY, "/forget", reply_to=one))["text"]
    assert texts(bot) == ["one", "two"]
    await ask(group, BO, "/forget", reply_to=one)
    await ask(group, ANA, "/forget", reply_to=two)
    telegram.edit(one, "one again")
    await until(lambda: not telegram.updates)
    assert texts(bot) == []


async def test_forgetting_everything_needs_a_confirmation(bot, telegram, group, ask):
    chatter(telegram, group, 3)
    for button, outcome, left in [("Cancel", "Nothing", 3), ("Erase", "forgotten", 2)]:
        question = await ask(group, CY, "/forget", answered_in=telegram.private(CY))
        telegram.press(question, CY, button)
        await until(lambda: outcome in question["text"])  # noqa: B023
        assert len(texts(bot)) == left
    assert not telegram.said_in(group)


async def test_an_export_goes_to_its_owner_alone(bot, telegram, group, ask):
    telegram.say(group, BO, "words of Bo")
    await ask(telegram.private(ANA), ANA, "words in private")
    assert "press Start" in (await ask(group, BO, "/export"))["text"]
    file = await ask(group, BO, "/export", answered_in=telegram.private(BO))
    data = telegram.files[file["document"]["file_id"]]
    assert b"words of Bo" in data and b"words in private" not in data


async def test_catchup_is_private_and_marks_as_read(running, telegram, group, ask):
    async with running(openai_base_url=None):
        telegram.say(group, CY, "Off to lunch")
        telegram.say(group, ANA, "@cyrus can you sign the lease today?")
        private = telegram.private(CY)
        missed = await ask(group, CY, "/catchup", answered_in=private)
        assert "Needs you" in missed["text"] and "sign the lease" in missed["text"]
        await ask(private, CY, "/help")
        assert "missed nothing" in (await ask(private, CY, "/catchup"))["text"]
    assert not telegram.said_in(group)


async def test_alerts_reach_those_who_opted_in_and_are_still_there(bot, telegram, group, ask):
    assert "IANA" in (await ask(telegram.private(BO), BO, "/notify timezone Mars"))["text"]
    for user in (BO, CY):
        await ask(group, user, "/notify on", answered_in=telegram.private(user))
    telegram.leave(group, CY, announced=False)
    alert = await ask(group, ANA, "@bo @cyrus the lease is due", answered_in=telegram.private(BO))
    assert "the lease is due" in alert["text"] and "In Group 500" in alert["text"]
    await until(lambda: bot.access.shelf(HERE, "telegram:13") is None)
    assert len(telegram.said_in(telegram.private(CY))) == 1


async def test_a_command_that_fails_says_so(bot, telegram, group, ask):
    telegram.faults["getChatMember"].append(Refusal(500, "Internal Server Error"))
    assert "failed" in (await ask(group, ANA, "/rag toggle"))["text"]


async def test_help_and_privacy(bot, group, ask):
    assert "/forget" in (await ask(group, BO, "/help"))["text"]
    assert "language model" in (await ask(group, BO, "/privacy"))["text"]


async def test_an_edit_does_not_bring_a_forgotten_message_back(bot, telegram, group, ask):
    secret = telegram.say(group, BO, "my PIN is 4417")
    telegram.say(group, BO, "sent with it", date=secret["date"])
    await ask(group, BO, "/forget", reply_to=secret)
    telegram.edit(secret, secret["text"])  # Telegram also reports edits that change no text
    await until(lambda: not telegram.updates)
    assert texts(bot) == ["sent with it"]


async def test_a_reply_held_up_does_not_outlive_its_question(bot, telegram, group, ask):
    telegram.faults["sendMessage"].append(Refusal(429, "Too Many Requests", retry_after=1))
    telegram.say(group, BO, "@scroll_bot my PIN is 4417")
    await until(lambda: telegram.refusals)
    bot.forget_user("telegram:12")
    await until(lambda: bot.counters.read().get("rooms.events"))
    assert texts(bot, role="assistant") == []


async def test_catchup_leaves_out_a_group_that_cannot_be_checked(bot, telegram, ask):
    bot.join("telegram:-77", user="telegram:11")
    bot.add("sign the lease", conversation="telegram:-77", sender="bo", mentions=["telegram:11"])
    assert "missed nothing" in (await ask(telegram.private(ANA), ANA, "/catchup"))["text"]


async def test_a_caption_is_no_command(bot, telegram, group, ask):
    photo = [{"file_id": "p", "file_unique_id": "p", "width": 1, "height": 1}]
    telegram.say(group, ANA, photo=photo, caption="/rag toggle")
    assert "Embedded" in (await ask(group, ANA, "/rag status"))["text"]
