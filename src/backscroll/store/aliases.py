"""Other ids for a person or a conversation. An alias always points straight at the real id."""

from collections.abc import Collection
from typing import Literal

from backscroll.store.database import Sql

Kind = Literal["person", "conversation"]


def targets(sql: Sql, kind: Kind, ids: Collection[str]) -> dict[str, str]:
    """The real id of each."""
    query = "SELECT alias, target FROM aliases WHERE kind = :kind AND alias IN :ids"
    return {id: id for id in ids} | dict(sql.rows(query, kind=kind, ids=list(ids)))


def target(sql: Sql, kind: Kind, id: str) -> str:
    query = "SELECT target FROM aliases WHERE kind = :kind AND alias = :id"
    return str(sql.value(query, kind=kind, id=id) or id)


def pointing_at(sql: Sql, kind: Kind, target: str) -> list[str]:
    query = "SELECT alias FROM aliases WHERE kind = :kind AND target = :target ORDER BY alias"
    return sql.column(query, kind=kind, target=target)


def add(sql: Sql, kind: Kind, alias: str, target: str) -> None:
    names = {"kind": kind, "alias": alias, "target": target}
    sql.run("UPDATE aliases SET target = :target WHERE kind = :kind AND target = :alias", **names)
    sql.run("INSERT INTO aliases VALUES (:kind, :alias, :target) ON CONFLICT DO NOTHING", **names)


def delete(sql: Sql, kind: Kind, target: str) -> None:
    sql.run("DELETE FROM aliases WHERE kind = :kind AND target = :target", kind=kind, target=target)
