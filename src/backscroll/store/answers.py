"""The answer cache's rows."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from backscroll.messages import Source, to_micros, utc_now
from backscroll.store.database import Sql
from backscroll.store.message_rows import to_source


class Key(NamedTuple):
    audience: str
    question: str
    version: str


def find(sql: Sql, key: Key) -> tuple[str, list[Source]] | None:
    query = """SELECT words, sources FROM answers
               WHERE audience = :audience AND question = :question AND version = :version"""
    row = sql.row(query, **key._asdict())
    return (row[0], [to_source(source) for source in json.loads(row[1])]) if row else None


def save(sql: Sql, key: Key, words: str, sources: Sequence[Source], *, keep: int) -> None:
    """Answers of another version go, and so do the oldest beyond `keep`."""
    stale = "DELETE FROM answers WHERE audience = :audience AND version <> :version"
    sql.run(stale, audience=key.audience, version=key.version)
    sql.run(
        """INSERT INTO answers VALUES (:audience, :question, :version, :now, :words, :sources)
           ON CONFLICT DO NOTHING""",
        **key._asdict(),
        now=to_micros(utc_now()),
        words=words,
        sources=json.dumps([asdict(source) for source in sources]),
    )
    sql.run(
        """DELETE FROM answers WHERE saved_at <= (
               SELECT saved_at FROM answers ORDER BY saved_at DESC LIMIT 1 OFFSET :keep)""",
        keep=keep,
    )


def clear(sql: Sql) -> None:
    """An answer can repeat a document's words or its question's, so it must not outlive them."""
    sql.run("DELETE FROM answers")
