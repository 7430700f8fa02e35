"""Taking a conversation's lock by any of its ids."""

from backscroll.errors import NotFoundError
from backscroll.messages import checked_id
from backscroll.store import Sql, aliases, shelves
from backscroll.store.shelves import Locked


def real_id(sql: Sql, conversation: str) -> str:
    return aliases.target(sql, "conversation", checked_id(conversation, "conversation"))


def lock(sql: Sql, conversation: str) -> Locked | None:
    id = real_id(sql, conversation)
    return shelves.lock(sql, "conversation", [id]).get(id)


def lock_or_create(sql: Sql, conversation: str) -> Locked:
    id = real_id(sql, conversation)
    return shelves.lock_or_create(sql, "conversation", [id])[id]


def no_such_conversation(conversation: str) -> NotFoundError:
    return NotFoundError(f"There is no conversation {conversation!r}: `status` lists them.")


def no_such_message(id: str, conversation: str) -> NotFoundError:
    return NotFoundError(f"There is no message {id!r} in {conversation!r}.")
