"""The tables that an export carries beside messages and documents, in a form that fits any store.

Keys and seqs mean nothing elsewhere, so conversations and messages are named by their ids.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from backscroll.store.database import Sql

_SHELF = "FROM shelves s WHERE s.kind = 'conversation' AND s.id = :conversation"
_SEQ = "(SELECT seq FROM messages WHERE shelf = s.key AND id = :message)"


def _id_up_to(seq: str) -> str:
    return (
        f"(SELECT id FROM messages WHERE shelf = s.key AND seq <= {seq} ORDER BY seq DESC LIMIT 1)"
    )


@dataclass(frozen=True, slots=True)
class Ledger:
    columns: dict[str, Any]  # name and type
    select: str
    insert: str  # rows that are there already stay as they are
    whole_store_only: bool = False

    def rows(
        self, sql: Sql, conversations: Collection[str] | None, person: str | None
    ) -> Iterator[dict[str, Any]]:
        """All rows, or those of these conversations and this person."""
        tests = {"conversation": "conversation IN :conversations", "person": "person = :person"}
        wanted = [test for column, test in tests.items() if column in self.columns]
        if conversations is not None and (self.whole_store_only or not wanted):
            return
        query = f"WITH ledger ({', '.join(self.columns)}) AS ({self.select}) SELECT * FROM ledger"
        where = "" if conversations is None else " WHERE " + " OR ".join(wanted)
        for row in sql.rows(query + where, conversations=list(conversations or ()), person=person):
            yield {
                name: bool(value) if kind is bool else value
                for (name, kind), value in zip(self.columns.items(), row, strict=True)
            }

    def save(self, sql: Sql, rows: list[dict[str, Any]]) -> None:
        sql.many(f"{self.insert} ON CONFLICT DO NOTHING", rows)


LEDGERS = {
    "member": Ledger(
        {"conversation": str, "person": str, "name": str | None, "since": int, "active": bool},
        "SELECT s.id, person, name, since, active FROM members JOIN shelves s ON s.key = shelf",
        f"INSERT INTO members SELECT s.key, :person, :name, :since, :active {_SHELF}",
    ),
    "person_alias": Ledger(
        {"alias": str, "person": str},
        "SELECT alias, target FROM aliases WHERE kind = 'person'",
        """INSERT INTO aliases SELECT 'person', :alias, :person
           WHERE NOT EXISTS (SELECT 1 FROM people WHERE id = :alias)""",
    ),
    "conversation_alias": Ledger(
        {"alias": str, "conversation": str},
        "SELECT alias, target FROM aliases WHERE kind = 'conversation'",
        """INSERT INTO aliases SELECT 'conversation', :alias, :conversation
           WHERE NOT EXISTS (SELECT 1 FROM shelves WHERE kind = 'conversation' AND id = :alias)""",
    ),
    "preferences": Ledger(
        {"person": str, "chosen": str},
        "SELECT person, chosen FROM preferences",
        "INSERT INTO preferences VALUES (:person, :chosen)",
    ),
    "marker": Ledger(
        {"conversation": str, "person": str, "message": str | None},
        f"""SELECT s.id, person, {_id_up_to("k.seq")}
            FROM markers k JOIN shelves s ON s.key = k.shelf""",
        f"""INSERT INTO markers SELECT s.key, :person, COALESCE({_SEQ}, 0) {_SHELF}
            AND EXISTS (SELECT 1 FROM members WHERE shelf = s.key AND person = :person)""",
    ),
    "cursor": Ledger(
        {"conversation": str, "loop": str, "reader": str},
        "SELECT s.id, loop, reader FROM cursors JOIN shelves s ON s.key = shelf",
        f"INSERT INTO cursors SELECT s.key, :loop, :reader, s.last_live {_SHELF}",
        whole_store_only=True,
    ),
    "chat_turn": Ledger(
        {"chat": int, "id": str, "parent": str | None}
        | {"conversation": str | None, "message": str | None},
        """SELECT chat, t.id, t.parent, s.id, m.id FROM chat_turns t
           LEFT JOIN shelves s ON s.key = t.shelf
           LEFT JOIN messages m ON m.shelf = t.shelf AND m.seq = t.seq""",
        f"""INSERT INTO chat_turns
            VALUES (:chat, :id, :parent, (SELECT s.key {_SHELF}), (SELECT {_SEQ} {_SHELF}))""",
    ),
    "telegram_chat": Ledger(
        {"conversation": str, "chat": int, "recall": bool},
        "SELECT s.id, chat, recall FROM telegram_chats JOIN shelves s ON s.key = shelf",
        f"INSERT INTO telegram_chats SELECT s.key, :chat, :recall {_SHELF}",
    ),
    "telegram_username": Ledger(
        {"username": str, "person": str},
        "SELECT username, person FROM telegram_usernames",
        "INSERT INTO telegram_usernames VALUES (:username, :person)",
    ),
}
