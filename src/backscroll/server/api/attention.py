"""Preferences, read markers, notifications and catching up."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Body as FromBody
from fastapi import Query
from pydantic import Field

from backscroll.attention import Marker, Overview, Preferences
from backscroll.server.api.routing import Body, Page, Paged, area
from backscroll.server.api.views import Hit, Message, View
from backscroll.server.caller import Who

router = area("attention")


class Read(Body):
    up_to: str | None = Field(default=None, description="A message's id; by default the latest.")


class Notification(View):
    id: str
    priority: str
    reason: str
    text: str
    messages: list[Message]
    digest: bool
    created_at: datetime


class Item(View):
    message: Message
    priority: str
    reason: str


class Missed(View):
    id: str
    title: str | None
    unread: int
    speakers: list[str]
    topics: list[str]
    highlights: list[Message]
    last: str = Field(description="The newest message covered: `up_to` for marking it read.")


class CatchUp(View):
    needs_you: list[Item]
    more: int = Field(description="How many other messages need this person too.")
    conversations: list[Missed]


class Situation(View):
    recent: list[Message]
    conversations: list[Overview]
    preferences: Preferences
    relevant: list[Hit]
    prompt: str


@router.get("/preferences")
def get_preferences(who: Who) -> Preferences:
    return who.memory.attention.preferences(who.person)


@router.patch("/preferences")
def change_preferences(changes: Annotated[dict[str, Any], FromBody()], who: Who) -> Preferences:
    """Send any of the fields that GET returns."""
    who.memory.attention.set_preferences_many({who.person: changes})
    return who.memory.attention.preferences(who.person)


@router.delete("/preferences")
def reset_preferences(who: Who) -> Preferences:
    who.memory.attention.reset_preferences(who.person)
    return who.memory.attention.preferences(who.person)


@router.patch("/preferences/bulk", status_code=204)
def change_many_preferences(changes: dict[str, dict[str, Any]], who: Who) -> None:
    """Changes by user id: all or none."""
    who.require_service("change preferences in bulk")
    who.memory.attention.set_preferences_many(changes)


@router.get("/unread")
def count_unread(who: Who) -> dict[str, int]:
    """By conversation, for those that have any."""
    return who.memory.attention.unread(who.person)


@router.post("/conversations/{conversation:id}/read", status_code=204)
def mark_read(conversation: str, who: Who, body: Read | None = None) -> None:
    who.require_readable(conversation)
    who.memory.attention.mark_read(
        conversation, user=who.person, up_to=body.up_to if body else None
    )


@router.post("/read-markers", status_code=204)
def mark_many_read(markers: list[Marker], who: Who) -> None:
    who.require_service("set read markers in bulk")
    who.memory.attention.mark_read_many(markers)


@router.get("/notifications", response_model=Page[Notification])
def list_notifications(who: Who, window: Paged) -> Any:
    """Those that are still unread."""
    return window.of(who.memory.attention.notifications(who.person, limit=window.stop + 1))


@router.get("/catch-up", response_model=CatchUp)
def catch_up(who: Who, conversation: str | None = None) -> Any:
    """What needs this person, and then the rest by conversation. It marks nothing read."""
    return who.memory.attention.catch_up(who.person, conversation=conversation)


@router.get("/user-context")
def get_user_context(
    who: Who,
    about: Annotated[str | None, Query(description="The matter at hand.")] = None,
    budget: Annotated[int, Query(ge=1, le=10_000_000, description="For `prompt`.")] = 2000,
) -> Situation:
    """A person's latest messages, conversations and preferences, as data and as a prompt."""
    context = who.memory.attention.context(who.person, about=about)
    return Situation(
        recent=list(map(Message.model_validate, context.recent)),
        conversations=list(context.conversations),
        preferences=context.preferences,
        relevant=list(map(Hit.of, context.relevant)),
        prompt=context.prompt(budget=budget),
    )
