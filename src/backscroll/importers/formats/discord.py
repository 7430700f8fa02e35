"""DiscordChatExporter's JSON: one channel or thread a file."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from backscroll.importers.files import File
from backscroll.importers.items import SERVICE, WORDLESS, Chat, Item, Json, guarded
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import JsonCursor, open_json
from backscroll.messages import Message

_SPOKEN = {"Default", "Reply", "0", "19"}  # old exporters write the numbers
_PUBLIC_THREADS = {"GuildPublicThread", "GuildNewsThread"}
_INVITED_ONLY = {"DirectGroupTextChat", "GuildPrivateThread"}
_ROSTER_CHANGES = {"RecipientAdd": True, "1": True, "RecipientRemove": False, "2": False}


def read(file: File, job: Job) -> Iterator[Item]:
    header = _header(file)
    chat, thread = _chat(header)
    if header["channel"].get("type") in _INVITED_ONLY:
        chat = _with_roster(chat, file)
    yield chat
    with open_json(file) as cursor:
        for row in _rows(cursor):
            yield guarded(cursor.place, _message, row, chat.id, thread)


def _rows(cursor: JsonCursor) -> Iterator[Json]:
    for key in cursor.fields():
        if key == "messages":
            yield from cursor.values()
        else:
            cursor.value()


def _with_roster(chat: Chat, file: File) -> Chat:
    present: dict[str, bool] = {}

    def observe(row: Json) -> None:
        present[_id(row["author"]["id"])] = True
        if (is_added := _ROSTER_CHANGES.get(str(row.get("type")))) is not None:
            for person in row.get("mentions") or [row["author"]]:
                present[_id(person["id"])] = is_added

    with open_json(file) as cursor:
        for row in _rows(cursor):
            guarded(str, observe, row)  # the second pass reports damaged rows
    members = {person for person, is_present in present.items() if is_present}
    return replace(chat, members=members, former=present.keys() - members)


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
