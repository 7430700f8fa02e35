"""One run of the importer, and what earlier ones left in the memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from backscroll.importers.options import ImportOptions
from backscroll.memory import Memory
from backscroll.messages import Message
from backscroll.store import aliases


@dataclass(frozen=True)
class Job:
    """Formats see ids without the namespace of an untrusted upload, and nothing outside it."""

    memory: Memory
    options: ImportOptions
    # Conversations that continue a chat which was erased under another id, and when it was
    erased: dict[str, datetime] = field(default_factory=dict)

    def conversations(self, prefix: str) -> list[str]:
        namespace = self.options.namespace
        ids = [*(shelf.id for shelf in self.memory.access.everything().shelves), *self._linked]
        return [id.removeprefix(namespace) for id in ids if id.startswith(namespace + prefix)]

    def stored(self, conversation: str, ids: Sequence[str]) -> dict[str, Message]:
        return self.memory.get_many(ids, conversation=self.options.namespace + conversation)

    def latest(self, conversation: str, limit: int) -> list[Message]:
        return self.memory.history(self.options.namespace + conversation, limit=limit)

    def owner(self, conversation: str) -> str | None:
        shelf = self.memory.access.shelf(self.options.namespace + conversation)
        return shelf.owner if shelf else None

    def members(self, conversation: str) -> list[str]:
        return [member.id for member in self.memory.members(self.options.namespace + conversation)]

    @cached_property
    def _linked(self) -> list[str]:
        """The ids that conversations had before they were joined to others."""
        shelves = self.memory.access.everything().shelves
        with self.memory.db.read() as sql:
            return [id for s in shelves for id in aliases.pointing_at(sql, "conversation", s.id)]
