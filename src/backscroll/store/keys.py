"""The server's keys, stored as digests."""

import json
from dataclasses import dataclass
from datetime import datetime

from backscroll.messages import from_micros, to_micros
from backscroll.store import members
from backscroll.store.database import Row, Sql

_COLUMNS = "id, name, person, collections, created_at"


@dataclass(frozen=True, slots=True, kw_only=True)
class Key:
    """A user key is bound to `user`. A service key has none, and acts for anyone."""

    id: str
    name: str | None = None
    user: str | None = None
    collections: tuple[str, ...] = ()
    created_at: datetime


def add(sql: Sql, key: Key, digest: str) -> None:
    if key.user is not None:
        members.add_people(sql, [key.user])
    row = (key.id, key.name, key.user, json.dumps(key.collections), to_micros(key.created_at))
    sql.insert("api_keys", ("digest", *_COLUMNS.split(", ")), [(digest, *row)])


def find(sql: Sql, digest: str) -> Key | None:
    row = sql.row(f"SELECT {_COLUMNS} FROM api_keys WHERE digest = :digest", digest=digest)
    return _to_key(row) if row else None


def exists(sql: Sql, id: str) -> bool:
    return sql.row("SELECT 1 FROM api_keys WHERE id = :id", id=id) is not None


def every(sql: Sql) -> list[Key]:
    return [_to_key(row) for row in sql.rows(f"SELECT {_COLUMNS} FROM api_keys ORDER BY 5, 1")]


def delete(sql: Sql, id: str) -> bool:
    return sql.run("DELETE FROM api_keys WHERE id = :id", id=id) > 0


def _to_key(row: Row) -> Key:
    id, name, user, collections, created_at = row
    attached = tuple(json.loads(collections))
    return Key(
        id=id, name=name, user=user, collections=attached, created_at=from_micros(created_at)
    )
