"""The embedding models that vectors came from."""

from backscroll.store.database import Database, Sql

_KEY = "SELECT key FROM models WHERE name = :name"


def find(sql: Sql, name: str) -> int | None:
    """None until the model has been used to index."""
    key: int | None = sql.value(_KEY, name=name)
    return key


def register(db: Database, name: str) -> int:
    with db.read() as sql:
        if key := find(sql, name):
            return key
    with db.write() as sql:
        sql.run("INSERT INTO models (name) VALUES (:name) ON CONFLICT DO NOTHING", name=name)
        return int(sql.value(_KEY, name=name))
