import random
from datetime import timedelta

import apsw
import pytest

from backscroll import Memory
from backscroll.errors import ErasedError, NotFoundError
from backscroll.messages import utc_now
from tests.core.embedders import Hashing, Hooked
from tests.core.helpers import at, eventually, ids, in_files, message


def everything_stored(memory):
    with memory.db.read() as sql:
        return repr([sql.rows(f"SELECT * FROM {table}") for table in sql.tables()])


def test_a_message_takes_its_vectors_files_and_direct_reply_along(db):
    with Memory(db, embedder=Hashing(), worker=False) as memory:
        memory.add_many(
            [
                message("secret", "my pin is okapi"),
                message("echo", "noted: okapi", sender="bot", role="assistant"),
                message("other", sender="bo"),
                message("answer", "okapi, right?", role="assistant", reply_to="secret"),
                message("person", sender="bo", reply_to="secret"),
            ]
        )
        carrier = memory.get("secret", conversation="team")
        memory.documents.attach(b"The okapi file.", name="pin.txt", message=carrier)
        memory.index()
        memory.search("okapi", conversation="team")
        assert memory.forget_message("secret", conversation="team").messages == 3
        assert ids(memory.history("team")) == ["other", "person"]
        assert "okapi" not in everything_stored(memory) + str(memory.search("okapi", user="bo"))
        assert memory.status().embedded == memory.status().units == 2


def test_an_erased_id_stays_refused(memory):
    memory.add_many([message("m1")])
    memory.forget_message("m1", conversation="team")
    assert memory.forget_message("m1", conversation="team").messages == 0
    assert memory.add_many([message("m1")]).erased == 1
    with pytest.raises(ErasedError):
        memory.add("words of m1", conversation="team", sender="ana", id="m1")
    with pytest.raises(NotFoundError):
        memory.forget_message("typo", conversation="team")


def test_a_person_goes_whole_and_no_import_brings_them_back(memory):
    memory.create_conversation("dm", owner="zofia", title="Zofia's diary")
    memory.link_user("telegram:7", to="zofia")
    memory.attention.set_preferences("zofia", enabled=True)
    memory.add_many([message("a", sender="zofia", name="Zofia"), message("b")])
    memory.add("noted", conversation="dm", sender="bot", role="assistant")
    erasure = memory.forget_user("telegram:7")
    assert (erasure.messages, erasure.conversations) == (2, 1)

    memory.admit("team", users=["zofia"])
    memory.admit("dm", owner="zofia", title="Zofia's diary")
    memory.admit("another dm", owner="telegram:7", title="Zofia's notes")
    unseen = [message(id, sender=id, imported=True) for id in ("zofia", "telegram:7")]
    assert memory.add_many(unseen).erased == 2
    assert "zofia" not in everything_stored(memory).lower()

    memory.add("I am back", conversation="team", sender="zofia")
    assert [m.sender for m in memory.history("team")] == ["ana", "zofia"]


def test_an_erased_owners_unseen_chat_does_not_come_in_as_a_group(memory):
    memory.forget_user("zofia")
    memory.admit("dm", owner="zofia", latest=at(0))
    echo = message("echo", conversation="dm", sender="bot", role="assistant", imported=True)
    assert memory.add_many([echo]).erased == 1
    assert memory.conversations() == []
    memory.admit("dm", owner="zofia", latest=utc_now() + timedelta(days=1))
    assert [c.owner for c in memory.conversations(user="zofia")] == ["zofia"]


def test_people_known_only_from_an_erased_conversation_go_with_it(memory):
    memory.add_many([message(id, sender=id) for id in ("+351 555 0101", "bo", "cy")])
    memory.join("other", user="bo")
    memory.attention.set_preferences("cy", enabled=True)
    memory.forget_conversation("team")
    assert ids(memory.people()) == ["bo", "cy"]


