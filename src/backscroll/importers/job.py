"""One run of the importer, and what earlier ones left in the memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from backscroll.importers.options import ImportOptions
from backscroll.memory import Memory
from backscroll.messages import Message


@dataclass(frozen=True, slots=True)
class Job:
    """Formats see ids without the namespace of an untrusted upload, and nothing outside it."""

    memory: Memory
    options: ImportOptions

    def conversations(self, prefix: str) -> list[str]:
        namespace = self.options.namespace
        ids = (conversation.id for conversation in self.memory.conversations())
        return [id.removeprefix(namespace) for id in ids if id.startswith(namespace + prefix)]

    def stored(self, conversation: str, ids: Sequence[str]) -> dict[str, Message]:
        return self.memory.get_many(ids, conversation=self.options.namespace + conversation)

    def latest(self, conversation: str, limit: int) -> list[Message]:
        return self.memory.history(self.options.namespace + conversation, limit=limit)
