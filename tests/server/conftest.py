import pytest

from tests.server.serving import serving


@pytest.fixture
def served(tmp_path, model):
    with serving(tmp_path / "chat.db", openai_base_url=model.url, room_quiet=0.05) as served:
        yield served


@pytest.fixture
def served_on_both(db, model):
    with serving(db, openai_base_url=model.url) as served:
        yield served
