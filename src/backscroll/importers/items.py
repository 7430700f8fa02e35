"""What a format yields: messages, and what else the file says about them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from backscroll.errors import InputError
from backscroll.messages import Message

Json = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Chat:
    """Comes before the conversation's messages. Senders become members without being listed."""

    id: str
    title: str | None = None
    owner: str | None = None  # of a private conversation, where all others are assistants
    members: Collection[str] = ()
    former: Collection[str] = ()  # wrote here, and may no longer read
    open_to_owner: bool = True  # false where an export holds other people's private chats


@dataclass(frozen=True, slots=True)
class Skip:
    """A row that is left out. With a `problem`, it held a message that could not be read."""

    reason: str
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Note:
    """An assumption that the person importing should know of."""

    text: str


Item = Message | Chat | Skip | Note

SERVICE = Skip("service rows")
WORDLESS = Skip("without text")
DELETED = Skip("deleted by the sender")


def unreadable(place: str, cause: object) -> Skip:
    return Skip("unreadable", f"{place}: {cause}")


def guarded(place: Callable[[], str], convert: Callable[..., T], *row: Any) -> T | Skip:
    """One damaged row is reported with its place, and does not hold up the others."""
    try:
        return convert(*row)
    except InputError as error:
        return unreadable(place(), error)
    except KeyError as error:
        return unreadable(place(), f"The field {error} is missing: add it, or export again.")
    except (AttributeError, TypeError, ValueError, ArithmeticError, OSError):
        return unreadable(place(), "A field holds a value of the wrong kind: export again.")
