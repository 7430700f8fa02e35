"""The way from a message to a delivery: piles, notices, notifications and the outbox."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from backscroll.store.attention import lock_people
from backscroll.store.database import Sql

State = Literal["unclear", "ready", "held", "done"]

HOUR = 3600 * 1_000_000


class Pile(NamedTuple):
    pause: int
    most: int
    first: int
    size: int
    grown_at: int


class Notice(NamedTuple):
    shelf: int
    seq: int
    person: str
    cause: str
    priority: str
    state: State


class Record(NamedTuple):
    """A notification, less its notices."""

    id: str
    person: str
    digest: bool
    created_at: int


_NOTICE = ", ".join(Notice._fields)
_RECORD = ", ".join(Record._fields)
_THIS_NOTICE = "shelf = :shelf AND seq = :seq AND person = :person"
_THIS_DELIVERY = "notification = :id AND channel = :channel"


def piles(sql: Sql, shelf: int) -> list[Pile]:
    query = f"SELECT {', '.join(Pile._fields)} FROM piles WHERE shelf = :shelf"
    return [Pile(*row) for row in sql.rows(query, shelf=shelf)]


def replace_piles(sql: Sql, shelf: int, piles: Sequence[Pile]) -> None:
    sql.run("DELETE FROM piles WHERE shelf = :shelf", shelf=shelf)
    sql.insert("piles", ("shelf", *Pile._fields), [(shelf, *pile) for pile in piles])


def add_notices(sql: Sql, notices: Iterable[Notice], now: int) -> None:
    """Skips what is noticed already, and what was erased in the meantime."""
    sql.many(
        f"""INSERT INTO notices ({_NOTICE}, due_at)
            SELECT shelf, seq, person, :cause, :priority, :state, :now
            FROM messages JOIN members USING (shelf) WHERE {_THIS_NOTICE} ON CONFLICT DO NOTHING""",
        (notice._asdict() | {"now": now} for notice in notices),
    )


def due_people(sql: Sql, states: Collection[State], now: int, limit: int) -> list[str]:
    query = """SELECT person FROM notices WHERE state IN :states AND due_at <= :now
               GROUP BY person ORDER BY min(due_at) LIMIT :limit"""
    return sql.column(query, states=list(states), now=now, limit=limit)


def notices_of(sql: Sql, person: str, states: Collection[State]) -> list[Notice]:
    query = f"SELECT {_NOTICE} FROM notices WHERE person = :person AND state IN :states"
    return [Notice(*row) for row in sql.rows(query, person=person, states=list(states))]


def claim_unclear(sql: Sql, person: str, *, now: int, until: int) -> list[Notice]:
    """Lease a person's unclear notices in one conversation."""
    lock_people(sql, [person])
    due = "person = :person AND state = 'unclear' AND due_at <= :now"
    rows = sql.rows(
        f"""UPDATE notices SET due_at = :until
            WHERE {due} AND shelf = (SELECT min(shelf) FROM notices WHERE {due})
            RETURNING {_NOTICE}""",
        person=person,
        now=now,
        until=until,
    )
    return [Notice(*row) for row in rows]


def update_notices(
    sql: Sql, notices: Iterable[Notice], *, due_at: int, notification: str | None = None
) -> None:
    """One that is done stays done."""
    sql.many(
        f"""UPDATE notices SET cause = :cause, priority = :priority, state = :state,
                               due_at = :due_at, notification = :notification
            WHERE {_THIS_NOTICE} AND state <> 'done'""",
        (n._asdict() | {"due_at": due_at, "notification": notification} for n in notices),
    )


def hold(sql: Sql, person: str, *, now: int, until: int) -> None:
    query = """UPDATE notices SET state = 'held', due_at = :until
               WHERE person = :person AND state IN ('ready', 'held') AND due_at <= :now"""
    sql.run(query, person=person, now=now, until=until)


def reconsider_held(sql: Sql, people: Collection[str]) -> None:
    """Their quiet hours may have changed, so look again at all that waits."""
    query = "UPDATE notices SET due_at = 0 WHERE person IN :people AND state = 'held'"
    sql.run(query, people=list(people))
    sql.run(
        """UPDATE deliveries SET due_at = 0 WHERE NOT leased
           AND notification IN (SELECT id FROM notifications WHERE person IN :people)""",
        people=list(people),
    )


def add_notification(sql: Sql, record: Record, notices: Iterable[Notice]) -> None:
    """Close the notices, and put the notification in every channel's outbox."""
    sql.insert("notifications", Record._fields, [record])
    done = (notice._replace(state="done") for notice in notices)
    update_notices(sql, done, due_at=record.created_at, notification=record.id)
    sql.run(
        """INSERT INTO deliveries (notification, channel, due_at)
           SELECT :id, name, :now FROM channels""",
        id=record.id,
        now=record.created_at,
    )


