from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscroll import BackscrollError, Memory, Message
from tests.recall.chats import START, WordEmbedder, chat, ids

BOILER = ("ana", "The boiler leaked all over the cellar floor.")
RENT = ("bo", "The rent goes up to 950 in June.")


def relevant(memory, query, **options):
    scope = memory.access.scope(conversation="chat")
    return ids(
        memory.recall.search([query], scope, limit=20, now=START, relevant_only=True, **options)
    )


@pytest.fixture
def home(sqlite_memory):
    sqlite_memory.add_many(chat(BOILER, RENT))
    sqlite_memory.index()
    return sqlite_memory


def test_filters(memory):
    def add(id, sender, day, **metadata):
        when = START + timedelta(days=day)
        fields = {"id": id, "sender": sender, "sent_at": when, "metadata": metadata}
        memory.add("the invoice", conversation="c", **fields)

    def found(**filters):
        return "".join(sorted(ids(memory.search("invoice", conversation="c", **filters))))

    add("a", "ana", 0, team="café", rank=1)
    add("b", "Ana", 1, team="caf%", rank=1.0, tags=["x"])
    add("c", "bo", 2, nested={"team": "café"})
    assert found(sender="ana") == "a"
    assert found(sender=["Ana", "bo"]) == "bc"
    assert found(sender="nobody") == ""
    assert found(after=START + timedelta(days=1)) == "bc"
    assert found(before=START + timedelta(days=1)) == "a"
    assert found(metadata={"team": "café"}) == "a"
    assert found(metadata={"rank": 1}) == "ab"
    assert found(metadata={"tags": ("x",)}, sender="Ana") == "b"
    assert found(metadata={"team": None}) == ""


@pytest.mark.parametrize(
    "filters", [{"sender": 7}, {"after": "May"}, {"metadata": ["x"]}, {"metadata": {"a": object()}}]
)
def test_a_bad_filter_is_explained(home, filters):
    with pytest.raises(BackscrollError):
        home.search("boiler", conversation="chat", **filters)


def test_each_of_several_queries_gets_its_share(home):
    hits = home.search(["the boiler leak", "rent"], conversation="chat", limit=2)
    assert sorted(ids(hits)) == ["line-0", "line-1"]


def test_hits_are_ordered_distinct_and_explained(home):
    hits = home.search("boiler", conversation="chat", limit=500)
    assert len(set(ids(hits))) == len(hits) == len(chat(BOILER, RENT))
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(hit.score == pytest.approx(sum(hit.signals.values()), abs=1e-3) for hit in hits)
    assert max(hits[0].signals, key=hits[0].signals.get) in ("keywords", "meaning")
    assert hits[0].similarity > 0.4
    assert home.search("boiler", conversation="chat", limit=0) == []


@settings(max_examples=30)
@given(
    st.text() | st.sampled_from(['"', "a OR b*", "%", "(", "NEAR(x", "ana " * 5000, "year 9999"])
)
def test_a_query_is_text(home, query):
    assert len(home.search(query, conversation="chat", limit=3)) in (0, 3)


@pytest.mark.parametrize("query", ["thanks!", "What is the capital of Mongolia?", "explain quarks"])
def test_nothing_is_relevant_to_small_talk_or_an_unknown_subject(home, query):
    assert relevant(home, query) == []


def test_only_a_little_is_relevant_to_a_narrow_question(home):
    found = relevant(home, "Did the boiler leak?")
    assert found[0] == "line-0"
    assert len(found) <= 8


def test_a_name_or_a_date_alone_is_enough(home):
    assert relevant(home, "Tell me about Bo")
    assert relevant(home, "What happened on 11 March 2024?")


def test_the_least_similarity_is_a_setting(home):
    assert relevant(home, "flooded basement")[0] == "line-0"
    home.settings.min_similarity = 0.9
    assert relevant(home, "flooded basement") == []


def test_one_shared_word_is_relevant_until_there_are_vectors(sqlite_memory):
    sqlite_memory.add_many(chat(BOILER, RENT))
    assert relevant(sqlite_memory, "How much is the rent?")[0] == "line-1"


def test_words_decide_in_a_script_that_the_embedder_cannot_read(sqlite_memory):
    sqlite_memory.add_many(chat(BOILER, ("bo", "房租是950欧元。")))
    sqlite_memory.index()
    assert relevant(sqlite_memory, "房租多少钱？")[0] == "line-1"
    assert relevant(sqlite_memory, "秘鲁的首都在哪里？") == []


def test_a_follow_up_is_searched_with_its_history(home):
    history = [Message(text="Did the boiler ever leak?", conversation="chat", sender="cy")]
    assert relevant(home, "and when was that?", history=history)[0] == "line-0"
    assert relevant(home, "How much is the rent going up?", history=history)[0] == "line-1"


def test_a_follow_up_may_change_the_subject(home):
    history = [Message(text="How are my tomato seedlings?", conversation="chat", sender="cy")]
    assert "line-0" in relevant(home, "and the boiler?", history=history)[:3]


def test_a_word_in_every_message_of_a_new_chat_is_relevant(sqlite_memory):
    for rent in (900, 901, 902):
        sqlite_memory.add(f"The rent is {rent}", conversation="chat", sender="ana")
    assert len(relevant(sqlite_memory, "How much is the rent?")) == 3


def test_an_excluded_message_does_not_draw_in_its_neighbours(home):
    home.add("Look at the time!", conversation="chat", sender="bo", id="before")
    asked = home.add("Did the boiler leak?", conversation="chat", sender="cy")
    found = relevant(home, asked.text, exclude=[("chat", asked.id)])
    assert found[0] == "line-0"
    assert not {asked.id, "before"} & set(found)


def test_neighbours_are_those_of_the_same_thread(sqlite_memory):
    lines = [("t1", "Which hotel did we book?"), ("t2", "The Linden."), ("t1", "The Linden.")]
    sqlite_memory.add_many(
        Message(text=text, conversation="c", sender="ana", thread=thread, id=str(at), sent_at=START)
        for at, (thread, text) in enumerate([*lines, ("t2", "Fine.")])
    )
    hits = {hit.message.id: hit.score for hit in sqlite_memory.search("hotel", conversation="c")}
    assert hits["2"] > hits["1"] + 1


def test_keywords_go_on_while_the_embedder_is_down(tmp_path, caplog):
    embedder = WordEmbedder()
    with Memory(tmp_path / "chat.db", embedder=embedder, worker=False) as memory:
        memory.add_many(chat(BOILER))
        memory.index()
        embedder.down = True
        best = memory.search("boiler", conversation="chat")[0]
    assert (best.message.id, best.similarity) == ("line-0", None)
    assert "searching_by_keyword_only" in caplog.text


class Reranker:
    def __init__(self, score):
        self.score = score

    def rerank(self, query, texts):
        return [self.score(text) for text in texts]


@pytest.mark.parametrize(
    ("score", "best"),
    [
        (lambda text: "950" in text, "line-1"),
        (lambda text: 1 / 0, "line-0"),
        (lambda text: float("nan"), "line-0"),
    ],
)
def test_a_reranker_reorders_unless_it_fails(tmp_path, score, best):
    with Memory(tmp_path / "chat.db", reranker=Reranker(score), worker=False) as memory:
        memory.add_many(chat(BOILER, RENT))
        hits = memory.search("boiler leak cellar rent", conversation="chat", limit=1)
    assert ids(hits) == [best]
