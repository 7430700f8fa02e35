import os
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, settings

from backscroll import Memory
from tests.stand_ins.openai import OpenAIStandIn

POSTGRES = os.environ.get("BACKSCROLL_TEST_POSTGRES")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_sessionstart():
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "BACKSCROLL_")) and not name.startswith("BACKSCROLL_TEST_"):
            del os.environ[name]


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    """No test reads a developer's .env or touches their default database."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BACKSCROLL_DB", str(tmp_path / "default.db"))


def require(present, remedy):
    """Skip a test that needs a missing program. CI has them all, and skips nothing."""
    if not present:
        (pytest.fail if os.environ.get("BACKSCROLL_TEST_EVERYTHING") else pytest.skip)(remedy)


@contextmanager
def new_postgres_database():
    require(POSTGRES, "set BACKSCROLL_TEST_POSTGRES to test on Postgres")
    import psycopg

    name = f"backscroll_test_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(POSTGRES)._replace(path=f"/{name}").geturl()
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _shared_postgres():
    with new_postgres_database() as url:
        yield url


@pytest.fixture
def postgres_url(_shared_postgres):
    """An empty database. Dropping the schema is much quicker than making a database."""
    import psycopg

    with psycopg.connect(_shared_postgres, autocommit=True) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        connection.execute("DROP SCHEMA IF EXISTS backscroll CASCADE")
    return _shared_postgres


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """The location of an empty database, on each store in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "chat.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def memory(db):
    with Memory(db, worker=False) as memory:
        yield memory


@pytest.fixture
def sqlite_memory(tmp_path):
    with Memory(tmp_path / "chat.db", worker=False) as memory:
        yield memory


@pytest.fixture
def model():
    with OpenAIStandIn() as stand_in:
        yield stand_in