def test_the_direct_reply_is_the_next_message_of_the_same_thread(memory):
    threads = {"none": None, "one": "1", "two": "2"}
    memory.add_many(message(id, thread=thread) for id, thread in threads.items())
    memory.add_many(
        message(f"re {id}", sender="bot", role="assistant", thread=thread)
        for id, thread in threads.items()
    )
    for id in ("two", "none"):
        memory.forget_message(id, conversation="team")
    assert ids(memory.history("team")) == ["one", "re one"]


def test_an_erased_conversation_can_begin_anew(memory):
    memory.add_many([message("old")])
    memory.search("words", conversation="team")
    memory.forget_conversation("team")
    assert memory.add_many([message("old"), message("unseen", imported=True)]).erased == 2
    assert memory.conversations() == []
    memory.add_many([message("new", sender="bo")])
    assert ids(memory.search("words", conversation="team")) == ["new"]
    assert memory.conversations(user="ana") == []


@pytest.mark.parametrize("change", ["forget", "edit"])
def test_erasure_wins_a_race_with_the_embedder(db, change):
    def meanwhile(texts):
        if texts == ["my secret"] and change == "forget":
            other.forget_message("m1", conversation="team")
        elif texts == ["my secret"]:
            other.edit("m1", conversation="team", text="")

    with (
        Memory(db, worker=False) as other,
        Memory(db, embedder=Hooked(meanwhile), worker=False) as m,
    ):
        m.add_many([message("m1", "my secret")])
        assert m.index().embedded == m.status().embedded == 0


def test_the_worker_applies_retention(db):
    with Memory(db, worker=False) as memory:
        memory.add_many([message("ancient")])
        memory.add("hi", conversation="team", sender="ana", sent_at=utc_now() - timedelta(days=29))
    with Memory(db, embedder=Hashing(), retention_days=30) as memory:
        eventually(lambda: [m.text for m in memory.history("team")] == ["hi"])


def test_erased_and_edited_words_leave_the_files(tmp_path):
    """Rows of mixed sizes make SQLite move them between pages, which could leave copies."""
    db, chance = tmp_path / "chat.db", random.Random(5)

    def text(word):
        return f"{word} " + "filler " * chance.choice([1, 10, 100, 900])

    with Memory(db, embedder=Hashing(), worker=False) as memory:
        memory.add_many(message(str(n), text(f"old{n}x"), sender=f"u{n % 5}") for n in range(300))
        memory.index()
        changed = chance.sample(range(300), 150)
        for n in changed[:75]:
            memory.edit(str(n), conversation="team", text=text(f"new{n}x"))
        for n in changed[75:]:
            memory.forget_message(str(n), conversation="team")
        assert memory.forget_user("u0").wiped
        gone = {*changed, *range(0, 300, 5)}
        words = [f"old{n}x" for n in range(300)]
        assert in_files(db, *words) == [word for n, word in enumerate(words) if n not in gone]


def test_it_says_when_a_reader_keeps_the_words_in_the_files(tmp_path, caplog):
    db = tmp_path / "chat.db"
    with Memory(db, worker=False) as memory:
        memory.add_many([message("m1", "okapi"), message("m2", "ibex")])
        reader = apsw.Connection(str(db))
        reader.execute("BEGIN; SELECT count(*) FROM messages").fetchall()
        assert not memory.forget_message("m1", conversation="team").wiped
        memory.edit("m2", conversation="team", text="")
        assert caplog.messages.count("erased_words_still_in_files") == 2
        assert in_files(db, "okapi") == ["okapi"]
        reader.close()
        with Memory(db, embedder=Hashing()):
            eventually(lambda: not in_files(db, "okapi", "ibex"))


def test_leaving_does_not_bring_an_erased_conversation_back(memory):
    memory.add("hello", conversation="team", sender="ana")
    memory.forget_conversation("team")
    memory.leave("team", user="ana")
    memory.set_members("team", users=[])
    assert memory.conversations() == []
