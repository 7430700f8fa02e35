"""The ids on which a Telegram export and the live bot agree.

Telegram's own message numbers will not do: outside supergroups every account counts for itself,
and the count restarts when a group becomes a supergroup.
"""

NUMBER = "telegram_number"  # the metadata key that keeps Telegram's number


def conversation_id(chat: int) -> str:
    """`chat` as the Bot API gives it: negative for groups, the user's for a chat with the bot."""
    return f"telegram:{chat}"


def personal_chat_id(one: int, other: int) -> str:
    """Telegram calls a personal chat by the other person alone, which is not unique."""
    return f"telegram:{min(one, other)}+{max(one, other)}"


def person_id(sender: int | str) -> str:
    """A user, or the Bot API id of the chat on whose behalf a message was sent."""
    return f"telegram:{sender}"


def message_id(second: int, sender: int | str, ordinal: int) -> str:
    """`ordinal` counts, from 0, the sender's messages with words in that chat and Unix second."""
    return f"telegram:{second}:{sender}:{ordinal}"


def topic_id(number: int) -> str:
    """The thread of a forum topic, from its `message_thread_id`."""
    return f"telegram:topic:{number}"
