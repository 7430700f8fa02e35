"""Shelves: conversations and collections, their locks and their revisions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from backscroll.store.database import Sql
from backscroll.text import terms

Kind = Literal["conversation", "collection"]

BEGINNING = -(2**62)  # a `since` before any message


class Shelf(NamedTuple):
    """A shelf as one reader may see it: what was sent from `since` on."""

    key: int
    id: str
    revision: int
    since: int = BEGINNING
    owner: str | None = None


@dataclass(slots=True)
class Locked:
    """A shelf whose row this transaction holds."""

    key: int
    id: str
    revision: int
    owner: str | None


def find(sql: Sql, kind: Kind, ids: Collection[str]) -> list[Shelf]:
    query = "SELECT key, id, revision, owner FROM shelves WHERE kind = :kind AND id IN :ids"
    return _readable(sql.rows(query + " ORDER BY key", kind=kind, ids=list(ids)))


def every(sql: Sql, kind: Kind) -> list[Shelf]:
    query = """SELECT key, id, revision, owner FROM shelves
               WHERE kind = :kind AND parent IS NULL ORDER BY key"""
    return _readable(sql.rows(query, kind=kind))


def _readable(rows: list[tuple[int, str, int, str | None]]) -> list[Shelf]:
    return [Shelf(key, id, revision, BEGINNING, owner) for key, id, revision, owner in rows]


def of_member(sql: Sql, person: str, ids: Collection[str] | None = None) -> list[Shelf]:
    """The conversations that a person is in now, of those named."""
    query = f"""SELECT key, id, revision, since, owner FROM members JOIN shelves ON key = shelf
                WHERE person = :person AND active
                {"" if ids is None else "AND kind = 'conversation' AND id IN :ids"} ORDER BY key"""
    return [Shelf(*row) for row in sql.rows(query, person=person, ids=list(ids or ()))]


def refreshed(sql: Sql, stale: Collection[Shelf]) -> list[Shelf]:
    """The same shelves, at their latest revisions."""
    query = "SELECT key, revision FROM shelves WHERE key IN :keys"
    latest: dict[int, int] = dict(sql.rows(query, keys=[shelf.key for shelf in stale]))
    return [shelf._replace(revision=latest.get(shelf.key, shelf.revision)) for shelf in stale]


def attached_to(sql: Sql, parents: Collection[Shelf]) -> list[Shelf]:
    """The files sent in these conversations, from each one's `since` on."""
    since = {parent.key: parent.since for parent in parents}
    rows = sql.rows(
        """SELECT key, s.id, revision, parent, sent_at
           FROM shelves s JOIN messages ON shelf = parent AND seq = parent_item
           WHERE parent IN :parents ORDER BY key""",
        parents=list(since),
    )
    return [Shelf(*row[:3]) for row in rows if row[4] >= since[row[3]]]


def lock(sql: Sql, kind: Kind, ids: Collection[str]) -> dict[str, Locked]:
    """Lock those that exist. Everyone locks in order of id, so no two wait for each other."""
    rows = sql.rows(
        """SELECT key, id, revision, owner FROM shelves WHERE kind = :kind AND id IN :ids
           ORDER BY id FOR NO KEY UPDATE""",
        kind=kind,
        ids=list(ids),
    )
    return {row[1]: Locked(*row) for row in rows}


def lock_keys(sql: Sql, keys: Collection[int]) -> list[Locked]:
    query = """SELECT key, id, revision, owner FROM shelves WHERE key IN :keys
               ORDER BY kind DESC, id FOR NO KEY UPDATE"""
    return [Locked(*row) for row in sql.rows(query, keys=list(keys))]


def lock_or_create(sql: Sql, kind: Kind, ids: Collection[str]) -> dict[str, Locked]:
    if len(ids) > 1:  # create before taking any lock, which keeps the order
        for id in sorted(set(ids) - {shelf.id for shelf in find(sql, kind, ids)}):
            create(sql, kind, id)
    locked = lock(sql, kind, ids)
    while missing := sorted(set(ids) - locked.keys()):
        for id in missing:
            create(sql, kind, id)
        locked |= lock(sql, kind, missing)
    return locked


