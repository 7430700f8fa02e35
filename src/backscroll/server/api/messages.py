"""Adding, reading, editing and erasing messages."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from backscroll import messages
from backscroll.conversations import Erasure
from backscroll.errors import AccessError, NotFoundError
from backscroll.server.api.routing import Body, Limit, Page, area
from backscroll.server.api.views import Message, Passage
from backscroll.server.caller import Caller, Who

router = area("messages")

MAX_BATCH = 10_000
_MESSAGE = "/conversations/{conversation:id}/messages/{message:id}"


class Text(Body):
    text: str


class NewMessage(Text):
    sender: str | None = Field(default=None, description="By default, the user acted for.")
    id: str | None = Field(default=None, description="Sending the same message again is harmless.")
    name: str | None = None
    reply_to: str | None = None
    thread: str | None = None
    mentions: tuple[str, ...] = Field(default=(), description="From a user key, members only.")
    metadata: dict[str, Any] = Field(default_factory=dict)
    role: messages.Role = Field(default="user", description="Others are for service keys.")
    sent_at: datetime | None = Field(default=None, description="For service keys.")
    imported: bool = Field(default=False, description="For service keys: never unread or answered.")


class Addressed(NewMessage):
    conversation: str
    sender: str


class Batch(Body):
    messages: list[Addressed] = Field(max_length=MAX_BATCH)


class Added(BaseModel):
    added: int
    existing: int
    edited: int
    erased: int


def post(who: Caller, conversation: str, new: NewMessage) -> messages.Message:
    who.confirm(new.sender)
    if new.role != "user" or new.sent_at or new.imported:
        who.require_service("set role, sent_at or imported")
    who.require_writable(conversation)
    fields = dict(new) | {"sender": who.person if new.sender is None else new.sender}
    if new.mentions and not who.trusted:  # a stored mention would show whose alias an id is
        members = {member.id for member in who.memory.members(conversation, user=who.user)}
        fields["mentions"] = [id for id in new.mentions if id in members]
    return who.memory.add(conversation=conversation, **fields)


@router.post("/conversations/{conversation:id}/messages", status_code=201)
def add_message(conversation: str, body: NewMessage, who: Who) -> Message:
    return Message.model_validate(post(who, conversation, body))


@router.post("/messages")
def add_messages(body: Batch, who: Who) -> Added:
    """Store all or nothing."""
    who.require_service("add messages in bulk")
    given = ({name: value for name, value in new if value is not None} for new in body.messages)
    report = who.memory.add_many(messages.Message(**fields) for fields in given)
    return Added.model_validate(report, from_attributes=True)


@router.get("/conversations/{conversation:id}/messages")
def list_messages(
    conversation: str,
    who: Who,
    limit: Limit = 50,
    cursor: Annotated[str | None, Query(description="A message's id, or a page's `next`.")] = None,
    direction: Literal["older", "newer"] = "older",
    thread: str | None = None,
) -> Page[Message]:
    """The latest messages, or those on one side of the cursor. A page is oldest first."""
    who.require_readable(conversation)
    older = direction == "older" or cursor is None
    before, after = (cursor, None) if older else (None, cursor)
    found = who.memory.history(
        conversation, user=who.user, limit=limit + 1, before=before, after=after, thread=thread
    )
    page = found[-limit:] if older else found[:limit]
    edge = page[0 if older else -1].id if len(found) > limit else None
    return Page[Message](items=[Message.quoting(message, who) for message in page], next=edge)


@router.get(_MESSAGE)
def get_message(conversation: str, message: str, who: Who) -> Message:
    return Message.quoting(_get(who, conversation, message), who)


@router.get(_MESSAGE + "/neighbours")
def get_neighbours(conversation: str, message: str, who: Who, limit: Limit = 10) -> list[Message]:
    """A message with up to `limit` others on each side, oldest first."""
    middle = _get(who, conversation, message)
    before = who.memory.history(conversation, user=who.user, limit=limit, before=message)
    after = who.memory.history(conversation, user=who.user, limit=limit, after=message)
    return [Message.quoting(each, who) for each in (*before, middle, *after)]


@router.get(_MESSAGE + "/passages/{marker:id}")
def get_cited_passage(conversation: str, message: str, marker: str, who: Who) -> Passage:
    """The whole of a passage that a reply cites. Whoever may read the reply may read it."""
    for source in _get(who, conversation, message).sources:
        is_wanted = source.kind == "passage" and source.marker == marker
        if is_wanted and (passage := who.memory.documents.resolve(source)):
            return Passage.model_validate(passage)
    raise NotFoundError("The reply cites no such passage, or its document has changed since.")


@router.patch(_MESSAGE)
def edit_message(conversation: str, message: str, body: Text, who: Who) -> Message:
    _require_own(who, conversation, message, erase=False)
    return Message.quoting(who.memory.edit(message, conversation=conversation, text=body.text), who)


@router.delete(_MESSAGE)
def forget_message(conversation: str, message: str, who: Who) -> Erasure:
    """Erase it, all that was derived from it, and the assistant's direct reply."""
    _require_own(who, conversation, message, erase=True)
    return who.memory.forget_message(message, conversation=conversation)


def _get(who: Caller, conversation: str, id: str) -> messages.Message:
    who.require_readable(conversation)
    return who.memory.get(id, conversation=conversation, user=who.user)


def _require_own(who: Caller, conversation: str, id: str, *, erase: bool) -> None:
    message = _get(who, conversation, id)
    if not (who.trusted or who.memory.access.may_change(message, who.person, erase=erase)):
        raise AccessError("That message is someone else's: ask them, or use a service key.")
