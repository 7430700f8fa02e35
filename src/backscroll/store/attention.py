"""People's own records: their preferences and read markers."""

from collections.abc import Collection, Iterable, Mapping

from backscroll.store import members
from backscroll.store.database import Sql


def chosen(sql: Sql, people: Collection[str]) -> dict[str, str]:
    """The preferences that these people have set, as JSON."""
    query = "SELECT person, chosen FROM preferences WHERE person IN :people"
    return dict(sql.rows(query, people=list(people)))


def lock_people(sql: Sql, people: Collection[str]) -> None:
    """Make other changes to their preferences and notices wait for this transaction."""
    query = "SELECT id FROM people WHERE id IN :people ORDER BY id FOR NO KEY UPDATE"
    sql.rows(query, people=list(people))


def save_chosen(sql: Sql, choices: Mapping[str, str]) -> None:
    members.add_people(sql, choices)
    sql.many(
        """INSERT INTO preferences (person, chosen) VALUES (:person, :chosen)
           ON CONFLICT (person) DO UPDATE SET chosen = excluded.chosen""",
        ({"person": person, "chosen": json} for person, json in choices.items()),
    )


def delete_chosen(sql: Sql, person: str) -> None:
    sql.run("DELETE FROM preferences WHERE person = :person", person=person)


def markers(sql: Sql, shelves: Collection[int], person: str) -> dict[int, int]:
    """The seq that a person has read up to in each shelf; 0 if they have no marker."""
    query = "SELECT shelf, seq FROM markers WHERE shelf IN :shelves AND person = :person"
    return dict.fromkeys(shelves, 0) | dict(sql.rows(query, shelves=list(shelves), person=person))


def markers_in(sql: Sql, shelf: int) -> dict[str, int]:
    return dict(sql.rows("SELECT person, seq FROM markers WHERE shelf = :shelf", shelf=shelf))


def move_markers(sql: Sql, moves: Iterable[tuple[int, str, int]]) -> None:
    """Each move is a shelf, a person and a seq. A marker never moves back."""
    sql.many(
        """INSERT INTO markers (shelf, person, seq) VALUES (:shelf, :person, :seq)
           ON CONFLICT (shelf, person) DO UPDATE SET seq = GREATEST(markers.seq, excluded.seq)""",
        ({"shelf": shelf, "person": person, "seq": seq} for shelf, person, seq in sorted(moves)),
    )


def merge_person(sql: Sql, old: str, new: str) -> None:
    """Hand one id's records to another that has its memberships. The new id's choices win."""
    choices = chosen(sql, [old, new])
    if old in choices and new not in choices:
        save_chosen(sql, {new: choices[old]})
    rows = sql.rows("SELECT shelf, seq FROM markers WHERE person = :old", old=old)
    move_markers(sql, [(shelf, new, seq) for shelf, seq in rows])
    sql.run("UPDATE notifications SET person = :new WHERE person = :old", old=old, new=new)
    sql.run(
        """UPDATE notices SET person = :new WHERE person = :old AND NOT EXISTS (
               SELECT 1 FROM notices n
               WHERE n.shelf = notices.shelf AND n.seq = notices.seq AND n.person = :new)""",
        old=old,
        new=new,
    )