def create(
    sql: Sql,
    kind: Kind,
    id: str,
    *,
    owner: str | None = None,
    parent: int | None = None,
    parent_item: int | None = None,
) -> None:
    """Does nothing if the id is taken."""
    sql.run(
        """INSERT INTO shelves (kind, id, owner, parent, parent_item, analyser)
           VALUES (:kind, :id, :owner, :parent, :parent_item, :analyser) ON CONFLICT DO NOTHING""",
        kind=kind,
        id=id,
        owner=owner,
        parent=parent,
        parent_item=parent_item,
        analyser=terms.VERSION,
    )


def advance(sql: Sql, shelf: Locked, steps: int = 1) -> range:
    """Take the next revisions. The lock makes them commit in order, which sequences do not."""
    taken = range(shelf.revision + 1, shelf.revision + steps + 1)
    shelf.revision += steps
    query = "UPDATE shelves SET revision = :revision WHERE key = :key"
    sql.run(query, revision=shelf.revision, key=shelf.key)
    return taken


def set_title(sql: Sql, shelf: int, title: str) -> None:
    sql.run("UPDATE shelves SET title = :title WHERE key = :key", title=title, key=shelf)


def delete(sql: Sql, keys: Collection[int]) -> None:
    """All that hangs on them goes too."""
    sql.run("DELETE FROM shelves WHERE key IN :keys", keys=list(keys))


def rename(sql: Sql, shelf: Locked, id: str) -> None:
    sql.run("UPDATE shelves SET id = :id WHERE key = :key", id=id, key=shelf.key)


def change_owner(sql: Sql, old: str, new: str) -> None:
    sql.run("UPDATE shelves SET owner = :new WHERE owner = :old", old=old, new=new)


def move_files(sql: Sql, source: int, target: int, seqs: Mapping[int, int]) -> None:
    """Hang a conversation's files on the same messages in another one."""
    query = "SELECT key, parent_item FROM shelves WHERE parent = :source"
    sql.many(
        "UPDATE shelves SET parent = :target, parent_item = :seq WHERE key = :key",
        [
            {"target": target, "seq": seqs[seq], "key": key}
            for key, seq in sql.rows(query, source=source)
            if seq in seqs
        ],
    )


def is_restorable(sql: Sql, shelf: Locked) -> bool:
    """Whether all of its live messages, if it has any, came from a backup."""
    query = "SELECT last_live = last_restored FROM shelves WHERE key = :key"
    return bool(sql.value(query, key=shelf.key))


def mark_restored(sql: Sql, shelf: Locked) -> None:
    sql.run("UPDATE shelves SET last_restored = last_live WHERE key = :key", key=shelf.key)


def holding_older(sql: Sql, moment: int) -> list[int]:
    query = """SELECT key FROM shelves
               WHERE (SELECT min(sent_at) FROM messages WHERE shelf = key) < :moment"""
    return sql.column(query, moment=moment)


def kinds(sql: Sql, keys: Collection[int] | None, *, outdated: bool) -> dict[int, Kind]:
    """Of these shelves or all; with `outdated`, of those whose units an earlier analyser made."""
    query = f"""SELECT key, kind FROM shelves WHERE {"analyser < :version" if outdated else "true"}
                {"" if keys is None else "AND key IN :keys"} ORDER BY key"""
    return dict(sql.rows(query, version=terms.VERSION, keys=list(keys or ())))


def mark_analysed(sql: Sql, shelf: int) -> None:
    query = "UPDATE shelves SET analyser = :version WHERE key = :key"
    sql.run(query, version=terms.VERSION, key=shelf)


def delete_if_unused(sql: Sql, shelf: Locked) -> None:
    sql.run(
        """DELETE FROM shelves WHERE key = :key AND revision = 0 AND title IS NULL
           AND NOT EXISTS (SELECT 1 FROM members WHERE shelf = :key)""",
        key=shelf.key,
    )
