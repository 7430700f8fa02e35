"""The chats of a Telegram export, and who belongs to each, which takes a pass of its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from backscroll.importers import telegram_ids as ids
from backscroll.importers.items import Chat, Json
from backscroll.importers.job import Job
from backscroll.importers.json_cursor import JsonCursor
from backscroll.importers.slots import digest

_CHANNELS = -(10**12)  # the Bot API counts channels and supergroups down from here
_TWO_SIDED = ("personal_chat", "bot_chat")


def walk(cursor: JsonCursor, facts: Json) -> Iterator[tuple[Json, Iterator[Json]]]:
    """Each chat's own fields with its rows, in an export of one chat or of a whole account.

    The fields, like the account's in `facts`, are complete only once the walk has passed them.
    """
    for key in cursor.fields():
        if key == "messages":
            yield facts, cursor.values()
        elif key in ("chats", "left_chats"):
            yield from walk(cursor, {})
        elif key == "list":
            for _ in cursor.elements():
                yield from walk(cursor, {})
        else:
            facts[key] = cursor.value()


def whole_number(value: object) -> int | None:
    match = re.fullmatch(r"(-?\d{1,20})(\.0)?", str(value))
    return int(match[1]) if match else None


def peer(id: str | int) -> int | str:
    """The Bot API id for `user123`, `channel123` or an old export's bare number."""
    text = str(id)
    if text.startswith("channel"):
        return _CHANNELS - int(text[7:])
    return -int(text[4:]) if text.startswith("chat") else int(text.removeprefix("user"))


def author(row: Json) -> int | str:
    """An export stripped of its ids leaves only the name."""
    return peer(row["from_id"]) if row.get("from_id") else row.get("from") or "unknown"


@dataclass
class Outline:
    fields: Json
    first_with_words: Json | None = None
    _present: dict[int | str, bool] = field(default_factory=dict)
    _called: dict[str, set[int | str]] = field(default_factory=dict)

    def observe(self, row: Json) -> None:
        if row.get("type") not in ("service", "unsupported"):
            self._meet(author(row), row.get("from"))
            if self.first_with_words is None and row.get("text"):
                self.first_with_words = row
        elif str(row.get("actor_id")).removeprefix("user").isdigit():
            self._meet(peer(row["actor_id"]), row.get("actor"))
            if row.get("action") in ("invite_members", "remove_members"):
                # These rows give names only, so they count for people seen under that name.
                for name in row["members"]:
                    for person in self._called.get(name, ()):
                        self._present[person] = row["action"] == "invite_members"

    def _meet(self, person: int | str, name: str | None) -> None:
        self._present[person] = True
        if name:
            self._called.setdefault(name, set()).add(person)

    def chat(self, account: int | None, job: Job) -> Chat | None:
        """None if the export does not say which chat this is."""
        kind, title = str(self.fields.get("type", "personal_chat")), self.fields.get("name")
        if (number := whole_number(self.fields.get("id"))) is None:
            return None
        present = {person for person, is_present in self._present.items() if is_present}
        if kind.endswith(("group", "channel")):
            chat = -number if kind == "private_group" else _CHANNELS - number
            id = ids.conversation_id(chat if number > 0 else number)
        elif kind == "saved_messages":  # those whose words were saved are not readers
            id, present = ids.personal_chat_id(number, number), {account or number}
            title = "Saved Messages"
        else:
            others = (p for p in self._present if isinstance(p, int) and p != number)
            silent = self._stand_in_for_silent_owner()
            me = account or next(others, None) or silent
            id = ids.personal_chat_id(silent, number)
            if not job.latest(id, 1):  # or an export from before her first answer is continued
                id = ids.personal_chat_id(me, number)
            if kind == "bot_chat" and me > 0:  # private, like the live bot's side of it
                return Chat(id=id, title=title, owner=(own := ids.person_id(me)), members=[own])
            present = present if kind in _TWO_SIDED else set()
        return Chat(
            id=id,
            title=title,
            members=[ids.person_id(person) for person in present | {account} if person],
            former=[ids.person_id(person) for person in self._present.keys() - present - {account}],
        )

    def _stand_in_for_silent_owner(self) -> int:
        """Keeps apart two people's chats with someone whom neither has answered."""
        first = self.first_with_words or {}
        return -int(digest(f"{first.get('id')} {first.get('date')}"), 16)
