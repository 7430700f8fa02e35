from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.attention.causes import find_keyword, one_line
from backscroll.attention.names import Directory, Wording
from backscroll.errors import NotFoundError
from tests.attention.chats import chat

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)


def assess(memory, message):
    return memory.attention.assess(message.id, conversation=message.conversation)


def addressed(memory, message):
    return {person for person, each in assess(memory, message).items() if each.addressed}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["bo: @ana have a look"], {"ana"}),
        (["bo: Ana, have a look"], {"ana"}),
        (["bo: can Ana take this one?"], {"ana"}),
        (["bo: banana for cyan"], set()),
        (["bo: write to ana@example.com"], set()),
        (["bo: see https://example.com/ana/notes"], set()),
        (["cy: we need Ana here", "di: I asked Ana too", "bo: so can Ana sign?"], {"ana", "di"}),
        (["bo: @everyone fire drill at three"], {"ana", "cy", "di"}),
        (["ana: what time is the standup?", "bo: 10:30"], {"ana"}),
        (["ana: how do I reset the router?", "ana: it blinks red", "bo: unplug it"], {"ana"}),
        (["ana: what time is the standup?", "bo: anyone for lunch?"], set()),
        (["ana: what time is the standup?", "bo: cy: your parcel came"], {"cy"}),
        (["ana: I pushed the fix", "cy: nice weather", "bo: I'm off to get coffee"], set()),
        (
            [
                "ana: how do I renew the TLS certificate?",
                "cy: anyone for lunch?",
                "bo: run certbot renew and the certificate updates",
            ],
            {"ana"},
        ),
    ],
)
def test_who_is_addressed(sqlite_memory, lines, expected):
    assert addressed(sqlite_memory, chat(sqlite_memory, *lines)[-1]) == expected


def test_every_other_reader_gets_a_reason(memory):
    chat(memory, "cy: hello", sent_at=NOON)
    memory.leave("team", user="cy")
    memory.join("team", user="late", since=NOON + timedelta(days=1))
    [message] = chat(memory, "bo: @ana @cy @late look", sent_at=NOON)
    found = assess(memory, message)
    assert {person: each.reason for person, each in found.items()} == {
        "ana": "bo mentioned you",
        "di": "Nothing in it points to you",
    }


def test_later_messages_change_nothing_even_when_times_tie(memory):
    lines = ["ana: is the wiki down?", "cy: my laptop died", "bo: the wiki works for me"]
    messages = chat(memory, *lines, sent_at=NOON)
    before = [assess(memory, message) for message in messages]
    chat(memory, "di: bo: the wiki works for me too", "cy: bo, thanks", sent_at=NOON)
    assert [assess(memory, message) for message in messages] == before


def test_replies_mentions_and_threads(memory):
    [root] = chat(memory, "ana: which printer has toner?", sent_at=NOON)
    chat(memory, "cy: where is the key?")
    [in_thread] = chat(memory, "bo: second floor", thread=root.id)
    [reply] = chat(memory, "di: try upstairs", reply_to=root.id)
    [listed] = chat(memory, "di: for you", mentions=["bo"])
    assert addressed(memory, in_thread) == {"ana"}
    assert assess(memory, reply)["ana"].reason == "di replied to you"
    assert assess(memory, listed)["bo"].reason == "di mentioned you"


def test_a_message_between_two_people_is_direct(sqlite_memory):
    sqlite_memory.join("pair", user="ana")
    message = sqlite_memory.add("got a minute", conversation="pair", sender="bo")
    assert assess(sqlite_memory, message)["ana"].reason == "bo wrote to you directly"


def test_keywords_are_each_persons_own_and_do_not_address(sqlite_memory):
    sqlite_memory.attention.set_preferences("cy", keywords=["invoice"])
    found = assess(sqlite_memory, *chat(sqlite_memory, "bo: Production  DOWN!"))
    assert (found["ana"].priority, found["ana"].addressed) == ("urgent", False)
    assert "production down" in found["ana"].reason
    assert found["cy"].cause is None


def test_a_missing_message_is_named(sqlite_memory):
    with pytest.raises(NotFoundError, match="'m9'"):
        sqlite_memory.attention.assess("m9", conversation="team")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Will it build?", set()),
        ("it will build", set()),
        ("ask Will about it", {"u1"}),
        ("Will, look", {"u1"}),
        ("Will Turner has it", {"u1"}),
        ("thanks JOSÉ", {"u2"}),
        ("ana_1: hi", {"ana_1"}),
        ("ana-1 and anas", set()),
        ("请问@小明在吗", {"u3"}),
        ("@ana你好", {"ana"}),
        ("[@ana](https://example.com)", {"ana"}),
        ("@Ana hi", {"Ana"}),
        ("@ANA hi", {"ana", "Ana"}),
    ],
)
def test_names(text, expected):
    people = [("u1", "Will Turner"), ("u2", "José Lima"), ("u3", "小明"), ("ana", None)]
    assert set(Directory([*people, ("ana_1", None), ("Ana", None)]).find(Wording(text))) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("URGENT: call me", "urgent"),
        ("insurgents, urgently", None),
        ("a non-urgent matter", None),
        ("the c++ build", "C++"),
        ("这很紧急啊", "紧急"),
        ("STRASSE gesperrt", "Straße"),
    ],
)
def test_keywords_are_whole_words(text, expected):
    assert find_keyword(text.casefold(), ("urgent", "C++", "紧急", "Straße")) == expected


@given(st.text(), st.text(min_size=1))
def test_any_text_and_name_can_be_read(text, name):
    assert set(Directory([(name, text)]).find(Wording(f"{text} @{name}"))) <= {name}
    assert len(one_line(text * 50).splitlines()) <= 1
    assert len(one_line(text * 50)) <= 160
