"""People's words as data in a prompt: one line each, unable to close a block or change speaker."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from backscroll.messages import ROLES, Message

# What JSON leaves alone but a model or its chat template acts on: the rarer line breaks, and the
# start of a tag or a special token, such as </recalled>, <|im_start|>, <<SYS>> or [INST].
_ACTIVE = re.compile(r"[\x85\u2028\u2029]|<(?=\s*[/|｜]|[^\W\d])|\[(?=/?[A-Z_]{3,}\])")
_PLAIN_NAME = re.compile(r"[\w@][\w@.'\- ]*")
_MONTHS = "January February March April May June July August September October November December"
_ROLE_NAMES = {*ROLES, "developer"}


def quoted(text: str) -> str:
    """The text as a JSON string."""
    encoded = json.dumps(text, ensure_ascii=False)
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


def day(moment: datetime) -> str:
    """Such as `8 May 2023`, whatever the locale."""
    return f"{moment.day} {_MONTHS.split()[moment.month - 1]} {moment.year}"


class Speakers:
    """Labels for the authors of some messages. Nobody gets another's label, or a role's."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self._senders: dict[str, set[str]] = defaultdict(set)
        for sender, speaker in {(message.sender, message.speaker) for message in messages}:
            self._senders[_look(speaker)].add(sender)
            self._senders[_look(sender)].add(sender)

    def label(self, message: Message, *, place: bool = False) -> str:
        """`place` names the conversation as well."""
        name = _look(message.speaker)
        notes = [f"id {_name(message.sender)}"] if len(self._senders[name]) > 1 else []
        if name != message.role and (message.role != "user" or name in _ROLE_NAMES):
            notes.append(message.role)
        if place:
            notes.append(f"in {_name(message.conversation)}")
        return _name(message.speaker) + (f" ({', '.join(notes)})" if notes else "")

    def line(self, message: Message, text: str, *, place: bool = False) -> str:
        return f"{self.label(message, place=place)}: {quoted(text)}"


def heading(message: Message, *, place: bool) -> str:
    """The line above a day's messages. `place` names the conversation as well."""
    return day(message.sent_at) + (f", in {quoted(message.conversation)}" if place else "")


def _look(name: str) -> str:
    """What names that pass for each other share: `Bo`, `bo.` and `ｂｏ`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else quoted(name)
