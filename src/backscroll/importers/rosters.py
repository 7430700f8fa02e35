"""Who may read the conversations that an import brings in."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from backscroll.importers.items import Chat
from backscroll.importers.job import Job
from backscroll.messages import Message


class Rosters:
    """Chats are announced first, and set up only as their messages arrive."""

    def __init__(self, job: Job) -> None:
        self._memory, self._options = job.memory, job.options
        self._unopened: dict[str, Chat] = {}
        self._leavers: dict[str, Collection[str]] = {}

    def announce(self, chat: Chat) -> None:
        options = self._options
        id = options.namespace + chat.id
        if options.private_to:
            chat = Chat(id=id, title=chat.title)
        elif options.owner and chat.open_to_owner:
            chat = replace(chat, members=[*chat.members, options.owner])
        self._unopened[id], self._leavers[id] = chat, chat.former

    def title(self, conversation: str) -> str | None:
        chat = self._unopened.get(conversation)
        return chat.title if chat else None

    def prepare(self, conversation: str, messages: Sequence[Message]) -> None:
        """Set the conversation up for these messages."""
        chat, uploader = self._unopened.get(conversation), self._options.private_to
        if not (chat or uploader or self._leavers.get(conversation)):
            return
        latest = max(message.sent_at for message in messages)
        stored = self._memory.history(conversation, limit=1)
        chat = chat or Chat(id=conversation)
        if stored:  # the first title stays, since some are only the name of the file
            chat = replace(chat, title=None, owner=None)
        if uploader:
            senders = {message.sender for message in messages if message.role == "user"}
            chat = replace(chat, owner=uploader, former=senders)
        if chat != Chat(id=chat.id):
            self._memory.admit(
                conversation,
                users=list(chat.members),
                former=list(chat.former),
                owner=chat.owner,
                title=chat.title,
                latest=latest,
            )
        if not stored or latest >= stored[0].sent_at:  # or the export's roster may be out of date
            self._dismiss(conversation, self._leavers.pop(conversation, ()))

    def opened(self, conversation: str) -> None:
        """Until a message goes in, an erased conversation is not set up again."""
        self._unopened.pop(conversation, None)

    def _dismiss(self, conversation: str, leavers: Collection[str]) -> None:
        if leavers:
            real_id, owner = self._memory.access.person, self._options.owner
            readers = {member.id for member in self._memory.members(conversation)}
            for person in readers.intersection(map(real_id, leavers)) - {owner and real_id(owner)}:
                self._memory.leave(conversation, user=person)
