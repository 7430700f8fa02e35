"""Making two people one."""

from backscroll.store import attention, members
from backscroll.store.database import Sql


def merge(sql: Sql, old: str, new: str) -> None:
    """Hand all that hangs on one id to another. Where both have a row, `new` keeps theirs."""
    members.add_people(sql, [new])
    for statement in (
        """INSERT INTO members SELECT shelf, :new, name, since, active FROM members
           WHERE person = :old ON CONFLICT DO NOTHING""",
        "UPDATE api_keys SET person = :new WHERE person = :old",
        """UPDATE telegram_usernames SET person = :new WHERE person = :old
           AND NOT EXISTS (SELECT 1 FROM telegram_usernames WHERE person = :new)""",
    ):
        sql.run(statement, old=old, new=new)
    attention.merge_person(sql, old, new)
    members.delete_person(sql, old)
