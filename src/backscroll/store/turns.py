"""The turns of chats that clients resend, and the places of those that were erased."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from backscroll.messages import Role
from backscroll.store.database import Sql, digest


class StoredTurn(NamedTuple):
    id: str
    parent: str | None
    role: Role | None = None
    text: str | None = None  # None once the words that the client knows are erased or edited


def find(sql: Sql, chat: str, shelf: int, texts: Collection[str]) -> list[StoredTurn]:
    """The turns that say one of these texts, oldest first, and all whose words are gone."""
    live = sql.rows(
        """SELECT m.id, parent, role, CASE WHEN edited_at IS NULL THEN text END
           FROM messages m LEFT JOIN chat_turns t ON t.shelf = m.shelf AND t.seq = m.seq
           WHERE m.shelf = :shelf AND (text IN :texts OR edited_at IS NOT NULL) ORDER BY m.seq""",
        shelf=shelf,
        texts=list(texts),
    )
    query = "SELECT id, parent FROM chat_turns WHERE chat = :chat AND seq IS NULL"
    return [StoredTurn(*row) for row in live + sql.rows(query, chat=digest(chat))]


def openings(sql: Sql, chat: str) -> int:
    """How many turns follow no other."""
    query = "SELECT count(*) FROM chat_turns WHERE chat = :chat AND parent IS NULL"
    return int(sql.value(query, chat=digest(chat)))


def answers(sql: Sql, shelf: int, question: str) -> list[str]:
    query = """SELECT id FROM messages
               WHERE shelf = :shelf AND reply_to = :question AND role = 'assistant'"""
    return sql.column(query, shelf=shelf, question=question)


def add(sql: Sql, chat: str, shelf: int, parents: Mapping[str, str | None]) -> None:
    """Record where stored messages stand. One erased in the meantime is recorded as erased."""
    sql.many(
        """INSERT INTO chat_turns (chat, id, parent, shelf, seq)
           VALUES (:chat, :id, :parent, :shelf,
                   (SELECT seq FROM messages WHERE shelf = :shelf AND id = :id))""",
        (
            {"chat": digest(chat), "id": id, "parent": parent, "shelf": shelf}
            for id, parent in parents.items()
        ),
    )
