"""Telegram Desktop's result.json, of one chat or a whole account."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from backscroll.importers import telegram_ids as ids
from backscroll.importers.files import File
from backscroll.importers.formats.telegram_chats import Outline, author, walk, whole_number
from backscroll.importers.items import SERVICE, WORDLESS, Chat, Item, Json, guarded
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import open_json
from backscroll.importers.recognition import UNNAMED, recognise
from backscroll.importers.slots import Ordinals, Slotted
from backscroll.importers.times import UTC_ASSUMED

_KEPT = ("forwarded_from", "file_name", "media_type")
_ZONE = "telegram_zone"  # the metadata key for the zone in which a local time became an id
_ZONE_DIFFERENCES = range(-26 * 3600, 26 * 3600 + 1, 900)


def read(file: File, job: Job) -> Iterator[Item]:
    outlines, account = _survey(file)
    with open_json(file) as cursor:
        for index, (_, rows) in enumerate(walk(cursor, {})):
            outline = outlines[index]
            first = outline.first_with_words or {}
            if first and "date_unixtime" not in first and not job.options.timezone:
                yield UTC_ASSUMED
            yield (chat := outline.chat(account, job) or _unnumbered(file, index, outline, job))
            reader = _Reader(chat, job.options.zone, _zone_of_ids(chat, first, job))
            for row in rows:
                yield guarded(cursor.place, reader.message, row)


def _survey(file: File) -> tuple[list[Outline], int | None]:
    facts: Json = {}
    outlines = []
    with open_json(file) as cursor:
        for fields, rows in walk(cursor, facts):
            outlines.append(outline := Outline(fields))
            for row in rows:
                guarded(str, outline.observe, row)  # the second pass reports damaged rows
    return outlines, whole_number((facts.get("personal_information") or {}).get("user_id"))


def _unnumbered(file: File, index: int, outline: Outline, job: Job) -> Chat:
    found = recognise("telegram:unnumbered", partial(_read_one, file, index, job), job)
    return Chat(id=found.conversation, title=outline.fields.get("name"))


def _read_one(file: File, wanted: int, job: Job) -> Iterator[Item]:
    reader = _Reader(Chat(id=UNNAMED), job.options.zone, None)
    with open_json(file) as cursor:
        for index, (_, rows) in enumerate(walk(cursor, {})):
            for row in rows:
                if index == wanted:
                    yield guarded(cursor.place, reader.message, row)


def _zone_of_ids(chat: Chat, first: Json, job: Job) -> tzinfo | None:
    """An old export's ids depend on the zone it was first read in, which later imports keep to."""
    true = guarded(str, _Reader(chat, job.options.zone, None).message, first)
    if not isinstance(true, Slotted) or not (latest := job.latest(chat.id, 1)):
        return None
    second = int(true.sent_at.timestamp())
    nearby = [ids.message_id(second + shift, author(first), 0) for shift in _ZONE_DIFFERENCES]
    stored = job.stored(chat.id, nearby)
    names = (m.metadata[_ZONE] for m in (*stored.values(), *latest) if _ZONE in m.metadata)
    if not (name := next(names, None)):
        return None
    zone = ZoneInfo(name)
    local = guarded(str, _Reader(chat, job.options.zone, zone).message, first)
    has_moved = true.id in stored and getattr(local, "id", None) not in stored
    return None if has_moved else zone  # a computer that has moved writes other local times


class _Reader:
    """Turns the rows of one chat into messages."""

    def __init__(self, chat: Chat, zone: tzinfo, zone_of_ids: tzinfo | None) -> None:
        self._chat, self._zone, self._zone_of_ids = chat, zone, zone_of_ids
        self._ordinals = Ordinals()
        self._earlier = _Earlier()

    def message(self, row: Json) -> Item:
        number = int(row.get("id") or 0)
        if row.get("type") in ("service", "unsupported"):
            if row.get("action") == "topic_created":
                self._earlier.add(number, "", ids.topic_id(number))
            return SERVICE
        # With `reply_to_peer_id`, the number is one of another chat.
        parent = None if "reply_to_peer_id" in row else row.get("reply_to_message_id")
        reply_to, thread = self._earlier.find(int(parent)) if parent else ("", "")
        text, mentions = _words(row)
        if not text.strip():
            if thread and number:
                self._earlier.add(number, "", thread)
            return WORDLESS
        sender, sent_at = author(row), self._time(row, "date")
        zone = self._zone_of_ids or (None if "date_unixtime" in row else self._zone)
        second = int((_local(row["date"], zone) if zone else sent_at).timestamp())
        id = ids.message_id(second, sender, self._ordinals.take((second, sender)))
        metadata = {key: row[key] for key in _KEPT if row.get(key)}
        if zone:
            metadata[_ZONE] = str(zone)
        if number:
            self._earlier.add(number, id, thread)
            metadata[ids.NUMBER] = number
        edited_at = self._time(row, "edited") if row.get("edited") else None
        return Slotted(
            text=text,
            conversation=self._chat.id,
            sender=ids.person_id(sender),
            id=id,
            name=row.get("from"),
            role="user" if self._chat.owner in (None, ids.person_id(sender)) else "assistant",
            sent_at=sent_at,
            edited_at=edited_at if edited_at and edited_at.year > 1970 else None,
            reply_to=reply_to or None,
            thread=thread or None,
            mentions=mentions,
            metadata=metadata,
        )

    def _time(self, row: Json, key: str) -> datetime:
        if seconds := row.get(f"{key}_unixtime"):
            return datetime.fromtimestamp(int(seconds), UTC)
        return _local(row[key], self._zone)


def _local(text: str, zone: tzinfo) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


class _Earlier:
    """The id and thread of each message number so far.

    Neighbours share one string, which takes a fifth of the memory of an entry each.
    """

    def __init__(self) -> None:
        self._pages: dict[int, str] = defaultdict(str)

    def add(self, number: int, id: str, thread: str) -> None:
        self._pages[number >> 6] += f"\n{number & 63}\t{id}\t{thread}"

    def find(self, number: int) -> tuple[str, str]:
        _, found, rest = self._pages.get(number >> 6, "").rpartition(f"\n{number & 63}\t")
        id, _, thread = (rest if found else "").partition("\n")[0].partition("\t")
        return id, thread


def _words(row: Json) -> tuple[str, list[str]]:
    """The text, caption or poll, and the people it mentions."""
    text: Any = row.get("text") or ""
    if poll := row.get("poll"):
        return "\n".join([poll["question"], *(a["text"] for a in poll.get("answers", ()))]), []
    if isinstance(text, str):
        return text, []
    mentions = [ids.person_id(p["user_id"]) for p in text if isinstance(p, dict) and "user_id" in p]
    return "".join(p if isinstance(p, str) else p["text"] for p in text), mentions
