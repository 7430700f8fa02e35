import pytest

from backscroll.errors import AccessError, ConflictError, InputError, NotFoundError
from tests.core.helpers import at, ids, message


def found(memory, **scope):
    return sorted(ids(memory.search("words", limit=50, **scope)))


def recallable(memory, conversation, asker):
    return sorted(shelf.id for shelf in memory.access.for_reply(conversation, asker).shelves)


def test_every_search_names_its_scope(memory):
    memory.add_many([message("a"), message("b", conversation="other", sender="bo")])
    with pytest.raises(InputError):
        memory.search("words")
    assert found(memory, user="ana") == ["a"]
    assert found(memory, user="ana", conversation="other") == []
    assert found(memory, conversations=["team", "other", "missing"]) == ["a", "b"]
    assert found(memory, conversations=[]) == found(memory, conversations=[], user="ana") == []
    assert found(memory, everything=True, user="bo") == ["b"]


def test_ids_are_exact(memory):
    people = ["ana", "Ana", "ana_1", "ana-1", "%", "ana ", "1", "01", 'a"]']
    memory.add_many(message(person, conversation=person, sender=person) for person in people)
    assert [found(memory, user=person) for person in people] == [[person] for person in people]


def test_a_member_reads_from_their_since(memory):
    memory.add_many([message("before", minute=1), message("after", minute=2)])
    memory.join("team", user="cy", since=at(2))
    memory.join("team", user="cy")
    assert found(memory, user="cy") == ids(memory.history("team", user="cy")) == ["after"]
    assert memory.conversations(user="cy")[0].messages == 1
    with pytest.raises(NotFoundError):
        memory.get("before", conversation="team", user="cy")


def test_only_join_readmits(memory):
    memory.add_many([message("a")])
    memory.leave("team", user="ana")
    memory.add_many([message("b", imported=True), message("c")])
    memory.admit("team", users=["ana"])
    assert found(memory, user="ana") == recallable(memory, "team", "ana") == []
    assert memory.members("team") == []
    memory.join("team", user="ana")
    assert found(memory, user="ana") == ["a", "b", "c"]


def test_who_writes_in_a_private_conversation(memory):
    memory.create_conversation("dm", owner="ana")
    memory.add("hello", conversation="dm", sender="bot", role="assistant")
    with pytest.raises(AccessError):
        memory.add("hello", conversation="dm", sender="cy")
    memory.join("dm", user="cy")
    memory.add("hello", conversation="dm", sender="cy")
    memory.leave("dm", user="cy")
    with pytest.raises(AccessError):
        memory.add("hello", conversation="dm", sender="cy")
    assert [member.id for member in memory.members("dm")] == ["ana"]


def test_a_conversation_cannot_be_taken_over(memory):
    memory.add_many([message("a")])
    memory.create_conversation("dm", owner="ana")
    for conversation in ("team", "dm"):
        with pytest.raises(ConflictError):
            memory.create_conversation(conversation, owner="eve")


def test_what_a_reply_may_recall(memory):
    memory.add_many([message("a")])
    memory.create_conversation("dm", owner="ana")
    assert recallable(memory, "team", "ana") == ["team"]
    assert recallable(memory, "dm", "ana") == ["dm", "team"]
    assert recallable(memory, "dm", "eve") == []
    memory.join("dm", user="staff")
    assert recallable(memory, "dm", "ana") == recallable(memory, "dm", "staff") == ["dm"]


def test_a_whole_roster_at_once(memory):
    memory.create_conversation("dm", owner="ana")
    memory.set_members("dm", users=["bo", "cy"])
    memory.set_members("dm", users=["cy", "di"], since=at(5))
    roster = [(member.id, member.since) for member in memory.members("dm")]
    assert roster == [("ana", None), ("cy", None), ("di", at(5))]
