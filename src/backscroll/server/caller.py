"""Who is asking: a key, and the person it acts for."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request

from backscroll.errors import AccessError, InputError, NotFoundError
from backscroll.memory import Memory
from backscroll.messages import checked_id
from backscroll.server.keys import Key
from backscroll.server.proxy.identity import is_unfilled, named_users
from backscroll.server.services import Server


@dataclass(frozen=True, slots=True)
class Caller:
    memory: Memory
    key: Key
    user: str | None  # None when a service key acts as the operator

    @property
    def trusted(self) -> bool:
        return self.key.user is None

    @property
    def person(self) -> str:
        if self.user is None:
            raise InputError("Say who this is for: add ?user=ID.")
        return self.user

    def require_service(self, action: str) -> None:
        if not self.trusted:
            raise AccessError(f"Only a service key may {action}.")

    def confirm(self, *named: str | None) -> None:
        """A user key refuses a request that names anyone else."""
        own, person = self.key.user, self.memory.access.person
        if own and any(user not in (None, own) and person(user) != person(own) for user in named):
            raise AccessError("This key belongs to one user, and the request names another.")

    def require_readable(self, conversation: str) -> None:
        """A conversation that is someone else's gets the same answer as one that does not exist."""
        if self.memory.access.shelf(conversation, self.user) is None:
            raise NotFoundError("There is no such conversation: /api/conversations lists yours.")

    def require_writable(self, conversation: str) -> None:
        if not (self.trusted or self.memory.access.may_post(conversation, self.person)):
            raise NotFoundError("There is no such conversation: /api/conversations lists yours.")

    def require_manager(self, conversation: str) -> None:
        self.require_readable(conversation)
        if not (self.trusted or self.memory.access.may_manage(conversation, self.person)):
            raise AccessError("Only the conversation's owner or a service key may do that.")

    def require_collections(self, collections: Sequence[str]) -> None:
        if not (self.trusted or set(collections) <= set(self.key.collections)):
            raise NotFoundError("There is no such collection: /api/collections lists yours.")


async def _caller(
    request: Request,
    server: Server,
    user: Annotated[str | None, Query(description="The person a service key acts for.")] = None,
) -> Caller:
    key: Key = request.auth
    if user is not None and is_unfilled(user):  # as an id, it would be shared by an app's users
        raise InputError("The ?user= value is empty or unfilled: give a person's id.")
    named = None if user is None else checked_id(user, "user")
    caller = Caller(server.memory, key, key.user or named)
    if key.user and (others := {named, *named_users(request.headers, {})} - {None, key.user}):
        await asyncio.to_thread(caller.confirm, *others)
    return caller


Who = Annotated[Caller, Depends(_caller)]
