"""Telegram's messages into the log, under the ids that an export of the chat would give them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from aiogram import types

from backscroll.importers.telegram_ids import (
    NUMBER,
    conversation_id,
    message_id,
    person_id,
    topic_id,
)
from backscroll.memory import Memory
from backscroll.messages import Message, clean
from backscroll.store import telegram, tombstones
from backscroll.telegram.chats import Chats
from backscroll.telegram.fields import author, is_command, replied_to, topic, words

# Metadata keys
CHAT = "telegram_chat"  # the chat whose count the message's number belongs to
AUTHOR = "telegram_author"  # since the sender may be linked to another id
TOPIC = "telegram_topic"
FILE = "telegram_file"
FROM_BOT = "telegram_from_bot"


class Recorder:
    """`name` is the sender id of the bot's own messages."""

    def __init__(self, memory: Memory, name: str) -> None:
        self._memory, self.name, self._chats = memory, name, Chats(memory)

    def received(self, message: types.Message, me: types.User) -> Message | None:
        """Store a message or its edit. Commands and wordless messages are not kept."""
        self._chats.enter(message)
        if message.chat.type == "private":
            self._chats.adopt_export(message.chat.id, me.id)
        self._note_people(message)
        if is_command(message) or not (words(message) or message.document or message.edit_date):
            return None
        return self._store(message, self._incoming(message, me))

    def sent(self, message: types.Message, like: Message | None = None) -> Message | None:
        """Store what the bot sent. `like` gives the author, words and sources of a reply."""
        if not words(message):
            return None
        self._chats.enter(message)
        like = like or Message(
            text=words(message),
            conversation=conversation_id(message.chat.id),
            sender=self.name,
            role="assistant",
            reply_to=self._answered(message),
        )
        return self._store(message, like)

    def find(self, message: types.Message) -> Message | None:
        """The stored form of a message that is being replied to."""
        return _match(message, self._same_second(message), loosely=True)

    def _store(self, message: types.Message, like: Message) -> Message | None:
        peers = self._same_second(message)
        stored = _match(message, peers, loosely=bool(message.edit_date))
        if stored is None:
            new = _placed(like, message, peers)
            if not new.text or (message.edit_date and self._may_be_erased(message, peers)):
                return None
            if not self._memory.add_many([new]).added:  # erased ones stay so
                return None
            return self._memory.get(new.id, conversation=new.conversation)
        if not _is_newer(message, stored):
            return stored
        # Telegram's times are whole seconds, and the log takes only an edit that is later.
        edited_at = _edited_at(message)
        if stored.edited_at and edited_at:
            edited_at = max(edited_at, stored.edited_at + timedelta(microseconds=1))
        edited = replace(stored, text=like.text, mentions=like.mentions, edited_at=edited_at)
        self._memory.add_many([edited])
        return self._memory.get(stored.id, conversation=stored.conversation)

    def _may_be_erased(self, message: types.Message, peers: Sequence[Message]) -> bool:
        """An edit does not say which of its sender's messages of that second it is."""
        endings = [*range(len(peers) + 1), f"file{message.message_id}"]
        ids = [f"{_id_stem(message)}{ending}" for ending in endings]
        conversation = self._chats.real_id(message.chat.id)
        with self._memory.db.read() as sql:
            return bool(tombstones.erased_messages(sql, conversation, ids))

    def _same_second(self, message: types.Message) -> list[Message]:
        shelf = self._memory.access.shelf(conversation_id(message.chat.id))
        if shelf is None:
            return []
        with self._memory.db.read() as sql:
            peers = telegram.sent_at(sql, shelf, message.date)
        return [peer for peer in peers if peer.id.startswith(_id_stem(message))]

    def _incoming(self, message: types.Message, me: types.User) -> Message:
        document = message.document
        file = {"id": document.file_id, "name": document.file_name or "file"} if document else {}
        sender = author(message)
        is_bot = isinstance(sender, types.User) and sender.is_bot
        return Message(
            text=words(message) or (f"[{file['name']}]" if file else ""),
            conversation=conversation_id(message.chat.id),
            sender=person_id(sender.id),
            name=sender.full_name,
            reply_to=self._answered(message),
            mentions=self._mentions(message, me),
            metadata={key: value for key, value in ((FILE, file), (FROM_BOT, is_bot)) if value},
        )

    def _answered(self, message: types.Message) -> str | None:
        original = replied_to(message)
        stored = original and self.find(original)
        return stored.id if stored else None

    def _mentions(self, message: types.Message, me: types.User) -> list[str]:
        entities = message.entities or message.caption_entities or ()
        usernames = {
            entity.extract_from(words(message))[1:].lower()
            for entity in entities
            if entity.type == "mention"
        }
        users = {entity.user.id for entity in entities if entity.user}
        with self._memory.db.read() as sql:
            people = [*telegram.people_called(sql, usernames).values()]
        people += map(person_id, sorted(users - {me.id}))
        original = replied_to(message)
        answers_notice = original and author(original).id == me.id and not self.find(original)
        if answers_notice or me.id in users or (me.username or "").lower() in usernames:
            people.append(self.name)
        return people

    def _note_people(self, message: types.Message) -> None:
        chat, sender = message.chat.id, message.from_user
        if sender and not message.sender_chat and not message.edit_date:
            self._note_person(chat, sender)
        for user in message.new_chat_members or ():
            self._note_person(chat, user)
        if message.left_chat_member:
            self._chats.set_present(chat, message.left_chat_member.id, False)

    def _note_person(self, chat: int, user: types.User) -> None:
        if user.is_bot:
            return
        self._chats.set_present(chat, user.id, True)
        if username := (user.username or "").lower():
            person = self._memory.access.person(person_id(user.id))
            with self._memory.db.read() as sql:
                if telegram.people_called(sql, [username]).get(username) == person:
                    return
            with self._memory.db.write() as sql:
                telegram.save_username(sql, username, person)


