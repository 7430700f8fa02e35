"""What the routes share: ids in paths, strict bodies and pages."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field
from starlette.convertors import Convertor, register_url_convertor

T = TypeVar("T")

MAX_PAGE = 500
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]

FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "description": "The file's bytes, and not a form.",
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class _Id(Convertor[str]):
    regex = "[^/]+"

    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        return quote(value, safe="")


register_url_convertor("id", _Id())


def area(name: str) -> APIRouter:
    """A router whose paths can hold any id, as `{name:id}`."""
    return APIRouter(tags=[name])


class Body(BaseModel):
    """A misspelt field is refused: ignoring `conversation` would widen a search."""

    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="The `cursor` of the following page; null on the last.")


class Window:
    """The part of a list that a request asks for."""

    def __init__(self, start: int, limit: int) -> None:
        self.start, self.stop = start, start + limit

    def of(self, items: Sequence[T]) -> dict[str, Any]:
        more = len(items) > self.stop
        return {"items": items[self.start : self.stop], "next": str(self.stop) if more else None}


async def _window(
    limit: Limit = 100,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{1,9}$", description="A page's `next`.")] = "0",
) -> Window:
    return Window(int(cursor), limit)


Paged = Annotated[Window, Depends(_window)]
