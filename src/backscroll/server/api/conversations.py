"""Conversations and their members."""

from datetime import datetime
from typing import Any

from pydantic import Field

from backscroll.conversations import Conversation, Erasure, Member
from backscroll.errors import NotFoundError
from backscroll.messages import MAX_ID_LENGTH, new_id
from backscroll.server.api.routing import Body, Page, Paged, area
from backscroll.server.caller import Caller, Who

router = area("conversations")


class Title(Body):
    title: str = Field(max_length=MAX_ID_LENGTH)


class NewConversation(Body):
    id: str | None = Field(
        default=None,
        description="For service keys. A user's choice would tell them which ids are taken.",
    )
    owner: str | None = Field(
        default=None, description="By default the user acted for; with neither it is a group."
    )
    title: str | None = Field(default=None, max_length=MAX_ID_LENGTH)


class Joining(Body):
    since: datetime | None = Field(default=None, description="By default, from the beginning.")


class Roster(Joining):
    users: list[str]


@router.get("/conversations", response_model=Page[Conversation])
def list_conversations(who: Who, window: Paged) -> Any:
    """The most recently active first."""
    return window.of(who.memory.conversations(user=who.user))


@router.post("/conversations", status_code=201)
def create_conversation(body: NewConversation, who: Who) -> Conversation:
    who.confirm(body.owner)
    if body.id is not None:
        who.require_service("choose a conversation's id")
    id = new_id() if body.id is None else body.id
    owner = who.user if body.owner is None else body.owner
    who.memory.create_conversation(id, owner=owner, title=body.title)
    return _one(who, id, owner)


@router.get("/conversations/{conversation:id}")
def get_conversation(conversation: str, who: Who) -> Conversation:
    who.require_readable(conversation)
    return _one(who, conversation, who.user)


@router.patch("/conversations/{conversation:id}")
def rename_conversation(conversation: str, body: Title, who: Who) -> Conversation:
    who.require_manager(conversation)
    who.memory.create_conversation(conversation, title=body.title)
    return _one(who, conversation, who.user)


@router.delete("/conversations/{conversation:id}")
def forget_conversation(conversation: str, who: Who) -> Erasure:
    who.require_manager(conversation)
    return who.memory.forget_conversation(conversation)


@router.get("/conversations/{conversation:id}/members", response_model=Page[Member])
def list_members(conversation: str, who: Who, window: Paged) -> Any:
    who.require_readable(conversation)
    return window.of(who.memory.members(conversation, user=who.user))


@router.put("/conversations/{conversation:id}/members", status_code=204)
def set_members(conversation: str, body: Roster, who: Who) -> None:
    """Set the whole roster. `since` applies to newcomers, and an owner stays."""
    who.require_service("change members")
    who.memory.set_members(conversation, users=body.users, since=body.since)


@router.put("/conversations/{conversation:id}/members/{person:id}", status_code=204)
def join(conversation: str, person: str, who: Who, body: Joining | None = None) -> None:
    who.require_service("add members")
    who.memory.join(conversation, user=person, since=body.since if body else None)


@router.delete("/conversations/{conversation:id}/members/{person:id}", status_code=204)
def leave(conversation: str, person: str, who: Who) -> None:
    who.confirm(person)
    who.require_readable(conversation)
    who.memory.leave(conversation, user=person)


def _one(who: Caller, id: str, user: str | None) -> Conversation:
    for conversation in who.memory.conversations(user=user, ids=[id]):
        return conversation
    raise NotFoundError("The conversation is gone: /api/conversations lists yours.")
