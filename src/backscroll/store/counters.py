"""Running totals for `status`, shared by all processes."""

from collections.abc import Mapping

from backscroll.store.database import Database, Sql


class Counters:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, amounts: Mapping[str, int]) -> None:
        with self._db.write(durable=False) as sql:
            add(sql, amounts)

    def read(self) -> dict[str, int]:
        with self._db.read() as sql:
            return dict(sql.rows("SELECT name, value FROM counters ORDER BY name"))


def add(sql: Sql, amounts: Mapping[str, int]) -> None:
    sql.many(
        """INSERT INTO counters VALUES (:name, :amount)
           ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value""",
        ({"name": name, "amount": amount} for name, amount in sorted(amounts.items()) if amount),
    )
