"""A Slack workspace: lists of people and channels, then a folder a channel and a file a day."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

from backscroll.importers.files import File
from backscroll.importers.items import DELETED, SERVICE, WORDLESS, Chat, Item, Json, Note, guarded
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import open_json
from backscroll.importers.slots import digest
from backscroll.messages import Message

_CHANNEL_LISTS = ("channels.json", "groups.json", "dms.json", "mpims.json")
_OTHER_LISTS = ("users.json", "org_users.json", "integration_logs.json", "canvases.json")
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SPOKEN = {None, "", "bot_message", "me_message", "thread_broadcast", "reply_broadcast"}
_SPOKEN |= {"file_share", "file_comment", "slackbot_response"}
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<@(\w+)")


def workspaces(files: Sequence[File]) -> dict[PurePosixPath, list[File]]:
    """The files that belong to Slack exports, by each export's top folder."""
    roots = {f.path.parent for f in files if f.path.name in _CHANNEL_LISTS}
    found = defaultdict(list)
    for file in files:
        is_day = _DAY.fullmatch(file.path.name)
        root = file.path.parent.parent if is_day else file.path.parent
        if root in roots and (is_day or file.path.name in (*_CHANNEL_LISTS, *_OTHER_LISTS)):
            found[root].append(file)
    return found


class Workspace:
    def __init__(self, files: Sequence[File]) -> None:
        lists = {file.path.name: file for file in files}
        people = _load(lists.get("org_users.json")) + _load(lists.get("users.json"))
        self._people = {person["id"]: person for person in people}
        self._called: dict[str, str | None] = {}  # None where two people share the name
        for id, person in self._people.items():
            for name in _names(person):
                self._called[name] = None if name in self._called else id
        self._seen: dict[str, set[str]] = defaultdict(set)  # the people of private channels
        self._channels: dict[str, Json] = {}
        for name in _CHANNEL_LISTS:
            for channel in _load(lists.get(name)):
                channel["is_private"] = channel.get("is_private") or name != "channels.json"
                self._channels[channel["id"]] = channel
        self._folders = self._channels | {c.get("name", ""): c for c in self._channels.values()}

    def read(self, file: File, job: Job) -> Iterator[Item]:
        if not _DAY.fullmatch(file.path.name):
            return
        owner = job.options.owner
        me = self._called.get((owner or "").casefold())
        if owner and not me:
            yield Note(
                f"{owner!r} is not the name of one person in Slack, so it reads public channels "
                "only. `backscroll link` joins it to a Slack identity."
            )
        channel = self._channel(unicodedata.normalize("NFC", file.path.parent.name))
        with open_json(file) as cursor:
            day = [guarded(cursor.place, self._message, row, channel) for row in cursor.records()]
        yield self._chat(channel, day, me, job)
        yield from day

    def _channel(self, folder: str) -> Json:
        """A folder that no list mentions is taken to be private to those who wrote in it."""
        team = next((person.get("team_id", "") for person in self._people.values()), "")
        unlisted = {"id": digest(f"{team} {folder}"), "name": folder, "is_private": True}
        return self._folders.get(folder, unlisted)

    def _chat(self, channel: Json, day: list[Item], me: str | None, job: Job) -> Chat:
        listed = channel.get("members") or ()
        members = {_id(person) for person in listed}
        seen = self._seen[channel["id"]]
        if channel["is_private"] and members:
            seen.update(item.sender for item in day if isinstance(item, Message))
            seen.update(id for id in job.members(_id(channel["id"])) if id.startswith(_id("")))
        is_named = channel.get("name") and not channel["name"].startswith("mpdm-")
        return Chat(
            id=_id(channel["id"]),
            title=f"#{channel['name']}" if is_named else ", ".join(map(self._name, listed)),
            members=members,
            former=seen - members,
            open_to_owner=not channel["is_private"] or me in listed,
        )

    def _message(self, row: Json, channel: Json) -> Item:
        if row.get("subtype") in ("tombstone", "message_deleted"):
            return DELETED
        if row.get("subtype") not in _SPOKEN or row.get("type", "message") != "message":
            return SERVICE
        comment = row.get("comment") or {}
        words = comment.get("comment") or row.get("text") or _attached_words(row)
        if not words.strip():
            return WORDLESS
        sender = row.get("user") or comment.get("user") or row.get("bot_id") or row["username"]
        parent, edited = row.get("thread_ts"), (row.get("edited") or {}).get("ts")
        files = [file["name"] for file in row.get("files") or () if file.get("name")]
        return Message(
            text=self._plain(words),
            conversation=_id(channel["id"]),
            sender=_id(sender),
            id=_id(row["ts"]),
            name=self._name(sender) if sender in self._people else _name_in_row(row),
            sent_at=_time(row["ts"]),
            edited_at=_time(edited) if edited else None,
            reply_to=_id(parent) if parent and parent != row["ts"] else None,
            thread=_id(parent) if parent else None,
            mentions=[_id(person) for person in dict.fromkeys(_MENTION.findall(words))],
            metadata={"files": files} if files else {},
        )

    def _name(self, id: str) -> str:
        person = self._people.get(id, {})
        profile = person.get("profile") or {}
        names = (person.get("real_name"), profile.get("real_name"), profile.get("display_name"))
        return str(next(filter(None, (*names, person.get("name"))), id))

    def _plain(self, words: str) -> str:
        text = _MARKUP.sub(lambda match: self._spell(match[1], match[2]), words)
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")

    def _spell(self, target: str, label: str | None) -> str:
        kind, id = target[0], target[1:]
        if kind == "@":
            return "@" + (self._name(id) if id in self._people else label or id)
        if kind == "#":
            return "#" + (label or self._channels.get(id, {}).get("name") or id)
        if kind == "!":
            return label or f"@{id}"
        if label and target.endswith((f":{label}", f"//{label}")):  # Slack linked what was typed
            return label
        return f"{label} ({target})" if label else target


def _attached_words(row: Json) -> str:
    """Bots keep their words in attachments or blocks."""
    words = []
    for card in row.get("attachments") or ():
        shown = [card.get(key) for key in ("pretext", "title", "text")]
        shown += [f"{f.get('title')}: {f.get('value')}" for f in card.get("fields") or ()]
        words += shown if any(shown) else [card.get("fallback")]
    for block in row.get("blocks") or ():
        parts = (block.get("text"), *(block.get("fields") or ()))
        words += [part.get("text") for part in parts if isinstance(part, dict)]
    return "\n".join(filter(None, words))


def _name_in_row(row: Json) -> str | None:
    """Bots, and guests from other workspaces, are not in the list of people."""
    profile = row.get("user_profile") or row.get("bot_profile") or {}
    name = row.get("username") or profile.get("real_name") or profile.get("name")
    return name or ("Bot" if row.get("bot_id") else None)


def _names(person: Json) -> set[str]:
    profile = person.get("profile") or {}
    names = [person["id"], _id(person["id"]), person.get("name"), person.get("real_name")]
    names += [profile.get(key) for key in ("real_name", "display_name", "email")]
    return {name.casefold() for name in names if name}


def _load(file: File | None) -> list[Json]:
    if file is None:
        return []
    with open_json(file) as cursor:
        return [row for row in cursor.records() if isinstance(row, dict) and row.get("id")]


def _time(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)


def _id(id: str) -> str:
    return f"slack:{id}"
