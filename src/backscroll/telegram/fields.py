"""What a Telegram message says, read past the Bot API's quirks."""

from aiogram import types


def author(message: types.Message) -> types.User | types.Chat:
    """Channels and anonymous admins write as a chat, behind a user that they all share."""
    return message.sender_chat or message.from_user or message.chat


def words(message: types.Message) -> str:
    if poll := message.poll:
        return "\n".join([poll.question, *(option.text for option in poll.options)])
    return message.text or message.caption or ""


def topic(message: types.Message) -> int | None:
    """Outside forums, `message_thread_id` only names a chain of replies."""
    return message.message_thread_id if message.is_topic_message else None


def replied_to(message: types.Message) -> types.Message | None:
    """In a forum, every message passes for a reply to the one that opened its topic."""
    original = message.reply_to_message
    return None if original is None or original.forum_topic_created else original


def is_command(message: types.Message) -> bool:
    entities = message.entities or ()
    return any(entity.type == "bot_command" and entity.offset == 0 for entity in entities)
