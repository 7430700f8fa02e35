"""The embedded store: one file, shared by any number of threads and processes."""

import json
import logging
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw

from backscroll.errors import StoreError
from backscroll.store.database import Database, Row, Sql
from backscroll.store.sqlite_pool import Pool

logger = logging.getLogger(__name__)

BUSY_SECONDS = 60
WIPE_WAIT_MS = 1000  # a checkpoint stalls writers while it waits for a reader
SCHEMA_SPELLINGS = {
    "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "BYTEA": "BLOB",
    "/* clustered */": "WITHOUT ROWID",
}


@lru_cache(maxsize=1024)
def translate(query: str) -> str:
    query = re.sub(r"\bIN (:\w+)", r"IN (SELECT value FROM json_each(\1))", query)
    query = re.sub(r"unnest\(CAST\((:\w+) [^)]+\)\) AS value", r"value FROM json_each(\1)", query)
    query = re.sub(r"\bGREATEST\(", "max(", re.sub(r"\bLEAST\(", "min(", query))
    return re.sub(r"\bFOR (NO KEY )?UPDATE( OF \w+)?( SKIP LOCKED)?", "", query)


def bind(params: dict[str, Any]) -> dict[str, Any]:
    return {
        name: json.dumps(list(value)) if isinstance(value, list | tuple | set) else value
        for name, value in params.items()
    }


def connect(path: Path) -> apsw.Connection:
    connection = apsw.Connection(str(path), statementcachesize=256)
    connection.set_busy_timeout(BUSY_SECONDS * 1000)
    # Deleted text stays in the file unless every connection that writes has secure_delete.
    connection.execute(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000"
    ).fetchall()
    return connection


class SqliteSql(Sql):
    def __init__(self, connection: apsw.Connection) -> None:
        self.connection = connection

    def rows(self, query: str, /, **params: Any) -> list[Row]:
        return self.connection.execute(translate(query), bind(params)).fetchall()

    def run(self, query: str, /, **params: Any) -> int:
        self.rows(query, **params)
        return self.connection.changes()

    def many(self, query: str, params: Iterable[dict[str, Any]]) -> None:
        self.connection.executemany(translate(query), map(bind, params))

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        marks = ", ".join("?" * len(columns))
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"
        self.connection.executemany(query, map(tuple, rows))

    def script(self, statements: str) -> None:
        for postgres, sqlite in SCHEMA_SPELLINGS.items():
            statements = statements.replace(postgres, sqlite)
        self.connection.execute(statements)

    def tables(self) -> list[str]:
        return self.column("SELECT name FROM sqlite_schema WHERE type = 'table'")


class Sqlite(Database):
    def __init__(self, location: str) -> None:
        super().__init__()
        # A real `:memory:` database could not be shared with the worker's connection.
        self._scratch = TemporaryDirectory() if location == ":memory:" else None
        self.path = Path(f"{self._scratch.name}/db" if self._scratch else location)
        self.path = self.path.expanduser().resolve()
        self.name = location
        self._pool = Pool(partial(connect, self.path))
        self._file: os.stat_result | None = None
        self._writing = threading.Lock()  # hands over at once, where SQLite's own lock polls
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)  # it holds private words
        except OSError as error:
            raise StoreError(f"Cannot create {self.name}: {error.strerror}.") from error
        with self.snapshot() as sql:
            self._file = self.path.stat()  # only now: opening makes a container copy the file
            if not self._pending_migrations(sql):
                return
        with self.write() as sql:
            self._migrate(sql)

    @contextmanager
    def read(self) -> Iterator[SqliteSql]:
        self._check_usable()
        try:
            with self._pool.connection() as connection:
                yield SqliteSql(connection)
        except apsw.Error as error:
            raise StoreError(self._explain(error)) from error

    def _check_usable(self) -> None:
        super()._check_usable()
        # SQLite would go on acknowledging writes to a file that nobody can open again.
        with suppress(OSError):
            if self._file is None or os.path.samestat(self._file, self.path.stat()):
                return
        raise StoreError(f"{self.name} was deleted or replaced while in use: open it again.")

    @contextmanager
    def snapshot(self) -> Iterator[SqliteSql]:
        with self.read() as sql:
            sql.run("BEGIN")
            yield sql

    @contextmanager
    def write(self, *, alone: bool = False, durable: bool = True) -> Iterator[SqliteSql]:
        self._check_usable()  # before the lock, which a fork may have copied while it was held
        with self._writing, self.read() as sql:
            self._use_wal(sql)
            sql.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            sql.run("BEGIN IMMEDIATE")  # a read that turns into a write can fail without waiting
            yield sql
            sql.run("COMMIT")

    def _use_wal(self, sql: SqliteSql) -> None:
        # The switch ignores the busy timeout. Whoever holds the file makes it, now or next time.
        with suppress(apsw.BusyError):
            sql.run("PRAGMA journal_mode = WAL")

    def wipe(self, *, wait: bool = True) -> bool:
        with self._writing, self.read() as sql:
            sql.connection.set_busy_timeout(WIPE_WAIT_MS if wait else 0)
            try:
                is_busy = sql.value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                sql.connection.set_busy_timeout(BUSY_SECONDS * 1000)
        if is_busy and wait:
            logger.warning("erased_words_still_in_files", extra={"reason": "a reader holds them"})
        return not is_busy

    def size(self) -> int:
        with self.read() as sql:
            return int(sql.value("PRAGMA page_count") * sql.value("PRAGMA page_size"))

    def _release(self) -> None:
        self._pool.close()
        if self._scratch:
            self._scratch.cleanup()

    def _explain(self, error: apsw.Error) -> str:
        match error:
            case apsw.NotADBError():
                return f"{self.name} is not a Backscroll database: choose another with --db."
            case apsw.FullError():
                return f"The disk that holds {self.name} is full: free some space and try again."
            case apsw.BusyError():
                return f"Another program has locked {self.name} for {BUSY_SECONDS} s: stop it."
            case apsw.CantOpenError() | apsw.ReadOnlyError():
                return f"Cannot write to {self.name}: it must be a file that you may change."
            case apsw.CorruptError():
                return f"{self.name} is damaged: restore it from an export or a backup."
        return f"SQLite failed on {self.name}: {error}"
