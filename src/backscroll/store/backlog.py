"""Units that wait for a vector, and the leases by which workers share them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from backscroll.store import shelves, units
from backscroll.store.database import Sql
from backscroll.store.units import Vector

ONE_JOB = "shelf = :shelf AND unit = :unit AND model = :model"


class Job(NamedTuple):
    shelf: int
    unit: int
    digest: int


class Unqueued(NamedTuple):
    shelf: int
    after: int
    last: int


@dataclass(frozen=True, slots=True)
class Backlog:
    """One model's backlog on some shelves, or on all."""

    model: int
    shelves: Collection[int] | None = None

    def _on(self, column: str = "shelf") -> str:
        return "" if self.shelves is None else f"AND {column} IN :shelves"

    @property
    def _params(self) -> dict[str, object]:
        return {"model": self.model, "shelves": list(self.shelves or ())}

    def unqueued(self, sql: Sql) -> list[Unqueued]:
        """The units written since each shelf was last put on the backlog."""
        rows = sql.rows(
            f"""SELECT key, COALESCE(q.last_unit, 0), s.last_unit
                FROM shelves s LEFT JOIN queued q ON q.shelf = key AND q.model = :model
                WHERE s.last_unit > COALESCE(q.last_unit, 0) {self._on("key")}""",
            **self._params,
        )
        return [Unqueued(*row) for row in rows]

    def enqueue(self, sql: Sql, stretches: Sequence[Unqueued]) -> None:
        alive = {shelf.key for shelf in shelves.lock_keys(sql, {s.shelf for s in stretches})}
        params = [s._asdict() | {"model": self.model} for s in stretches if s.shelf in alive]
        sql.many(
            """INSERT INTO backlog (shelf, unit, model, sent_at, digest)
               SELECT shelf, id, :model, sent_at, digest FROM units u
               WHERE shelf = :shelf AND id > :after AND id <= :last AND NOT EXISTS (
                   SELECT 1 FROM vectors WHERE shelf = :shelf AND unit = u.id AND model = :model
               )
               ON CONFLICT DO NOTHING""",
            params,
        )
        sql.many(
            """INSERT INTO queued VALUES (:shelf, :model, :last) ON CONFLICT (shelf, model)
               DO UPDATE SET last_unit = GREATEST(queued.last_unit, excluded.last_unit)""",
            params,
        )

    def size(self, sql: Sql) -> int:
        query = f"SELECT count(*) FROM backlog WHERE model = :model {self._on()}"
        return int(sql.value(query, **self._params))

    def is_waiting(self, sql: Sql, now: int) -> bool:
        """Whether anything is free or being embedded. A text that was put off does not count."""
        query = f"""SELECT 1 FROM backlog WHERE model = :model {self._on()}
                    AND (failures = 0 OR leased_until < :now) LIMIT 1"""
        return sql.row(query, now=now, **self._params) is not None

    def claim(self, sql: Sql, count: int, *, now: int, until: int) -> list[Job]:
        """Lease the newest free units, but none whose text another worker is embedding."""
        sql.rows("SELECT 1 FROM models WHERE key = :model FOR NO KEY UPDATE", model=self.model)
        rows = sql.rows(
            f"""SELECT shelf, unit, digest FROM backlog
                WHERE model = :model AND leased_until < :now {self._on()} AND digest NOT IN (
                    SELECT digest FROM backlog
                    WHERE leased_until > 0 AND leased_until >= :now AND failures = 0
                )
                ORDER BY sent_at DESC LIMIT :count FOR UPDATE SKIP LOCKED""",
            count=count,
            now=now,
            **self._params,
        )
        jobs = [Job(*row) for row in rows]
        self._update(sql, jobs, "leased_until = :until", until=until)
        return jobs

    def lease(self, sql: Sql, jobs: Sequence[Job], until: int) -> None:
        """Extend a lease, or with 0 give it up."""
        shelves.lock_keys(sql, {job.shelf for job in jobs})  # as an erasure does, or they deadlock
        self._update(sql, jobs, "leased_until = :until", until=until)

    def put_off(self, sql: Sql, jobs: Sequence[Job], *, now: int, delay: int) -> None:
        change = "leased_until = :now + :delay * (failures + 1), failures = failures + 1"
        self._update(sql, jobs, change, now=now, delay=delay)

    def _update(self, sql: Sql, jobs: Sequence[Job], change: str, **params: int) -> None:
        sql.many(
            f"UPDATE backlog SET {change} WHERE {ONE_JOB}",
            (job._asdict() | params | {"model": self.model} for job in jobs),
        )

    def known_vectors(self, sql: Sql, digests: Collection[int]) -> dict[int, bytes]:
        """The vectors that these texts already have, anywhere."""
        rows = sql.rows(
            """SELECT digest, (
                   SELECT vector FROM vectors
                   WHERE digest = wanted.digest AND model = :model AND vector IS NOT NULL LIMIT 1
               )
               FROM (SELECT DISTINCT digest FROM vectors WHERE digest IN :digests) AS wanted""",
            model=self.model,
            digests=list(digests),
        )
        return {digest: vector for digest, vector in rows if vector is not None}

    def finish(self, sql: Sql, jobs: Sequence[Job], vectors: dict[int, bytes | None]) -> list[Job]:
        """Store vectors, by digest, for the jobs that have not been erased or done meanwhile."""
        done = []
        for shelf in shelves.lock_keys(sql, {job.shelf for job in jobs}):
            rows = sql.rows(
                """DELETE FROM backlog WHERE shelf = :shelf AND model = :model AND unit IN :units
                   RETURNING unit, digest""",
                shelf=shelf.key,
                model=self.model,
                units=[j.unit for j in jobs if j.shelf == shelf.key and j.digest in vectors],
            )
            found = [Vector(unit, self.model, digest, vectors[digest]) for unit, digest in rows]
            units.write_vectors(sql, shelf, found)
            done += [Job(shelf.key, *row) for row in rows]
        return done

    def embedded(self, sql: Sql) -> int:
        query = f"SELECT count(vector) FROM vectors WHERE model = :model {self._on()}"
        return int(sql.value(query, **self._params))

    def drop_other_models(self, sql: Sql) -> None:
        for table in ("backlog", "vectors", "queued"):
            sql.run(f"DELETE FROM {table} WHERE model <> :model {self._on()}", **self._params)


def texts(sql: Sql, jobs: Sequence[Job]) -> dict[int, str]:
    """The text of each job that still exists, by digest."""
    found: dict[int, str] = {}
    for shelf in {job.shelf for job in jobs}:
        rows = sql.rows(
            """SELECT digest, COALESCE(u.text, substr(m.text, start + 1, stop - start))
               FROM units u LEFT JOIN messages m ON m.shelf = u.shelf AND m.seq = u.item
               WHERE u.shelf = :shelf AND u.id IN :units""",
            shelf=shelf,
            units=[job.unit for job in jobs if job.shelf == shelf],
        )
        found |= dict(rows)
    return found
