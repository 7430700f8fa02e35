import os
import subprocess
import sys

import pytest

from backscroll import Memory
from backscroll.errors import StoreError
from tests.core.helpers import ids, message

FORKS = """
import os, sys
from backscroll import BackscrollError, Memory

def add(memory, id):
    memory.add("hi", conversation="team", sender="ana", id=id)

parent = Memory(sys.argv[1], worker=False)
add(parent, "parent")
(from_child, to_parent), (from_parent, to_child) = os.pipe(), os.pipe()
if os.fork() == 0:
    os.close(to_child)
    try:
        add(parent, "inherited")
    except BackscrollError as error:
        print(error, flush=True)
    own = Memory(sys.argv[1], worker=False)
    add(own, "child")
    os.close(to_parent), os.read(from_parent, 1)
    add(own, "orphan")
    os._exit(0)
os.close(to_parent), os.read(from_child, 1)
add(parent, "parent again")
parent.close()
os.close(to_child), os.wait()
"""


def run(script, db):
    command = [sys.executable, "-c", script, db]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows does not fork")
def test_a_forked_child_needs_its_own_memory_and_loses_nothing(db):
    assert "open one in each process" in run(FORKS, db).stdout
    with Memory(db, worker=False) as memory:
        assert ids(memory.history("team")) == ["parent", "child", "parent again", "orphan"]


def test_a_program_that_never_closes_its_memory_ends_quietly(db):
    script = """import sys, backscroll
backscroll.Memory(sys.argv[1]).add("hi", conversation="team", sender="ana")"""
    assert run(script, db).stderr == ""


def test_a_closed_memory_says_so(memory):
    memory.close()
    with pytest.raises(StoreError, match="open a new one"):
        memory.history("team")


def test_no_write_is_acknowledged_to_a_deleted_file(sqlite_memory, tmp_path):
    sqlite_memory.add_many([message("old")])
    for file in tmp_path.glob("chat.db*"):
        file.unlink()
    with Memory("chat.db", worker=False) as new:
        new.add_many([message("new")])
        with pytest.raises(StoreError, match="deleted or replaced"):
            sqlite_memory.add_many([message("lost")])
        sqlite_memory.close()
        with Memory("chat.db", worker=False) as third:
            assert ids(third.history("team")) == ["new"]
