"""What the Telegram bot keeps beside the log."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from backscroll.messages import Message, to_micros
from backscroll.store import log, members
from backscroll.store.database import Sql
from backscroll.store.shelves import Shelf


class Chat(NamedTuple):
    id: int
    recall: bool


def chats(sql: Sql, shelves: Collection[int]) -> dict[int, Chat]:
    query = "SELECT shelf, chat, recall FROM telegram_chats WHERE shelf IN :shelves"
    rows = sql.rows(query, shelves=list(shelves))
    return {shelf: Chat(chat, bool(recall)) for shelf, chat, recall in rows}


def save_chat(sql: Sql, shelf: int, chat: int) -> None:
    sql.run(
        """INSERT INTO telegram_chats (shelf, chat) VALUES (:shelf, :chat)
           ON CONFLICT (shelf) DO UPDATE SET chat = excluded.chat""",
        shelf=shelf,
        chat=chat,
    )


def titles(sql: Sql, conversations: Collection[str]) -> dict[str, str]:
    query = """SELECT id, title FROM shelves
               WHERE kind = 'conversation' AND id IN :ids AND title IS NOT NULL"""
    return dict(sql.rows(query, ids=list(conversations)))


def coverage(sql: Sql, shelf: int, model: int | None) -> tuple[int, int]:
    """How many of a conversation's units the embedder has dealt with, and how many there are."""
    done = "SELECT count(*) FROM vectors WHERE shelf = :shelf AND model = :model"
    total = "SELECT count(*) FROM units WHERE shelf = :shelf"
    return sql.value(done, shelf=shelf, model=model or 0), sql.value(total, shelf=shelf)


def set_recall(sql: Sql, shelf: int, recall: bool) -> None:
    query = "UPDATE telegram_chats SET recall = :recall WHERE shelf = :shelf"
    sql.run(query, shelf=shelf, recall=recall)


def people_called(sql: Sql, usernames: Collection[str]) -> dict[str, str]:
    query = "SELECT username, person FROM telegram_usernames WHERE username IN :usernames"
    return dict(sql.rows(query, usernames=list(usernames)))


def save_username(sql: Sql, username: str, person: str) -> None:
    """People change usernames, and take over each other's old ones."""
    members.add_people(sql, [person])
    names = {"username": username, "person": person}
    sql.run(
        "DELETE FROM telegram_usernames WHERE username = :username OR person = :person", **names
    )
    sql.run(
        "INSERT INTO telegram_usernames VALUES (:username, :person) ON CONFLICT DO NOTHING", **names
    )


def is_known(sql: Sql, person: str) -> bool:
    """Whether they are, or once were, in any conversation."""
    return bool(sql.row("SELECT 1 FROM members WHERE person = :person LIMIT 1", person=person))


def sent_at(sql: Sql, shelf: Shelf, moment: datetime) -> list[Message]:
    return log.select(sql, shelf, "AND sent_at = :moment", moment=to_micros(moment))
