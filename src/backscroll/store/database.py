"""What the two stores have in common.

Queries are in Postgres's dialect, with `:named` parameters. `IN :name` takes a list, and
`FOR UPDATE` falls away on SQLite, where a write holds the whole database.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from hashlib import blake2b
from importlib.resources import files
from typing import Any

from backscroll.errors import StoreError

Row = tuple[Any, ...]


class Sql(ABC):
    """A connection, borrowed for one read or one transaction."""

    @abstractmethod
    def rows(self, query: str, /, **params: Any) -> list[Row]: ...

    @abstractmethod
    def run(self, query: str, /, **params: Any) -> int:
        """Run a statement, and return how many rows it changed."""

    @abstractmethod
    def many(self, query: str, params: Iterable[dict[str, Any]]) -> None:
        """Run a statement once for each set of parameters."""

    @abstractmethod
    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Insert new rows in the fastest way that the store has."""

    @abstractmethod
    def script(self, statements: str) -> None: ...

    @abstractmethod
    def tables(self) -> list[str]: ...

    def row(self, query: str, /, **params: Any) -> Row | None:
        rows = self.rows(query, **params)
        return rows[0] if rows else None

    def value(self, query: str, /, **params: Any) -> Any:
        row = self.row(query, **params)
        return row[0] if row else None

    def column(self, query: str, /, **params: Any) -> list[Any]:
        return [row[0] for row in self.rows(query, **params)]


class Database(ABC):
    name: str  # safe to show: no password

    def __init__(self) -> None:
        self._process = os.getpid()
        self._is_closed = False

    @abstractmethod
    def read(self) -> AbstractContextManager[Sql]:
        """Each statement sees all that was committed before it."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Sql]:
        """All statements see the same moment."""

    @abstractmethod
    def write(self, *, alone: bool = False, durable: bool = True) -> AbstractContextManager[Sql]:
        """One transaction, durable once the block ends. Do not nest these.

        With `alone`, no other write runs meanwhile: for changes that no shelf's lock covers.
        `durable=False` does not wait for the disk. It is for bookkeeping that can be done again,
        and never for a write that raises a revision, which a cache may already have seen.
        """

    @abstractmethod
    def size(self) -> int:
        """Bytes on disk."""

    @abstractmethod
    def _release(self) -> None:
        """Close the connections."""

    def close(self) -> None:
        self._is_closed = True
        if os.getpid() == self._process:  # a forked child would hang up its parent's connections
            self._release()

    def _check_usable(self) -> None:
        if self._is_closed:
            raise StoreError("This Memory is closed: open a new one.")
        if os.getpid() != self._process:
            raise StoreError("This Memory was opened before a fork: open one in each process.")

    def wipe(self, *, wait: bool = True) -> bool:
        """Clear deleted words out of the database's files. False if some may remain."""
        return False

    def index_vectors(self, model: int, *, over_bytes: int) -> None:  # noqa: B027
        """Prepare `nearest` for the shelves whose vectors do not fit the cache."""

    def nearest(self, shelf: int, model: int, vector: bytes, count: int) -> list[int] | None:
        """Units near an int8 vector, or None where the caller has to scan for them."""
        return None

    def _pending_migrations(self, sql: Sql) -> list[tuple[int, str]]:
        tables = sql.tables()
        if tables and "backscroll" not in tables:
            raise StoreError(f"{self.name} is not a Backscroll database: choose another with --db.")
        version = sql.value("SELECT version FROM backscroll") if tables else 0
        known = migrations()
        if version > len(known):
            raise StoreError(f"{self.name} comes from a newer Backscroll: upgrade this one.")
        return list(enumerate(known, start=1))[version:]

    def _migrate(self, sql: Sql) -> None:
        """The caller holds a lock, since processes may start together."""
        for version, statements in self._pending_migrations(sql):
            sql.script(statements)
            sql.run("UPDATE backscroll SET version = :version", version=version)


def migrations() -> list[str]:
    """One script a format version: the files of its folder, in order."""
    return [
        "\n".join(file.read_text("utf-8") for file in sorted(folder.iterdir(), key=str))
        for folder in sorted(files(__package__).joinpath("migrations").iterdir(), key=str)
    ]


def digest(text: str) -> int:
    """A 64-bit fingerprint, which fits an integer column on both stores."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
