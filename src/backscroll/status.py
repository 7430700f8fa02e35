"""What an operator wants to know about a store."""

from dataclasses import dataclass

from backscroll.settings import Settings
from backscroll.store import Database, census, models
from backscroll.store.counters import Counters
from backscroll.usage import Usage, usage_report


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    database: str
    bytes: int
    embedder: str
    conversations: int
    messages: int
    people: int
    documents: int
    units: int  # pieces of messages and chunks of documents
    embedded: int
    skipped: int  # blank, or refused by the embedder
    backlog: int
    counters: dict[str, int]
    usage: list[Usage]


def read_status(db: Database, embedder: str, settings: Settings) -> Status:
    with db.snapshot() as sql:
        totals = census.totals(sql, models.find(sql, embedder))
    counters = Counters(db).read()
    return Status(
        database=db.name,
        bytes=db.size(),
        embedder=embedder,
        **totals,
        backlog=totals["units"] - totals["embedded"] - totals["skipped"],
        counters={name: n for name, n in counters.items() if not name.startswith("tokens.")},
        usage=usage_report(counters, settings.prices),
    )
