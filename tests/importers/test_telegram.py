import json
from datetime import UTC, datetime

import pytest

from backscroll.errors import InputError
from backscroll.importers import telegram_ids as ids

START = 1_700_000_000


def row(number, user, text, second=None, **more):
    second = START + (number if second is None else second)
    return {
        "id": number,
        "type": "message",
        "date": datetime.fromtimestamp(second + 3600, UTC).isoformat()[:19],
        "date_unixtime": str(second),
        "from": f"User {user}",
        "from_id": f"user{user}",
        "text": text,
    } | more


def service(number, user, action, **more):
    actor = {"actor": f"User {user}", "actor_id": f"user{user}"}
    return {"id": number, "type": "service", "action": action, "date": "", **actor, **more}


def chat(*rows, type="private_supergroup", id=77):
    return {"name": "Crew", "type": type, "id": id, "messages": list(rows)}


def test_words_replies_edits_and_mentions(load, stored):
    mention = {"type": "mention_name", "text": "Two", "user_id": 2}
    report = load(
        chat(
            service(1, 1, "create_group"),
            row(2, 1, ["ask ", mention, "!"], edited="1970-01-01T03:00:00"),
            row(3, 2, "the quay", photo="a.jpg", reply_to_message_id=2),
            row(4, 2, "", photo="b.jpg"),
            row(5, 2, "elsewhere", reply_to_message_id=2, reply_to_peer_id="channel9"),
            row(6, 1, "fixed", edited="x", edited_unixtime=str(START + 60)),
        )
    )
    ask, caption, elsewhere, fixed = stored()
    assert (ask.text, ask.mentions, ask.edited_at) == ("ask Two!", ("telegram:2",), None)
    assert (ask.conversation, ask.sender) == ("telegram:-1000000000077", "telegram:1")
    assert ask.sent_at.timestamp() == START + 2
    assert (caption.reply_to, elsewhere.reply_to) == (ask.id, None)
    assert fixed.edited_at.timestamp() == START + 60
    assert all(message.imported for message in stored())
    assert report.skipped == {"service rows": 1, "without text": 1}


def test_topics_are_threads(load, stored):
    load(
        chat(
            service(1, 1, "topic_created"),
            row(2, 1, "", reply_to_message_id=1),
            row(3, 2, "nice", reply_to_message_id=2),
            row(4, 2, "general"),
        )
    )
    assert [message.thread for message in stored()] == [ids.topic_id(1), None]


def test_a_whole_account_in_any_key_order(load, texts):
    account = {
        "personal_information": {"user_id": 1},
        "chats": {"about": "", "list": [chat(row(1, 2, "hi"), type="personal_chat", id=2), chat()]},
        "left_chats": {"list": [chat(row(1, 3, "old"), type="private_group", id=5)]},
    }
    report = load(json.dumps(account, sort_keys=True), owner="una")
    assert list(report.conversations) == ["telegram:1+2", "telegram:-5"]
    assert texts("una") == texts("telegram:1") == ["old", "hi"]
    assert texts("telegram:2") == ["hi"]


def test_two_peoples_chats_with_a_third_stay_apart(load, texts):
    for me in (1, 2):
        load(chat(row(1, 9, f"to {me}"), row(2, me, "thanks"), type="personal_chat", id=9))
    assert texts("telegram:1") == ["to 1", "thanks"]


def test_the_authors_of_saved_messages_cannot_read_them(load, texts):
    load(chat(row(1, 2, "forwarded"), row(2, 1, "my note"), type="saved_messages", id=1))
    assert (len(texts("telegram:1")), texts("telegram:2")) == (2, [])


