import random
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from backscroll import Memory, Message
from backscroll.errors import InputError, StoreError
from backscroll.indexing.analysis import analyse
from backscroll.store import log, shelves
from tests.conftest import new_postgres_database
from tests.core.helpers import ids, message

ADDS_ONE = """
import sys, backscroll
print(flush=True), input()
backscroll.Memory(sys.argv[1], worker=False).add("hi", conversation="team", sender="ana")
"""


def test_processes_can_start_together_on_an_empty_database(db):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", ADDS_ONE, db], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda process: process.communicate("\n"), processes))
    assert [process.returncode for process in processes] == [0, 0, 0]
    with Memory(db, worker=False) as memory:
        assert len(memory.history("team")) == 3


def test_it_keeps_to_its_own_schema(postgres_url):
    Memory(postgres_url, worker=False).close()
    with psycopg.connect(postgres_url) as connection:
        public = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"
        assert connection.execute(public).fetchall() == []


def test_unique_keys_of_shelved_tables_lead_with_the_shelf(postgres_url):
    with Memory(postgres_url, worker=False) as memory, memory.db.read() as sql:
        leading = sql.rows(
            """SELECT indexrelid::regclass::text, indkey[0] = attnum
               FROM pg_index JOIN pg_attribute ON attrelid = indrelid
               WHERE indisunique AND attname = 'shelf' AND attnotnull"""
        )
    assert len(leading) > 10
    assert [name for name, leads in leading if not leads] == []


def test_a_slow_commit_is_not_skipped(postgres_url):
    with Memory(postgres_url, worker=False) as memory, ThreadPoolExecutor() as pool:
        memory.add_many([message("first")])
        with memory.db.write() as sql:
            shelf = shelves.lock(sql, "conversation", ["team"])["team"]
            log.append(sql, shelf, analyse([message("slow")]))
            later = pool.submit(memory.add_many, [message("later")])
            memory.add_many([message("elsewhere", conversation="other")])
            assert ids(memory.search("words", user="ana", conversation="team")) == ["first"]
        later.result()
        assert len(memory.search("words", conversation="team")) == 3


def test_batches_and_erasures_do_not_deadlock(postgres_url):
    def work(seed):
        chance = random.Random(seed)
        for turn in range(25):
            places = chance.sample("abcdef", 3)
            senders = chance.sample([f"{turn}-{n}" for n in range(3)], 3)
            memory.add_many(
                Message(text="hi", conversation=place, sender=sender)
                for place, sender in zip(places, senders, strict=True)
            )
            if chance.random() < 0.3:
                memory.forget_conversation(places[0])

    with Memory(postgres_url, worker=False) as memory, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
        assert memory.status().messages == memory.status().units


def test_lost_connections_are_replaced(postgres_url):
    with Memory(postgres_url, worker=False) as memory:
        with ExitStack() as held:
            for _ in range(memory.settings.pool_size):
                held.enter_context(memory.db.read())
        with psycopg.connect(postgres_url) as connection:
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        assert memory.add_many([message("b")]).added == 1


def test_a_missing_privilege_or_extension_names_the_fix():
    role = f"backscroll_test_{uuid.uuid4().hex}"
    with new_postgres_database() as url, psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'hunter2'")
        theirs = f"{url}{'&' if '?' in url else '?'}user={role}&password=hunter2"
        try:
            with pytest.raises(StoreError, match="CREATE SCHEMA"):
                Memory(theirs)
            admin.execute(f"CREATE SCHEMA backscroll; GRANT ALL ON SCHEMA backscroll TO {role}")
            with pytest.raises(StoreError, match="CREATE EXTENSION vector"):
                Memory(theirs)
            admin.execute("CREATE EXTENSION vector")
            with Memory(theirs, worker=False) as memory:
                assert memory.add_many([message("a")]).added == 1
                assert "hunter2" not in repr(memory.status()) + repr(memory.settings)
        finally:
            admin.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


def test_bad_addresses_never_show_the_password(postgres_url):
    server = "{host}:{port}".format_map({"port": 5432} | conninfo_to_dict(postgres_url))
    for url in (f"postgresql://nobody:hunter2@{server}/missing", "postgresql://a:hunter2%@[/b"):
        with pytest.raises((StoreError, InputError)) as raised:
            Memory(url)
        assert "hunter2" not in str(raised.value)
