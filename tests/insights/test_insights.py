from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from backscroll import Message
from backscroll.errors import InputError, NotFoundError

START = datetime(2024, 5, 1, 9, tzinfo=UTC)
CHAT = {  # id: day, text
    "leak": (0, "The boiler is broken again, this is awful"),
    "plumber": (0, "The boiler needs a plumber: call +44 20 7946 0958"),
    "quote": (0, "He wants £1,200 for it"),
    "trip": (3, "We loved our holiday in Lisbon with Ana Silva"),
    "hotel": (3, "The holiday hotel is at example.com/rooms"),
}


@pytest.fixture
def chat(memory):
    memory.add_many(
        Message(text=text, conversation="home", sender="bo", id=id, sent_at=START + timedelta(day))
        for id, (day, text) in CHAT.items()
    )
    return memory


def found(memory, query="boiler plumber wants holiday", **options):
    return [hit.message.id for hit in memory.search(query, conversation="home", **options)]


def stored(memory):
    with memory.db.read() as sql:
        return [" ".join(row) for row in sql.rows("SELECT keywords, entities FROM insights")]


def test_indexing_extracts(chat):
    assert stored(chat) == []
    chat.index()
    assert len(stored(chat)) == len(CHAT)


def test_a_message_and_the_episodes(chat):
    trip = chat.insights.of("trip", conversation="home")
    assert trip.entities == (("place", "Lisbon"), ("person", "Ana Silva"))
    assert trip.sentiment > 0
    episodes = chat.insights.episodes("home")
    assert [(each.topics[0], each.messages) for each in episodes] == [("boiler", 3), ("holiday", 2)]
    assert chat.insights.episodes("home", limit=1) == episodes[1:]


def test_search_filters_by_tags(chat):
    for tags, ids in [
        ("phone", {"plumber"}),
        ("phone:020 7946 0958", {"plumber"}),
        ("amount:1200 pounds", {"quote"}),
        ("person:ana", {"trip"}),
        ("person:an", set()),
        ("link:example.com", {"hotel"}),
        ("topic:boilers", {"leak", "plumber", "quote"}),
        (["topic:boiler", "sentiment:negative"], {"leak"}),
    ]:
        assert set(found(chat, having=tags)) == ids, tags


def test_search_ranks_by_tags(chat):
    for tag, id in [("phone", "plumber"), ("sentiment:negative", "leak")]:
        ids = found(chat, "boiler", prefer=tag)
        assert ids[0] == id
        assert len(ids) > 1


@pytest.mark.parametrize("tag", ["colour:red", "sentiment:angry", "topic", 7])
def test_a_bad_tag_is_refused(sqlite_memory, tag):
    with pytest.raises(InputError):
        found(sqlite_memory, having=tag)


def test_edits_and_erasure_reach_them(chat):
    chat.index()
    chat.edit("trip", conversation="home", text="We loved our holiday in Tokyo")
    chat.forget_message("plumber", conversation="home")
    assert not any(word in row for row in stored(chat) for word in ("Lisbon", "7946", "plumber"))
    assert found(chat, having="place:Tokyo") == ["trip"]


def test_a_reader_sees_only_what_they_may(chat):
    chat.join("home", user="cy", since=START + timedelta(1))
    assert [each.topics[0] for each in chat.insights.episodes("home", user="cy")] == ["holiday"]
    assert chat.insights.episodes("home", user="stranger") == []
    with pytest.raises(NotFoundError):
        chat.insights.of("plumber", conversation="home", user="cy")


def test_all_of_a_long_message_is_read(memory):
    memory.add(
        "Nothing new. " * 400 + "Write to ana@example.com", conversation="c", sender="bo", id="m"
    )
    assert memory.insights.of("m", conversation="c").entities == (("email", "ana@example.com"),)


def test_extracting_at_once_stores_each_row_once(chat):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(chat.insights.episodes, ["home"] * 4))
    assert len(stored(chat)) == len(CHAT)
