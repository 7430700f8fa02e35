import pytest

from backscroll import Memory

QUICK = {"worker": False, "poll_interval": 0.02}


@pytest.fixture
def memory(db):
    with Memory(db, **QUICK) as memory:
        yield memory


@pytest.fixture
def open_sqlite(tmp_path):
    opened = []

    def open(**settings):
        opened.append(Memory(tmp_path / "chat.db", **QUICK, **settings))
        return opened[-1]

    yield open
    for memory in opened:
        memory.close()
