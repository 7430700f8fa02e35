import pytest

from backscroll import Memory


@pytest.fixture
def quick(model):
    """Settings under which rooms answer soon. Recall has tests of its own."""
    return {
        "openai_base_url": model.url,
        "worker": False,
        "recall_enabled": False,
        "room_quiet": 0.05,
        "poll_interval": 0.02,
    }


@pytest.fixture
def memory(db, quick):
    with Memory(db, **quick) as memory:
        yield memory
