from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest

import backscroll
from backscroll import Memory, Message
from backscroll.errors import ConflictError, InputError, NotFoundError, StoreError, TooLargeError
from backscroll.messages import MAX_TEXT_BYTES, Source
from tests.core.helpers import at, ids, message


def test_every_export_can_be_imported():
    assert [getattr(backscroll, name).__name__ for name in backscroll.__all__] == [
        *("Assistant", "BackscrollError", "Document", "Hit", "Memory"),
        *("Message", "Persona", "Room", "Section"),
    ]


def test_every_field_survives_reopening(db):
    sent = message(
        "m1",
        "Grüße 👋\r\n\ttabs \\N 100%",
        name="Ana",
        reply_to="m0",
        thread="t",
        mentions=["bo"],
        edited_at=at(5),
        metadata={"tags": ["a", 1, None], "nul": "\0"},
        sources=[Source(kind="message", shelf="team", item="m0", span=(0, 4))],
    )
    with Memory(db, worker=False) as memory:
        memory.add_many([sent])
    with Memory(db, worker=False) as memory:
        assert memory.history("team") == [sent]


def test_adding_again_changes_nothing(memory):
    first = memory.add("hello", conversation="team", sender="ana", id="m1")
    assert memory.add("hello", conversation="team", sender="ana", id="m1") == first
    report = memory.add_many([first, first])
    assert (report.added, report.existing) == (0, 2)
    assert memory.history("team") == [first]


@pytest.mark.parametrize("other", [message("m1", "other words"), message("m1", sender="bo")])
def test_another_message_under_a_used_id_fails_the_whole_batch(memory, other):
    memory.add_many([message("m1")])
    with pytest.raises(ConflictError, match="m1"):
        memory.add_many([message("m2", conversation="new"), other])
    assert [conversation.id for conversation in memory.conversations()] == ["team"]
    report = memory.add_many([message("m2"), other], on_conflict="report")
    assert (report.added, report.conflicts) == (1, [other])


def test_history_is_in_order_of_time_then_arrival(memory):
    memory.add_many([message("z", minute=5), message("a", minute=5), message("late", minute=9)])
    memory.add_many([message("old", minute=1)])
    assert ids(memory.history("team", limit=None)) == ["old", "z", "a", "late"]
    assert ids(memory.history("team", limit=2)) == ["a", "late"]
    assert ids(memory.history("team", limit=1, before="a")) == ["z"]
    assert ids(memory.history("team", limit=2, after="old")) == ["z", "a"]


def test_an_edit_keeps_the_place_and_replaces_the_words(memory):
    original = message("m1", "the door code is walrus")
    memory.add_many([original, message("m2")])
    memory.edit("m1", conversation="team", text="the door code is heron")
    assert memory.add_many([original]).existing == 1
    assert ids(memory.history("team")) == ["m1", "m2"]
    assert ids(memory.search("heron", conversation="team"))[0] == "m1"
    assert "walrus" not in str(memory.search("walrus", conversation="team"))
    with pytest.raises(NotFoundError):
        memory.edit("m3", conversation="team", text="x")


def test_a_later_version_in_a_batch_is_an_edit(memory):
    first, second = message("m1", "at 5"), message("m1", "at 6", edited_at=at(3))
    assert memory.add_many([first, second]).edited == 1
    assert memory.add_many([replace(second, text="at 7", edited_at=at(4))]).edited == 1
    assert memory.add_many([first, second]).existing == 2
    assert memory.get("m1", conversation="team").text == "at 7"


def test_bad_text_is_stored_cleaned_and_naive_times_are_utc(memory):
    naive = datetime.fromisoformat("2024-01-01T12:00")
    memory.add("a\0b \ud83d c", conversation="team", sender="ana", sent_at=naive)
    [stored] = memory.history("team")
    assert (stored.text, stored.sent_at) == ("ab \ufffd c", naive.replace(tzinfo=UTC))


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"id": ""}, InputError),
        ({"sender": " "}, InputError),
        ({"sender": 7}, InputError),
        ({"conversation": "a\0"}, InputError),
        ({"role": "robot"}, InputError),
        ({"mentions": "bo"}, InputError),
        ({"metadata": {"when": object()}}, InputError),
        ({"sent_at": "yesterday"}, InputError),
        ({"text": "é" * MAX_TEXT_BYTES}, TooLargeError),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_bad_input_gets_one_line_and_stores_nothing(sqlite_memory, fields, error):
    with pytest.raises(error) as raised:
        sqlite_memory.add(**{"text": "hi", "conversation": "team", "sender": "ana"} | fields)
    assert "\n" not in str(raised.value)
    assert sqlite_memory.conversations() == []


def test_threads_share_one_memory(memory):
    def write(worker):
        for number in range(10):
            rooms = [f"room{(worker + step) % 3}" for step in range(2)]
            memory.add_many(message(f"{worker}.{number}", conversation=room) for room in rooms)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    assert [conversation.messages for conversation in memory.conversations()] == [40, 40, 40]


def test_a_failing_subscriber_does_not_fail_the_write(sqlite_memory):
    heard = []
    sqlite_memory.subscribe(lambda _: 1 / 0)
    unsubscribe = sqlite_memory.subscribe(heard.extend)
    stored = sqlite_memory.add("hi", conversation="team", sender="ana")
    unsubscribe()
    sqlite_memory.add("again", conversation="team", sender="ana")
    assert heard == [stored]


def test_a_database_from_a_newer_version_is_refused(db):
    with Memory(db, worker=False) as memory, memory.db.write() as sql:
        sql.run("UPDATE backscroll SET version = version + 1")
    with pytest.raises(StoreError, match="newer"):
        Memory(db)


def test_other_files_are_refused_and_left_alone(tmp_path):
    import apsw

    (tmp_path / "notes.txt").write_text("Shopping list\n" * 100)
    other = apsw.Connection(str(tmp_path / "other.db"))
    other.execute("CREATE TABLE orders (id)")
    other.close()
    for name in ("notes.txt", "other.db"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(StoreError, match="not a Backscroll database"):
            Memory(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_closed_memory_says_so(memory):
    memory.close()
    with pytest.raises(StoreError, match="closed"):
        memory.add_many([Message(text="hi", conversation="team", sender="ana")])


def test_history_checks_its_limit_and_thread(memory):
    memory.add_many([message("a")])
    assert ids(memory.history("team", limit=10**30)) == ["a"]
    for bad in ({"limit": "3"}, {"thread": "a\0"}, {"thread": "\ud83d"}):
        with pytest.raises(InputError):
            memory.history("team", **bad)


def test_a_preview_counts_and_stores_nothing(memory):
    memory.add_many([message("a")])
    batch = [message("a"), message("a", "other words"), message("b", conversation="new")]
    preview = memory.preview(batch)
    assert ids(memory.conversations()) == ["team"]
    assert preview == memory.add_many(batch, on_conflict="report")
