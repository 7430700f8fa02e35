"""The caller, and the people in the memory."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from backscroll.conversations import Erasure, Member
from backscroll.documents.readers import MAX_FILE_BYTES, SUFFIXES
from backscroll.server.api.routing import Body, Page, Paged, area
from backscroll.server.caller import Who
from backscroll.server.services import Server

router = area("people")


class Me(BaseModel):
    kind: Literal["service", "user"]
    user: str | None
    key: str = Field(description="The key's id.")
    collections: list[str] = Field(description="Those attached to the key.")
    personas: list[str]
    model: str | None = Field(description="Null if there is none, and replies are quotations.")
    document_types: list[str]
    max_document_bytes: int
    max_export_bytes: int


class Alias(Body):
    alias: str


@router.get("/me")
async def who_am_i(who: Who, server: Server) -> Me:
    settings = server.memory.settings
    return Me(
        kind="service" if who.trusted else "user",
        user=who.user,
        key=who.key.id,
        collections=list(who.key.collections),
        personas=list(server.personas),
        model=settings.model if server.model.configured else None,
        document_types=sorted(SUFFIXES),
        max_document_bytes=MAX_FILE_BYTES,
        max_export_bytes=int(settings.max_upload_mb * 1_000_000),
    )


@router.get("/people", response_model=Page[Member])
def list_people(who: Who, window: Paged) -> Any:
    who.require_service("list people")
    return window.of(who.memory.people())


@router.post("/people/{person:id}/aliases", status_code=204)
def link_person(person: str, body: Alias, who: Who) -> None:
    """Make `alias` another id of this person."""
    who.require_service("link people")
    who.memory.link_user(body.alias, to=person)


@router.delete("/people/{person:id}")
def forget_person(person: str, who: Who) -> Erasure:
    """Erase their messages, private conversations, memberships, preferences and keys."""
    who.confirm(person)
    return who.memory.forget_user(person)
