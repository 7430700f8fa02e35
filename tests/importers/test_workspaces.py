"""Slack and Discord."""

import pytest

from backscroll.errors import InputError


def said(second, user, text, **more):
    return {
        "type": "message",
        "user": user,
        "text": text,
        "ts": f"{1_700_000_000 + second}.5",
    } | more


SLACK = {
    "users.json": [
        {"id": "U1", "name": "ines", "real_name": "Inês Costa"},
        {"id": "U2", "name": "jon"},
        {"id": "U3", "name": "kai"},
    ],
    "channels.json": [{"id": "C1", "name": "geral-ção", "members": ["U1", "U2", "U3"]}],
    "groups.json": [{"id": "G1", "name": "board", "members": ["U1"]}],
    "dms.json": [{"id": "D1", "members": ["U2", "U3"]}],
    "geral-ção/2023-11-14.json": [
        said(0, "U2", "joined", subtype="channel_join"),
        said(1, "U2", "<@U1> R&amp;D &lt;3 <#C1> <https://x.test|docs>", thread_ts="1700000001.5"),
        said(2, "U1", "yes", thread_ts="1700000001.5", edited={"ts": "1700000009.0"}),
        said(3, None, "", subtype="bot_message", bot_id="B1", attachments=[{"text": "built"}]),
        said(4, "U1", "gone", subtype="tombstone"),
    ],
    "board/2023-11-14.json": [said(5, "U2", "I resign"), said(6, "U1", "salaries")],
    "D1/2023-11-14.json": [said(7, "U2", "psst")],
}


@pytest.mark.parametrize("name", ["slack.zip", "slack/"])
def test_slack(load, stored, name):
    report = load({f"Acme export/{path}": data for path, data in SLACK.items()}, name)
    question, answer, bot = stored()[:3]
    assert question.text == "@Inês Costa R&D <3 #geral-ção docs (https://x.test)"
    assert (question.mentions, question.reply_to) == (("slack:U1",), None)
    assert answer.reply_to == answer.thread == question.thread == question.id
    assert (answer.name, answer.edited_at.timestamp()) == ("Inês Costa", 1_700_000_009)
    assert (bot.sender, bot.text) == ("slack:B1", "built")
    assert report.skipped == {"service rows": 1, "deleted by the sender": 1}
    assert report.conversations["slack:D1"] == "jon, kai"
    assert load(SLACK, "again.zip").added == 0


@pytest.mark.parametrize(
    ("reader", "readable"),
    [("slack:U1", "C1 G1"), ("slack:U2", "C1 D1"), ("slack:U3", "C1 D1"), ("ines", "C1 G1")],
)
def test_private_channels_stay_with_their_present_members(load, stored, reader, readable):
    load(SLACK, "slack.zip", owner="ines")
    assert {m.conversation for m in stored(reader)} == {f"slack:{id}" for id in readable.split()}


def test_an_owner_unknown_to_slack_reads_only_public_channels(load, stored):
    load(SLACK, "slack.zip", owner="admin")
    assert {message.conversation for message in stored("admin")} == {"slack:C1"}


def test_importing_again_readmits_nobody(load, texts, sqlite_memory):
    load(SLACK, "slack.zip")
    sqlite_memory.leave("slack:D1", user="slack:U2")
    load(SLACK, "slack.zip")
    assert "psst" not in texts("slack:U2")


def test_one_slack_day_alone_is_refused(load):
    with pytest.raises(InputError, match="whole zip or folder"):
        load(SLACK["D1/2023-11-14.json"])


def discord(channel, *rows):
    common = {"type": "Default", "timestamp": "2024-02-01T10:00:00.5+01:00"}
    author = {"author": {"id": "5", "name": "jon", "nickname": "Jon"}}
    messages = [common | author | row for row in rows]
    return {"guild": {"id": "1", "name": "Guild"}, "channel": channel, "messages": messages}


def test_discord(load, stored):
    general = {"id": "10", "type": "GuildTextChat", "name": "general"}
    first = {"id": "1", "content": "hi", "reference": {"messageId": None}}
    reply = {"id": "2", "type": "Reply", "content": "yo", "reference": {"messageId": "1"}}
    thread = {"id": "11", "type": "GuildPublicThread", "categoryId": "10", "category": "general"}
    secret = thread | {"id": "12", "type": "GuildPrivateThread"}
    files = {
        "a.json": discord(general, first, {"id": "9", "type": "GuildMemberJoin", "content": "In."}),
        "b.json": discord(general, first, reply),
        "c.json": discord(thread, {"id": "3", "content": "", "embeds": [{"title": "Deployed"}]}),
        "d.json": discord(secret, {"id": "4", "content": "psst"}),
    }
    report = load(files, "discord/")
    assert [(m.conversation, m.text, m.reply_to, m.thread) for m in stored()] == [
        ("discord:10", "hi", None, None),
        ("discord:10", "yo", "discord:1", None),
        ("discord:10", "Deployed", None, "discord:11"),
        ("discord:12", "psst", None, None),
    ]
    assert (report.existing, stored()[0].name, stored()[0].sent_at.hour) == (1, "Jon", 9)


def test_namesakes_in_two_apps_are_two_people(load, stored):
    load(discord({"id": "10"}, {"id": "1", "content": "hi"}))
    load("25/06/2023, 10:00 - Jon: hello\n")
    assert [(m.name, m.sender) for m in stored()] == [("Jon", "discord:5"), ("Jon", "whatsapp:Jon")]


def test_a_later_export_closes_a_private_channel_to_those_who_left(load, texts):
    earlier = {"groups.json": [{"id": "G1", "name": "board", "members": ["U1", "U2", "U3"]}]}
    load(SLACK | earlier, "earlier.zip")
    assert "salaries" in texts("slack:U3")
    load(SLACK | {"board/2023-11-15.json": [said(90_000, "U1", "layoffs")]}, "later.zip")
    assert [len({"salaries", "layoffs"} & set(texts(f"slack:U{n}"))) for n in "123"] == [2, 0, 0]


def test_an_old_export_dismisses_nobody_who_has_come_back(load, texts, sqlite_memory):
    load(SLACK, "slack.zip")
    sqlite_memory.join("slack:G1", user="slack:U2")
    sqlite_memory.add("I am back", conversation="slack:G1", sender="slack:U2")
    load(SLACK, "slack.zip")
    assert "salaries" in texts("slack:U2")


def test_someone_removed_from_a_discord_group_cannot_read_it(load, texts):
    other = {"author": {"id": "6", "name": "kai"}}
    rows = [
        {"id": "1", "content": "hi"} | other,
        {"id": "2", "type": "RecipientRemove", "mentions": [{"id": "6"}]},
        {"id": "3", "type": "RecipientAdd", "mentions": [{"id": "7"}]},
        {"id": "4", "content": "at last"},
    ]
    load(discord({"id": "10", "type": "DirectGroupTextChat"}, *rows))
    assert [len(texts(f"discord:{id}")) for id in "567"] == [2, 0, 2]
