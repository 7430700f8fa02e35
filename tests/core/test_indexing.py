import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from backscroll import Memory
from backscroll.errors import EmbedderError, NotFoundError
from tests.core.embedders import Hashing, Hooked
from tests.core.helpers import eventually, ids, message


@pytest.fixture
def opened(db):
    with ExitStack() as stack:
        yield lambda embedder, **settings: stack.enter_context(
            Memory(db, embedder=embedder, **{"worker": False} | settings)
        )


def test_the_worker_is_woken_by_a_write(db):
    with Memory(db, worker_interval=3600) as memory:
        for count, text in enumerate(["My puppy chewed the sofa", "Taxes are due"], start=1):
            memory.add(text, conversation="team", sender="ana")
            eventually(lambda count=count: memory.status().embedded == count)
        assert "puppy" in memory.search("dog", conversation="team")[0].message.text
        eventually(lambda: memory.status().counters.get("worker.units") == 2)


def test_a_write_never_waits_for_the_embedder(opened):
    entered, free = threading.Event(), threading.Event()
    memory = opened(Hooked(lambda _: (entered.set(), free.wait(60))), worker=True)
    memory.add_many([message("m1")])
    assert entered.wait(60)
    memory.add_many([message("m2", "the boiler broke")])
    assert ids(memory.search("boiler", conversation="team"))[0] == "m2"
    free.set()


def test_the_worker_finds_what_another_process_wrote(opened):
    worker = opened(Hashing(), worker=True, worker_interval=0.05)
    opened(Hashing("another model")).add_many([message("m1")])
    eventually(lambda: worker.status().embedded == 1)


def test_lazy_mode_embeds_only_the_scope_of_a_search(opened):
    memory = opened(embedder := Hashing(), lazy=True, worker=True)
    memory.add_many([message("a"), message("b", conversation="other")])
    assert memory.search("words", conversation="team")[0].similarity is not None
    assert "words of b" not in embedder.seen


def test_newest_first_and_the_same_text_once(opened):
    memory = opened(embedder := Hashing(), worker_batch_size=1)
    memory.add_many([message("b", "mid", minute=2), message("c", "new", minute=3)])
    memory.add_many([message("a", "old", minute=1), message("d", "new", conversation="other")])
    memory.add_many([message("blank", " ")])
    report = memory.index()
    assert (report.embedded, report.reused, report.skipped) == (3, 1, 1)
    assert embedder.seen == ["new", "mid", "old"]
    assert memory.index().done == 0


def test_one_conversation_on_demand(opened):
    memory = opened(Hashing())
    memory.add_many([message("a"), message("b", conversation="other")])
    assert (memory.index("other").embedded, memory.status().backlog) == (1, 1)
    assert (memory.rebuild("other").reused, memory.status().backlog) == (1, 1)
    with pytest.raises(NotFoundError):
        memory.rebuild("typo")


def test_two_embedders_of_one_size_never_mix(opened):
    old = opened(Hashing("old"))
    old.add_many([message("a", "green tea"), message("b", "black coffee")])
    old.index()
    new = opened(Hashing("new"))
    hit = new.search("green tea", conversation="team")[0]
    assert (hit.message.id, hit.similarity) == ("a", None)
    assert new.rebuild().embedded == 2
    assert new.search("green tea", conversation="team")[0].similarity == pytest.approx(1, abs=0.01)
    assert old.status().embedded == 0


@pytest.mark.parametrize("error", [ValueError, RuntimeError])
def test_one_bad_text_blocks_nothing(opened, error):
    def refuse(texts):
        if "poison" in texts:
            raise error

    memory = opened(Hooked(refuse))
    memory.add_many([*(message(str(n)) for n in range(9)), message("bad", "poison")])
    report = memory.index()
    assert (report.embedded, report.skipped) == (9, 1)
    assert ids(memory.search("poison", conversation="team"))[0] == "bad"


@pytest.mark.parametrize("error", [ValueError, ConnectionError])
def test_an_embedder_that_is_down_loses_nothing(opened, error):
    def fail(_):
        raise error

    memory = opened(embedder := Hooked(fail))
    memory.add_many([message("a"), message("b")])
    with pytest.raises(EmbedderError):
        memory.index()
    embedder.hook = len
    assert memory.index().embedded == 2


def test_workers_share_the_backlog_and_do_nothing_twice(opened):
    both = threading.Barrier(2, timeout=60)
    embedders = [Hooked(None), Hooked(None)]
    for embedder in embedders:
        embedder.hook = lambda _, me=embedder: me.seen or both.wait()
    workers = [opened(embedder, worker_batch_size=5) for embedder in embedders]
    workers[0].add_many(message(str(n), f"text {n % 40}", minute=n) for n in range(120))
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(Memory.index, workers))
    assert sorted(embedders[0].seen + embedders[1].seen) == sorted(f"text {n}" for n in range(40))
    assert sum(report.done for report in reports) == 120


def test_a_slow_worker_keeps_its_share(opened):
    entered = threading.Event()
    slow = opened(Hooked(lambda _: (entered.set(), time.sleep(2))), worker_lease=1.5)
    slow.add_many([message("a")])
    with ThreadPoolExecutor() as pool:
        pool.submit(slow.index)
        assert entered.wait(60)
        assert opened(Hashing()).index().done == 0
    assert slow.status().backlog == 0


DIES_WHILE_EMBEDDING = """
import os, sys, types, backscroll
embedder = types.SimpleNamespace(name="hashing", embed=lambda texts: os._exit(9))
backscroll.Memory(sys.argv[1], embedder=embedder, worker=False, worker_lease=0.3).index()
"""


def test_a_dead_workers_share_is_picked_up(db, opened):
    memory = opened(Hashing())
    memory.add_many([message("a"), message("b")])
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_EMBEDDING, db]).returncode == 9
    assert memory.index().embedded == 2


def test_units_of_an_earlier_analyser_are_made_anew(opened):
    memory = opened(Hashing())
    memory.add_many([message("a", "boiler")])
    with memory.db.write() as sql:
        sql.run("UPDATE shelves SET analyser = 0")
        sql.run("UPDATE units SET terms = :none", none=b"")
    opened(Hashing("other"), worker=True)
    eventually(lambda: memory.search("boiler", conversation="team"))
