"""DiscordChatExporter's JSON: one channel or thread a file."""

from collections.abc import Iterator
from datetime import datetime

from backscroll.importers.files import File
from backscroll.importers.items import SERVICE, WORDLESS, Chat, Item, Json, guarded
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import open_json
from backscroll.messages import Message

_SPOKEN = {"Default", "Reply", "0", "19"}  # old exporters write the numbers
_PUBLIC_THREADS = {"GuildPublicThread", "GuildNewsThread"}


def read(file: File, job: Job) -> Iterator[Item]:
    chat, thread = _chat(_header(file))
    yield chat
    with open_json(file) as cursor:
        for key in cursor.fields():
            if key == "messages":
                for row in cursor.values():
                    yield guarded(cursor.place, _message, row, chat.id, thread)
            else:
                cursor.value()


def _header(file: File) -> Json:
    header: Json = {}
    with open_json(file) as cursor:
        for key in cursor.fields():
            header[key] = sum(1 for _ in cursor.values()) if key == "messages" else cursor.value()
            if "guild" in header and "channel" in header:
                break
    return header


def _chat(header: Json) -> tuple[Chat, str | None]:
    """A public thread belongs to its channel. A private one has readers of its own."""
    channel, guild = header["channel"], header.get("guild", {}).get("name", "Discord")
    if channel.get("type") in _PUBLIC_THREADS and channel.get("categoryId"):
        title = f"{guild}: {channel.get('category')}"
        return Chat(id=_id(channel["categoryId"]), title=title), _id(channel["id"])
    return Chat(id=_id(channel["id"]), title=f"{guild}: {channel.get('name')}"), None


def _message(row: Json, conversation: str, thread: str | None) -> Item:
    if str(row.get("type", "Default")) not in _SPOKEN:
        return SERVICE
    text = row.get("content") or _embedded_words(row)
    if not text.strip():
        return WORDLESS
    author, edited = row["author"], row.get("timestampEdited")
    reference = row.get("reference") or {}
    is_reply = reference.get("messageId") and reference.get("type") != "Forward"
    files = [attachment.get("fileName") for attachment in row.get("attachments") or ()]
    return Message(
        text=text,
        conversation=conversation,
        sender=_id(author["id"]),
        id=_id(row["id"]),
        name=author.get("nickname") or author.get("name"),
        sent_at=datetime.fromisoformat(row["timestamp"]),
        edited_at=datetime.fromisoformat(edited) if edited else None,
        reply_to=_id(reference["messageId"]) if is_reply else None,
        thread=thread,
        mentions=[_id(person["id"]) for person in row.get("mentions") or ()],
        metadata={"files": files} if files else {},
    )


def _embedded_words(row: Json) -> str:
    """Bots write in embeds, and a forward keeps its words apart."""
    words = [(row.get("forwardedMessage") or {}).get("content")]
    for embed in row.get("embeds") or ():
        words += [embed.get("title"), embed.get("description")]
        words += [f"{field['name']}: {field['value']}" for field in embed.get("fields") or ()]
    return "\n".join(filter(None, words))


def _id(snowflake: str | int) -> str:
    return f"discord:{snowflake}"