def _match(message: types.Message, peers: Sequence[Message], *, loosely: bool) -> Message | None:
    """Among one sender's messages of one second. An export may number them differently."""
    imported = [peer for peer in peers if CHAT not in peer.metadata]
    numbered = [peer for peer in peers if peer.metadata.get(NUMBER) == message.message_id]
    same_words = [peer for peer in peers if peer.text == clean(words(message))]
    candidates = [
        *(peer for peer in numbered if peer.metadata.get(CHAT) == message.chat.id),
        *(peer for peer in imported if peer in numbered and peer in same_words),
        *(peer for peer in imported if peer in same_words),
        *(peer for peer in imported if peer in numbered and (loosely or peer.edited_at)),
        *(imported if loosely and len(imported) == 1 else ()),
    ]
    if message.message_id == 0:  # Telegram has not numbered it yet
        candidates = same_words
    return candidates[0] if candidates else None


def _placed(like: Message, message: types.Message, peers: Sequence[Message]) -> Message:
    number = topic(message)
    place = {NUMBER: message.message_id, CHAT: message.chat.id, AUTHOR: author(message).id}
    return replace(
        like,
        id=_id_stem(message) + _ordinal(message, peers),
        sent_at=message.date,
        edited_at=_edited_at(message),
        thread=topic_id(number) if number else None,
        metadata={**like.metadata, **place, **({TOPIC: number} if number else {})},
        imported=bool(message.edit_date),  # known only by its edit: too late to answer
    )


def _id_stem(message: types.Message) -> str:
    return message_id(int(message.date.timestamp()), author(message).id, 0).removesuffix("0")


def _ordinal(message: types.Message, peers: Sequence[Message]) -> str:
    if not words(message):  # an export does not count files without a caption
        return f"file{message.message_id}"
    endings = (peer.id.rpartition(":")[2] for peer in peers)
    return str(max((int(ending) for ending in endings if ending.isdigit()), default=-1) + 1)


def _edited_at(message: types.Message) -> datetime | None:
    return datetime.fromtimestamp(message.edit_date, UTC) if message.edit_date else None


def _is_newer(message: types.Message, stored: Message) -> bool:
    edited_at = _edited_at(message)
    latest = (stored.edited_at or stored.sent_at).replace(microsecond=0)
    return edited_at is not None and edited_at >= latest