def record(sql: Sql, id: str) -> Record | None:
    row = sql.row(f"SELECT {_RECORD} FROM notifications WHERE id = :id", id=id)
    return Record(*row) if row else None


def records_of(sql: Sql, person: str, limit: int) -> list[Record]:
    """The latest that have an unread message behind them, latest first."""
    rows = sql.rows(
        f"""SELECT {_RECORD} FROM notifications WHERE person = :person AND EXISTS (
                SELECT 1 FROM notices n LEFT JOIN markers k USING (shelf, person)
                WHERE notification = id AND n.seq > COALESCE(k.seq, 0))
            ORDER BY created_at DESC, id DESC LIMIT :limit""",
        person=person,
        limit=limit,
    )
    return [Record(*row) for row in rows]


def notices_behind(sql: Sql, ids: Collection[str]) -> list[tuple[str, Notice]]:
    query = f"SELECT notification, {_NOTICE} FROM notices WHERE notification IN :ids"
    return [(row[0], Notice(*row[1:])) for row in sql.rows(query, ids=list(ids))]


def open_channel(sql: Sql, name: str, now: int) -> None:
    """A new channel also gets the past hour, since triage may have started before it."""
    if sql.run("INSERT INTO channels VALUES (:name) ON CONFLICT DO NOTHING", name=name):
        sql.run(
            """INSERT INTO deliveries (notification, channel, due_at)
               SELECT id, :name, created_at FROM notifications WHERE created_at > :after""",
            name=name,
            after=now - HOUR,
        )


def has_due_delivery(sql: Sql, channel: str, now: int) -> bool:
    query = "SELECT 1 FROM deliveries WHERE channel = :channel AND due_at <= :now LIMIT 1"
    return bool(sql.value(query, channel=channel, now=now))


def has_work(sql: Sql, channels: Collection[str], now: int) -> bool:
    """Whether a notice is on its way, or one of these channels has an attempt due or under way."""
    query = """SELECT 1 FROM notices
               WHERE state IN ('unclear', 'ready') OR (state = 'held' AND due_at <= :now)
               UNION ALL SELECT 1 FROM deliveries WHERE channel IN :channels
                                                    AND (due_at <= :now OR leased) LIMIT 1"""
    return bool(sql.value(query, channels=list(channels), now=now))


def claim_deliveries(
    sql: Sql, channel: str, *, now: int, until: int, limit: int
) -> list[tuple[str, int]]:
    """Lease the oldest that are due. Gives each one's notification and its failures so far."""
    ids = sql.column(
        """SELECT notification FROM deliveries WHERE channel = :channel AND due_at <= :now
           ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED""",
        channel=channel,
        now=now,
        limit=limit,
    )
    query = """UPDATE deliveries SET due_at = :until, leased = TRUE WHERE channel = :channel
               AND notification IN :ids RETURNING notification, attempts"""
    return sorted(sql.rows(query, channel=channel, ids=ids, until=until))


def postpone_delivery(sql: Sql, id: str, channel: str, *, until: int, attempts: int) -> None:
    query = f"""UPDATE deliveries SET due_at = :until, attempts = :attempts, leased = FALSE
                WHERE {_THIS_DELIVERY}"""
    sql.run(query, id=id, channel=channel, until=until, attempts=attempts)


def end_delivery(sql: Sql, id: str, channel: str) -> None:
    sql.run(f"DELETE FROM deliveries WHERE {_THIS_DELIVERY}", id=id, channel=channel)


def spend_analysis(sql: Sql, person: str, *, now: int, own_cap: int, overall_cap: int) -> bool:
    """Take one analysis from the past hour's allowance, if both caps leave one."""
    sql.rows("SELECT lock FROM allowance FOR UPDATE")
    sql.run("DELETE FROM analyses WHERE made_at <= :expired", expired=now - HOUR)
    [(overall, own)] = sql.rows(
        "SELECT count(*), count(*) FILTER (WHERE person = :person) FROM analyses", person=person
    )
    if own >= own_cap or overall >= overall_cap:
        return False
    sql.insert("analyses", ("person", "made_at"), [(person, now)])
    return True


def prune(sql: Sql, before: int) -> None:
    sql.run("DELETE FROM notices WHERE state = 'done' AND due_at < :before", before=before)
    sql.run("DELETE FROM notifications WHERE created_at < :before", before=before)
