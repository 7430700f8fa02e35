"""What must not come back. A tombstone holds digests of ids, and the time of the erasure."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from backscroll.store.aliases import Kind
from backscroll.store.database import Sql, digest

EVERYTHING = 0


class Tombstone(NamedTuple):
    subject: int
    message: int
    erased_at: int


def subject(kind: Kind, id: str) -> int:
    return digest(f"{kind}\0{id}")


def for_messages(conversation: str, ids: Iterable[str], erased_at: int) -> list[Tombstone]:
    where = subject("conversation", conversation)
    return [Tombstone(where, digest(id), erased_at) for id in ids]


def for_all_of(kind: Kind, ids: Iterable[str], erased_at: int) -> list[Tombstone]:
    return [Tombstone(subject(kind, id), EVERYTHING, erased_at) for id in ids]


def for_prefixes(conversation: str, names: Iterable[str], erased_at: int) -> list[Tombstone]:
    """Lets an import find an erased conversation by how its id began, as with `whatsapp:`."""
    prefixes = {name.rpartition(":")[0] for name in names} - {""}
    return for_messages(conversation, map(_prefix_mark, prefixes), erased_at)


def _prefix_mark(prefix: str) -> str:
    return f"\0{prefix}"  # no message's id holds a NUL


def add(sql: Sql, tombstones: Sequence[Tombstone]) -> None:
    sql.many(
        """INSERT INTO tombstones VALUES (:subject, :message, :erased_at)
           ON CONFLICT (subject, message) DO UPDATE
           SET erased_at = GREATEST(tombstones.erased_at, excluded.erased_at)""",
        (tombstone._asdict() for tombstone in sorted(tombstones)),
    )


def erased_messages(sql: Sql, conversation: str, ids: Sequence[str]) -> set[str]:
    where = subject("conversation", conversation)
    if not sql.row("SELECT 1 FROM tombstones WHERE subject = :subject LIMIT 1", subject=where):
        return set()
    by_digest = {digest(id): id for id in ids}
    query = "SELECT message FROM tombstones WHERE subject = :subject AND message IN :digests"
    return {by_digest[found] for found in sql.column(query, subject=where, digests=list(by_digest))}


def with_prefix(sql: Sql, prefix: str) -> dict[int, int]:
    """The subjects that `for_prefixes` marked, and when each was erased."""
    query = "SELECT subject, erased_at FROM tombstones WHERE message = :mark"
    return dict(sql.rows(query, mark=digest(_prefix_mark(prefix))))


def holders(sql: Sql, subjects: Collection[int], ids: Iterable[str]) -> list[tuple[int, str]]:
    """Which of these message ids were erased under which of these subjects."""
    by_digest = {digest(id): id for id in ids}
    rows = sql.rows(
        "SELECT subject, message FROM tombstones WHERE subject IN :subjects AND message IN :ids",
        subjects=list(subjects),
        ids=list(by_digest),
    )
    return [(where, by_digest[found]) for where, found in rows]


def erased_until(sql: Sql, kind: Kind, ids: Collection[str]) -> dict[str, int]:
    """When each of these people or conversations was last erased, if ever."""
    by_subject = {subject(kind, id): id for id in ids}
    rows = sql.rows(
        "SELECT subject, erased_at FROM tombstones WHERE subject IN :subjects AND message = :all",
        subjects=list(by_subject),
        all=EVERYTHING,
    )
    return {by_subject[found]: erased_at for found, erased_at in rows}


def erased_whole(sql: Sql) -> dict[int, int]:
    """The same for every subject."""
    query = "SELECT subject, erased_at FROM tombstones WHERE message = :all"
    return dict(sql.rows(query, all=EVERYTHING))


def of_subjects(sql: Sql, subjects: Collection[int] | None) -> list[Tombstone]:
    some = "" if subjects is None else "WHERE subject IN :subjects"
    query = f"SELECT subject, message, erased_at FROM tombstones {some} ORDER BY subject, message"
    return [Tombstone(*row) for row in sql.rows(query, subjects=list(subjects or ()))]


def inherit(sql: Sql, kind: Kind, old: str, new: str, *, spared: Iterable[str] = ()) -> None:
    """What was erased under one id stays erased under the id that it is linked to."""
    heir, alive = subject(kind, new), set(map(digest, spared))
    stones = of_subjects(sql, [subject(kind, old)])
    add(sql, [stone._replace(subject=heir) for stone in stones if stone.message not in alive])
