"""The cache must never show: not in results, not across readers, not past its cap."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import timedelta

import pytest

from backscroll import Memory, Message
from backscroll.recall import postings, stored
from backscroll.store import feed
from tests.recall.chats import CHATTER, START, WordEmbedder, ids

WORDS = sorted(set(" ".join(CHATTER).split()))
QUERIES = ["Did Ana run along the river?", "pizza on 2 March 2024", "my tomato novel, Dee"]


def opened(db, **settings):
    return Memory(db, embedder=WordEmbedder(), worker=False, **settings)


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.choice([0, 3, 8, 15, 15, 400])))


def random_message(rng, conversation, hours=100, **fields):
    defaults = {
        "text": sentence(rng),
        "sender": rng.choice(["ana", "bo"]),
        "name": rng.choice([None, None, None, "Dee"]),
        "thread": rng.choice([None, None, "t1", "t2"]),
        "sent_at": START + timedelta(hours=rng.randrange(hours)),  # ties are common
    }
    return Message(conversation=conversation, **defaults | fields)


def results(memory, **scope):
    return [
        (hit.message.id, hit.message.text, hit.score, hit.similarity)
        for query in QUERIES
        for hit in memory.search(query, limit=15, now=START, **scope)
    ]


def change_something(db, seed):
    rng = random.Random(seed)
    with opened(db) as memory:
        for _ in range(rng.randint(1, 3)):
            conversation = rng.choice("ab")
            victim = rng.choice(memory.history(conversation, limit=None)).id
            match rng.choice(["backdate", "append", "edit", "forget", "embed"]):
                case "backdate":
                    memory.add_many(random_message(rng, conversation) for _ in range(5))
                case "append":
                    later = START + timedelta(days=10 + seed)
                    memory.add_many([random_message(rng, conversation, sent_at=later)])
                case "edit":
                    memory.edit(victim, conversation=conversation, text=sentence(rng))
                case "forget":
                    memory.forget_message(victim, conversation=conversation)
                case "embed":
                    memory.index(conversation)


def test_a_warm_process_equals_a_fresh_one_whatever_another_writes(db, monkeypatch):
    monkeypatch.setattr(postings, "_SHORT_RUN", 100)  # so that there are several runs and pages
    monkeypatch.setattr(feed, "PAGE", 50)
    rng, spawn = random.Random(1), multiprocessing.get_context("spawn")
    with opened(db) as warm, ProcessPoolExecutor(1, spawn) as other_process:
        warm.add_many(random_message(rng, rng.choice("ab")) for _ in range(260))
        warm.join("a", user="late", since=START + timedelta(hours=50))
        seen = []
        for seed in range(16):
            other_process.submit(change_something, db, seed).result()
            with opened(db) as fresh:
                for scope in ({"user": "ana"}, {"user": "late"}, {"conversation": "b"}):
                    assert results(warm, **scope) == results(fresh, **scope)
            seen.append(tuple(results(warm, user="ana")))
    assert len(set(seen)) > 12


def test_what_came_before_since_has_no_effect(tmp_path):
    rng, since = random.Random(2), START + timedelta(hours=50)
    messages = [random_message(rng, "a", name=None) for _ in range(300)]
    secret = Message(text="river", conversation="a", sender="x", name="Dee", sent_at=START)
    found = []
    for name, kept in (
        ("all", [secret, *messages]),
        ("late", [m for m in messages if m.sent_at >= since]),
    ):
        with opened(tmp_path / name) as memory:
            memory.add_many(kept)
            memory.index()
            memory.join("a", user="late", since=since)
            found.append(results(memory, user="late"))
    assert found[0] == found[1]


def test_the_cache_stays_under_its_cap_and_results_stay_the_same(db):
    rng = random.Random(3)
    with opened(db) as roomy, opened(db, cache_mb=0.1) as tight:
        roomy.add_many(random_message(rng, str(n % 12)) for n in range(400))
        roomy.index()
        for scope in [*({"conversation": str(n)} for n in range(12)), {"user": "ana"}]:
            assert results(tight, **scope) == results(roomy, **scope)
            assert 0 < tight.recall.cache.nbytes <= 100_000
        assert roomy.recall.cache.nbytes > 120_000


def test_over_the_cap_the_store_nominates(db, monkeypatch):
    monkeypatch.setattr(stored, "SCAN_LIMIT", 100)
    monkeypatch.setattr(stored, "NOMINEES", 100)
    rng = random.Random(4)
    texts = (" ".join(rng.choices(WORDS, k=6)) for _ in range(1500))
    with opened(db) as roomy, opened(db, cache_mb=0.05) as tight:
        tight.add_many(
            random_message(rng, "big", 5000, text=text, sender="me" if n % 50 == 0 else "other")
            for n, text in enumerate(texts)
        )
        tight.index()
        assert tight.recall.cache.view(tight.access.scope(user="me").shelves).over_cap
        exact, nominated = ({row[0] for row in results(m, user="me")} for m in (roomy, tight))
        assert len(exact & nominated) >= 0.95 * len(exact)
        mine = [ids(m.search("pizza", user="me", sender="me", limit=20)) for m in (roomy, tight)]
        assert len(mine[0]) == 20
        assert mine[0] == mine[1]


def test_searches_run_beside_writes(tmp_path):
    def write_and_find(number):
        rng = random.Random(number)
        for step in range(15):
            text = f"ticket {number}{step:05}1"
            message = random_message(rng, "a", text=text)
            memory.add_many([message])
            assert ids(memory.search(text, conversation="a"))[0] == message.id
            memory.index()

    with opened(tmp_path / "chat.db") as memory, ThreadPoolExecutor(4) as threads:
        list(threads.map(write_and_find, range(1, 5)))
        with opened(tmp_path / "chat.db") as fresh:
            assert results(memory, user="ana") == results(fresh, user="ana")


@pytest.mark.parametrize("forget", ["forget_conversation", "forget_user"])
def test_erasure_empties_the_cache_at_once(sqlite_memory, forget):
    sqlite_memory.add("a secret", conversation="ana", sender="ana")
    assert sqlite_memory.search("secret", conversation="ana")
    getattr(sqlite_memory, forget)("ana")
    assert sqlite_memory.recall.cache.nbytes == 0
