import pytest

from backscroll import Memory
from backscroll.errors import ConflictError
from tests.core.embedders import Hashing
from tests.core.helpers import ids, message


def test_a_linked_person_is_one_under_both_ids(memory):
    old = message("old", conversation="export", sender="whatsapp:Ana", imported=True)
    memory.add_many([old, message("new")])
    memory.create_conversation("diary", owner="whatsapp:Ana")
    memory.attention.set_preferences("whatsapp:Ana", pause_seconds=7)
    memory.link_user("whatsapp:Ana", to="ana")
    for user in ("ana", "whatsapp:Ana"):
        assert sorted(ids(memory.search("words", user=user, sender=user))) == ["new", "old"]
    assert memory.add_many([old]).existing == 1
    assert memory.conversations(ids=["diary"])[0].owner == "ana"
    assert memory.attention.preferences("ana").pause_seconds == 7


def test_linking_does_not_readmit(memory):
    memory.add_many([message("old", sender="telegram:1")])
    memory.leave("team", user="ana")
    memory.link_user("telegram:1", to="ana")
    assert memory.conversations(user="ana") == []


def test_linked_conversations_merge_without_doubles_or_loss(db):
    export = [
        message("1", "only in the export", conversation="export", minute=1),
        message("2", "in both", conversation="export", minute=2),
        message("3", "an answer", conversation="export", minute=3, reply_to="2"),
    ]
    with Memory(db, embedder=Hashing(), worker=False) as memory:
        memory.add_many(
            [*export, message("x", "in both", minute=2), message("1", "live", minute=4)]
        )
        memory.index()
        memory.link_conversation("export", to="team")
        memory.add_many(export, on_conflict="report")
        merged = memory.history("export")
        assert [m.text for m in merged] == ["only in the export", "in both", "an answer", "live"]
        assert merged[2].reply_to == "x"
        assert [conversation.id for conversation in memory.conversations()] == ["team"]
        assert memory.status().backlog == 0


def test_erasures_follow_a_link(memory):
    erased = message("gone", conversation="old")
    memory.add_many([erased, message("kept", conversation="old")])
    memory.forget_message("gone", conversation="old")
    memory.link_conversation("old", to="new")
    assert memory.add_many([erased]).erased == 1
    assert ids(memory.search("words", conversation="new")) == ["kept"]


def test_a_private_conversation_cannot_be_linked_to_a_group(memory):
    memory.create_conversation("dm", owner="ana")
    memory.add_many([message("a")])
    with pytest.raises(ConflictError):
        memory.link_conversation("dm", to="team")
