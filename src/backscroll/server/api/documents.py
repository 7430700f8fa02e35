"""Document collections, and files sent in a chat."""

import asyncio
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query, Request
from pydantic import BaseModel, Field

from backscroll.documents import (
    DEFAULT_COLLECTION,
    Document,
    Section,
)
from backscroll.documents.model import CollectionInfo
from backscroll.documents.readers import MAX_FILE_BYTES
from backscroll.errors import BackscrollError
from backscroll.server.api.messages import NewMessage, post
from backscroll.server.api.routing import FILE_BODY, Body, Page, Paged, area
from backscroll.server.api.views import Message, Passage, View
from backscroll.server.caller import Caller, Who
from backscroll.server.limits import capped

router = area("documents")

_DOCUMENT = "/collections/{collection:id}/documents/{document:id}"
FileName = Annotated[str, Query(description="Its suffix tells the type. Never used as a path.")]


class NewDocument(Body):
    sections: list[Section]
    title: str = ""
    tags: tuple[str, ...] = ()
    date: datetime | None = None


class Heading(View):
    id: str
    title: str
    tags: list[str]
    date: datetime | None


class Listed(Heading):
    sections: int
    chunks: int


class Contents(Heading):
    sections: list[Section]


class Outcome(BaseModel):
    outcome: Literal["added", "updated", "unchanged"]


class PassageSearch(Body):
    query: str
    collections: list[str] | None = Field(
        default=None, description="By default the key's, and `default` for a service key."
    )
    conversation: str | None = Field(default=None, description="Adds its history and its files.")
    history: list[dict[Literal["role", "content"], str]] | None = None
    tags: tuple[str, ...] = ()
    limit: int | None = Field(default=None, ge=1, le=200)


@router.get("/collections", response_model=Page[CollectionInfo])
def list_collections(who: Who, window: Paged) -> Any:
    every = who.memory.documents.collections()
    return window.of([each for each in every if who.trusted or each.id in who.key.collections])


@router.delete("/collections/{collection:id}", status_code=204)
def remove_collection(collection: str, who: Who) -> None:
    who.require_service("change collections")
    who.memory.documents.remove_collection(collection)


@router.get("/collections/{collection:id}/documents", response_model=Page[Listed])
def list_documents(collection: str, who: Who, window: Paged) -> Any:
    who.require_collections([collection])
    return window.of(who.memory.documents.list(collection))


@router.get(_DOCUMENT, response_model=Contents)
def get_document(collection: str, document: str, who: Who) -> Document:
    who.require_collections([collection])
    return who.memory.documents.get(document, collection=collection)


@router.put(_DOCUMENT)
def put_document(collection: str, document: str, body: NewDocument, who: Who) -> Outcome:
    who.require_service("change collections")
    added = Document(id=document, **dict(body))
    return Outcome(outcome=who.memory.documents.add(added, collection=collection))


@router.delete(_DOCUMENT, status_code=204)
def remove_document(collection: str, document: str, who: Who) -> None:
    who.require_service("change collections")
    who.memory.documents.remove(document, collection=collection)


@router.post(
    "/collections/{collection:id}/files",
    status_code=201,
    response_model=Heading,
    openapi_extra=FILE_BODY,
)
async def add_file(
    collection: str,
    name: FileName,
    who: Who,
    request: Request,
    tag: Annotated[list[str] | None, Query()] = None,
) -> Document:
    """The document's id is `name`, so sending a file again replaces it."""
    who.require_service("change collections")
    add, data = who.memory.documents.add_file, await _file(request)
    return await asyncio.to_thread(add, data, name=name, collection=collection, tags=tag or ())


@router.post("/conversations/{conversation:id}/files", status_code=201, openapi_extra=FILE_BODY)
async def send_file(conversation: str, name: FileName, who: Who, request: Request) -> Message:
    """Only this conversation can read it. It is erased with the message that is returned."""
    await asyncio.to_thread(who.require_writable, conversation)
    return await asyncio.to_thread(_attach, who, conversation, name, await _file(request))


@router.post("/passages", response_model=list[Passage])
def search_passages(body: PassageSearch, who: Who) -> Any:
    usual = [*who.key.collections, *([DEFAULT_COLLECTION] if who.trusted else [])]
    collections = usual if body.collections is None else body.collections
    who.require_collections(collections)
    if body.conversation is not None:
        who.require_readable(body.conversation)
    options = body.model_dump(exclude={"query", "collections"})
    return who.memory.documents.search(
        body.query, collection=collections, reader=who.user, **options
    )


async def _file(request: Request) -> bytes:
    receive = capped(request.receive, request.headers, MAX_FILE_BYTES / 1_000_000)
    return await Request(request.scope, receive).body()


def _attach(who: Caller, conversation: str, name: str, data: bytes) -> Message:
    message = post(who, conversation, NewMessage(text=name, metadata={"file": name}))
    try:
        who.memory.documents.attach(data, name=name, message=message)
    except BackscrollError:
        who.memory.forget_message(message.id, conversation=conversation)
        raise
    return Message.model_validate(message)
