"""People, and their membership of conversations."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from backscroll.store.database import Sql
from backscroll.store.shelves import BEGINNING


class Membership(NamedTuple):
    person: str
    name: str | None = None
    since: int = BEGINNING
    active: bool = True


def of_shelf(sql: Sql, shelf: int, people: Collection[str] | None = None) -> dict[str, Membership]:
    """The records of these people, or of everyone; those who left are included."""
    query = f"""SELECT person, name, since, active FROM members WHERE shelf = :shelf
                {"" if people is None else "AND person IN :people"} ORDER BY person"""
    rows = sql.rows(query, shelf=shelf, people=list(people or ()))
    return {id: Membership(id, name, since, bool(active)) for id, name, since, active in rows}


def save(sql: Sql, shelf: int, memberships: Sequence[Membership]) -> None:
    if not memberships:
        return
    add_people(sql, [membership.person for membership in memberships])
    sql.many(
        """INSERT INTO members (shelf, person, name, since, active)
           VALUES (:shelf, :person, :name, :since, :active)
           ON CONFLICT (shelf, person) DO UPDATE
           SET name = COALESCE(excluded.name, members.name),
               since = excluded.since, active = excluded.active""",
        (membership._asdict() | {"shelf": shelf} for membership in memberships),
    )


def add_people(sql: Sql, people: Collection[str]) -> None:
    """Call this before writing a row that refers to `people`."""
    query = "INSERT INTO people (id) VALUES (:id) ON CONFLICT DO NOTHING"
    sql.many(query, ({"id": person} for person in sorted(people)))


def delete_person(sql: Sql, person: str) -> bool:
    """Memberships, preferences and all else that hangs on them go too. False if unknown."""
    return bool(sql.run("DELETE FROM people WHERE id = :person", person=person))


def delete_strays(sql: Sql, people: Collection[str]) -> None:
    """Of these people, those who are in no conversation and have nothing of their own."""
    unused = " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM {table} WHERE person = people.id)"
        for table in ("members", "preferences", "api_keys")
    )
    sql.run(f"DELETE FROM people WHERE id IN :people AND {unused}", people=list(people))


def shelves_touched_by(sql: Sql, person: str) -> list[int]:
    """Where they wrote, are or were a member, or are the owner."""
    return sql.column(
        """SELECT shelf FROM messages WHERE sender = :person
           UNION SELECT shelf FROM members WHERE person = :person
           UNION SELECT key FROM shelves WHERE owner = :person""",
        person=person,
    )
