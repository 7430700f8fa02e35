"""People's words as data in a prompt: one line each, unable to close a block or change speaker."""

import json
import re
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
        for message in messages:
            self._senders[message.speaker.casefold()].add(message.sender)

    def label(self, message: Message) -> str:
        name = message.speaker.casefold()
        notes = [f"id {_name(message.sender)}"] if len(self._senders[name]) > 1 else []
        if name != message.role and (message.role != "user" or name.strip() in _ROLE_NAMES):
            notes.append(message.role)
        return _name(message.speaker) + (f" ({', '.join(notes)})" if notes else "")

    def line(self, message: Message, text: str) -> str:
        return f"{self.label(message)}: {quoted(text)}"


def heading(message: Message, *, place: bool) -> str:
    """The line above a day's messages. `place` names the conversation as well."""
    return day(message.sent_at) + (f", in {quoted(message.conversation)}" if place else "")


def transcript(
    entries: Iterable[tuple[Message, str]], *, speakers: Speakers | None = None, place: bool = False
) -> str:
    """Messages, each with the text to show for it, in time order and dated once a day."""
    ordered = sorted(entries, key=lambda entry: (entry[0].sent_at, entry[0].seq))
    speakers = speakers or Speakers(message for message, _ in ordered)
    days: dict[str, list[str]] = defaultdict(list)
    for message, text in ordered:
        days[heading(message, place=place)].append(speakers.line(message, text))
    return "\n".join(line for title, lines in days.items() for line in (title, *lines))


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else quoted(name)