def test_someone_removed_from_a_group_cannot_read_it(load, texts):
    removal = service(3, 1, "remove_members", members=["User 2"])
    load(chat(row(1, 2, "hi"), service(2, 3, "join_group_by_link"), removal, row(4, 1, "phew")))
    assert (texts("telegram:3"), texts("telegram:2")) == (["hi", "phew"], [])


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_an_old_export_and_a_new_one_are_the_same_messages(load, stored, zone):
    old = row(1, 1, "hi") | {"from_id": 1}
    del old["date_unixtime"]
    load(chat(old), timezone=zone)
    assert stored()[0].sent_at.timestamp() == START + 1 + (0 if zone else 3600)
    report = load(chat(row(1, 1, "hi"), row(2, 1, "new")))
    assert (report.existing, report.added) == (1, 1)


def test_a_zone_that_is_utc_only_in_winter_repeats_nothing(load):
    export = chat(row(1, 1, "winter", date="2023-11-14T22:13:21"), row(2, 1, "summer"))
    assert [load(export).added for _ in range(2)] == [2, 0]


def test_a_deletion_and_an_edit_within_one_second(load, texts):
    load(chat(row(1, 1, "a", second=0), row(2, 1, "b", second=0)))
    edit = row(2, 1, "B", second=0, edited="x", edited_unixtime=str(START + 9))
    report = load(chat(edit, row(3, 1, "c", second=0)))
    assert (report.edited, report.added, texts()) == (1, 1, ["a", "B", "c"])


def test_what_the_live_bot_stored_is_already_there(load, sqlite_memory):
    here = {"conversation": ids.conversation_id(-77)}
    sqlite_memory.add("when?", sender="telegram:1", id=ids.message_id(START + 1, 1, 0), **here)
    reply = {"id": ids.message_id(START + 2, 8, 0), "role": "assistant"}
    sqlite_memory.add("At six.", sender="ada", **reply, **here)
    export = chat(row(51, 1, "when?", 1), row(52, 8, "At six.\nSources", 2), type="private_group")
    report = load(export)
    assert (report.existing, report.added, report.problems) == (2, 0, [])


def test_half_an_emoji_is_cleaned(load, texts):
    load(chat(row(1, 1, "cut \ud83d here")))
    assert texts() == ["cut \ufffd here"]


def test_a_cut_file_names_the_line_and_stores_nothing(load, texts):
    lines = json.dumps(chat(*(row(n, 1, "hi") for n in range(1, 9))), indent=1).splitlines()
    with pytest.raises(InputError, match="line 30: The JSON is cut short"):
        load("\n".join(lines[:30]))
    assert texts() == []


def test_a_chat_with_a_bot_is_private(load, stored, sqlite_memory):
    export = chat(row(1, 8, "Welcome"), row(2, 1, "hi"), type="bot_chat", id=8)
    assert [load(export).added for _ in range(2)] == [2, 0]
    assert [message.role for message in stored("telegram:1")] == ["assistant", "user"]
    assert [(c.id, c.owner) for c in sqlite_memory.conversations()] == [
        ("telegram:1+8", "telegram:1")
    ]


def test_an_old_export_is_the_same_messages_in_every_zone(load):
    rows = [row(n, 1, "hi", second=n * 10_000_000) | {"from_id": 1} for n in range(1, 5)]
    for old in rows:
        del old["date_unixtime"]
    assert load(chat(*rows[1:3]), timezone="Europe/Paris").added == 2
    assert load(chat(*rows[1:]), timezone="Asia/Kathmandu").added == 1
    assert load(chat(*rows)).added == 1


def test_a_row_that_the_exporter_did_not_support(load, sqlite_memory):
    report = load(chat({"id": 1, "type": "unsupported"}, row(2, 1, "hi")))
    assert (report.added, report.problems) == (1, [])
    assert [person.id for person in sqlite_memory.people()] == ["telegram:1"]


def test_a_personal_chat_is_the_same_once_its_owner_has_answered(load, texts):
    rows = [row(1, 2, "are you there?"), row(2, 1, "yes")]
    for length in (1, 2, 2):
        load(chat(*rows[:length], type="personal_chat", id=2))
    assert texts() == texts("telegram:1") == ["are you there?", "yes"]
