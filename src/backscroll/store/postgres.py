"""The shared store: Postgres with pgvector, in a schema of Backscroll's own."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from math import inf
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from backscroll.errors import InputError, StoreError
from backscroll.store import hnsw
from backscroll.store.database import Database, Row, Sql, digest

SCHEMA = "backscroll"
CONNECT_SECONDS = 10
TRUSTED_SECONDS = 5  # no firewall drops a connection in silence this soon
COPY_FROM_ROWS = 8  # below this, COPY's extra round trips cost more than it saves
MIGRATION_LOCK = digest("backscroll migrations")
WRITE_LOCK = digest("backscroll writes")


@lru_cache(maxsize=1024)
def translate(query: str) -> str:
    query = re.sub(r"\bNOT IN (:\w+)", r"<> ALL(\1)", query.replace("%", "%%"))
    query = re.sub(r"\bIN (:\w+)", r"= ANY(\1)", query)
    return re.sub(r"(?<![:\w]):([A-Za-z_]\w*)", r"%(\1)s", query)


def bind(params: dict[str, Any]) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple | set) else value
        for name, value in params.items()
    }


class PostgresSql(Sql):
    def __init__(self, connection: psycopg.Connection[Row]) -> None:
        self.connection = connection

    def rows(self, query: str, /, **params: Any) -> list[Row]:
        return self.connection.execute(translate(query), bind(params), binary=True).fetchall()

    def run(self, query: str, /, **params: Any) -> int:
        return self.connection.execute(translate(query), bind(params)).rowcount

    def many(self, query: str, params: Iterable[dict[str, Any]]) -> None:
        if bound := [bind(each) for each in params]:
            self.connection.cursor().executemany(translate(query), bound)

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        target = f"{table} ({', '.join(columns)})"
        if len(rows) < COPY_FROM_ROWS:
            query = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})"
            for row in rows:
                self.connection.execute(query, row)
            return
        with self.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def script(self, statements: str) -> None:
        self.connection.execute(statements)

    def tables(self) -> list[str]:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = :schema"
        return self.column(query, schema=SCHEMA)


class Postgres(Database):
    def __init__(self, url: str, *, pool_size: int) -> None:
        super().__init__()
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:  # its message would quote the password
            raise InputError("Write the URL as postgresql://user:password@host/database.") from None
        self.name = f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"
        options: dict[str, Any] = {"autocommit": True, "connect_timeout": CONNECT_SECONDS}
        # A pool would hide why the first connection failed.
        with self._explained(), psycopg.connect(url, **options) as connection:
            self._open(connection)
        self._last_used = WeakKeyDictionary[psycopg.Connection[Row], float]()
        self._pool = ConnectionPool(
            url,
            kwargs=options,
            min_size=1,
            max_size=pool_size,
            timeout=CONNECT_SECONDS,
            reconnect_timeout=CONNECT_SECONDS,
            configure=configure,
            check=self._check_alive,
            open=True,
        )

    def _check_alive(self, connection: psycopg.Connection[Row]) -> None:
        now = time.monotonic()
        try:
            if now - self._last_used.get(connection, -inf) > TRUSTED_SECONDS:
                ConnectionPool.check_connection(connection)
            else:  # without a round trip: a server that hangs up sends its reason, then the end
                connection.pgconn.consume_input()
                connection.pgconn.consume_input()
            self._last_used[connection] = now
        except psycopg.Error:
            # After a restart all are dead. Found one by one, with pauses, they outlast the timeout.
            self._pool.check()
            raise

    def _open(self, connection: psycopg.Connection[Row]) -> None:
        sql = PostgresSql(connection)
        configure(connection)
        with connection.transaction():
            sql.run("SELECT pg_advisory_xact_lock(:lock)", lock=MIGRATION_LOCK)
            if self._pending_migrations(sql):
                create_schema(sql)
                configure(connection)
                self._migrate(sql)
                sql.script(hnsw.AS_HALFVEC)

    @contextmanager
    def read(self) -> Iterator[PostgresSql]:
        self._check_usable()
        with self._explained(), self._pool.connection() as connection:
            yield PostgresSql(connection)

    @contextmanager
    def snapshot(self) -> Iterator[PostgresSql]:
        with self.read() as sql, sql.connection.transaction():
            sql.script("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield sql

    @contextmanager
    def write(self, *, alone: bool = False, durable: bool = True) -> Iterator[PostgresSql]:
        with self.read() as sql, sql.connection.transaction():
            lock = f"pg_advisory_xact_lock{'' if alone else '_shared'}({WRITE_LOCK})"
            hurry = "" if durable else ", set_config('synchronous_commit', 'off', true)"
            sql.run(f"SELECT {lock}{hurry}")
            yield sql

    def index_vectors(self, model: int, *, over_bytes: int) -> None:
        with self.read() as sql:
            hnsw.maintain(sql, model, over_bytes)

    def nearest(self, shelf: int, model: int, vector: bytes, count: int) -> list[int] | None:
        with self.snapshot() as sql:
            return hnsw.nearest(sql, shelf, model, vector, count)

    def size(self) -> int:
        with self.read() as sql:
            query = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
                       WHERE relnamespace = to_regnamespace(:schema) AND relkind = 'r'"""
            return int(sql.value(query, schema=SCHEMA))

    def _release(self) -> None:
        self._pool.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.InsufficientPrivilege as error:
            raise StoreError(
                f"Postgres refused: {summary(error)}. As its administrator, run "
                f"`CREATE SCHEMA IF NOT EXISTS {SCHEMA}; GRANT ALL ON SCHEMA {SCHEMA} TO <role>; "
                f"GRANT ALL ON ALL TABLES IN SCHEMA {SCHEMA} TO <role>`."
            ) from error
        except psycopg.Error as error:
            # The cause is left out of tracebacks, as its detail can quote a row.
            raise StoreError(f"Postgres at {self.name} failed: {summary(error)}") from None


def configure(connection: psycopg.Connection[Row]) -> None:
    PostgresSql(connection).run(
        """SELECT set_config('search_path', concat_ws(', ', CAST(:schema AS TEXT), (
                      SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'
                  )), false),
                  set_config('default_transaction_isolation', 'read committed', false),
                  set_config('jit', 'off', false)""",
        schema=SCHEMA,
    )


def create_schema(sql: PostgresSql) -> None:
    # `IF NOT EXISTS` would ask for privileges that a prepared database does not need.
    if not sql.value("SELECT to_regnamespace(:schema) IS NOT NULL", schema=SCHEMA):
        sql.script(f"CREATE SCHEMA {SCHEMA}")
    if not sql.value("SELECT has_schema_privilege(:schema, 'CREATE')", schema=SCHEMA):
        raise psycopg.errors.InsufficientPrivilege(f"permission denied for schema {SCHEMA}")
    installed = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
    if not sql.value(installed):
        try:
            sql.script(f"CREATE EXTENSION vector SCHEMA {SCHEMA}")
        except psycopg.DatabaseError as error:
            raise StoreError(
                f"pgvector is not ready ({summary(error)}): install it on the server, then run "
                "`CREATE EXTENSION vector` in this database as a superuser."
            ) from error
    if tuple(map(int, sql.value(installed).split(".")[:2])) < (0, 8):
        raise StoreError("pgvector must be 0.8 or later: run `ALTER EXTENSION vector UPDATE`.")


def summary(error: psycopg.Error) -> str:
    return error.diag.message_primary or str(error).partition("\n")[0]
