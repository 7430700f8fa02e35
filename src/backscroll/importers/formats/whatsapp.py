"""WhatsApp's text export, from iOS or Android. It has no ids, no zone and no name of the chat."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import NamedTuple

from backscroll.errors import InputError
from backscroll.importers.dates import DateOrder
from backscroll.importers.files import File
from backscroll.importers.formats.whatsapp_stamps import INVISIBLE, STYLES, Stamp, parse_stamp
from backscroll.importers.formats.whatsapp_words import MARKS, spoken_words
from backscroll.importers.items import SERVICE, Chat, Item, Skip, guarded
from backscroll.importers.job import Job
from backscroll.importers.recognition import UNNAMED, recognise
from backscroll.importers.slots import Ordinals, Slotted
from backscroll.importers.times import UTC_ASSUMED

_LINES_BEFORE_THE_FIRST = 5
_AUTHOR = re.compile(r"(.{1,100}?)(?::\s|：|:$)")
_QUOTES = re.compile('["“”„«»「」]')
_VISIBLE = str.maketrans("", "", INVISIBLE)
_FILE_NAME_PREFIX = re.compile(r"^WhatsApp[ -]Chat (?:with|mit|-) ")


class Entry(NamedTuple):
    line: int
    stamp: Stamp
    name: str | None
    has_attachment: bool  # iOS opens such a line with a mark
    body: list[str]


def style_of(head: str) -> re.Pattern[str] | None:
    """How the file opens a message, if it is a WhatsApp export."""
    lines = [line for line in head.splitlines() if line.strip()][:_LINES_BEFORE_THE_FIRST]
    for index, line in enumerate(lines):
        for style in STYLES:
            stamp = parse_stamp(match[1]) if (match := style.match(line)) else None
            if stamp and not (index and stamp.unknown):  # which may be a CSV row below its header
                return style
    return None


def read(file: File, job: Job) -> Iterator[Item]:
    log = _Log(file, job)
    yield from log.dates.notes
    if not job.options.timezone:
        yield UTC_ASSUMED
    conversation, former_names = recognise("whatsapp", partial(log.read, UNNAMED, {}), job)
    named = file.path.parent if file.path.stem == "_chat" else file.path
    title = _FILE_NAME_PREFIX.sub("", named.name.removesuffix(".txt").removesuffix(".zip"))
    yield Chat(id=conversation, title=title or None)
    yield from log.read(conversation, former_names)


class _Log:
    def __init__(self, file: File, job: Job) -> None:
        self._file, self._zone = file, job.options.zone
        self._style = style_of(file.head()) or STYLES[0]
        self._trust_marks = self._style is not STYLES[1]
        self.dates = DateOrder(self._survey(), job.options.date_order, is_chat_log=True)

    def read(self, conversation: str, former_names: Mapping[str, str]) -> Iterator[Item]:
        ordinals = Ordinals()
        for entry in self._entries():
            name = entry.name and former_names.get(entry.name, entry.name)
            place = partial(self._file.place, entry.line)
            yield guarded(place, self._message, entry, name, conversation, ordinals)

    def _message(self, entry: Entry, name: str | None, conversation: str, ids: Ordinals) -> Item:
        if not name:
            return SERVICE
        words = spoken_words(
            "\n".join(map(str.rstrip, entry.body)),
            trust_marks=self._trust_marks,
            has_attachment=entry.has_attachment,
        )
        if isinstance(words, Skip):
            return words
        sent_at = datetime.combine(self.dates.day(entry.stamp.date), entry.stamp.time(), self._zone)
        return Slotted(
            text=words.text,
            conversation=conversation,
            sender=f"whatsapp:{name}",
            # To the minute: Android has no seconds, and those of iOS vary between exports.
            id=ids.id("whatsapp", f"{sent_at:%Y%m%d%H%M}", name),
            name=name,
            sent_at=sent_at,
            edited_at=sent_at if words.is_edited else None,  # the export does not say when
        )

    def _survey(self) -> Iterable[tuple[str, str]]:
        for entry in self._entries():
            if not entry.name and not entry.body[0].startswith(MARKS):
                self._trust_marks = False  # a notice without one: the marks here are strays
            yield entry.stamp.date, self._file.place(entry.line)

    def _entries(self) -> Iterator[Entry]:
        entry = None
        for number, ended in enumerate(self._file.lines(), 1):
            line = ended.rstrip("\r\n")
            match = self._style.match(line)
            stamp = parse_stamp(match[1]) if match else None
            # On a 24-hour clock, a date among strange words is something that a person typed.
            if match and stamp and not (stamp.unknown and entry and _is_24_hour(entry.stamp)):
                if entry:
                    yield entry
                name, text = _split_author(line[match.end() :])
                entry = Entry(number, stamp, name, line.lstrip("\ufeff").startswith(MARKS), [text])
            elif entry:
                if line == ended and _is_part_of_a_stamp(line):
                    raise InputError(
                        f"{self._file.place(number)}: The file is cut short: export the chat again."
                    )
                entry.body.append(line)
        if entry:
            yield entry


def _is_24_hour(stamp: Stamp) -> bool:
    return stamp.middle is None and not stamp.unknown


def _is_part_of_a_stamp(line: str) -> bool:
    pattern = r"\[\d+[./-][\d./, :-]*|\d+[./-]\d+[./-]\d+, [\d:]*"
    return bool(re.fullmatch(pattern, line.translate(_VISIBLE)))


def _split_author(text: str) -> tuple[str | None, str]:
    match = _AUTHOR.match(text)
    # In a notice such as `Ana changed the subject to "Plan: B"`, the colon is inside a quotation.
    if not match or (len(_QUOTES.findall(match[1])) % 2 and _QUOTES.search(text, match.end())):
        return None, text
    name = " ".join(match[1].translate(_VISIBLE).split())
    return name.removeprefix("~ "), text[match.end() :]  # a tilde marks someone who is no contact
