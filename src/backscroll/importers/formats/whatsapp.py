"""WhatsApp's text export, from iOS or Android. It has no ids, no zone and no name of the chat."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import NamedTuple

from backscroll.errors import InputError
from backscroll.importers.dates import DateOrder
from backscroll.importers.files import File
from backscroll.importers.formats.whatsapp_words import MARKS, spoken_words, who_left
from backscroll.importers.items import SERVICE, Chat, Item, Skip, guarded
from backscroll.importers.job import Job
from backscroll.importers.months import with_month_in_numbers
from backscroll.importers.recognition import UNNAMED, recognise
from backscroll.importers.slots import Ordinals, Slotted
from backscroll.importers.stamps import INVISIBLE, Stamp, parse_stamp
from backscroll.importers.times import UTC_ASSUMED

_GAP = f"[{INVISIBLE} ]*"
_START = r"[^\d\[\]:]{0,10}\d"
# iOS brackets the stamp. Android follows it with a dash, and early iOS with a colon.
STYLES = (
    re.compile(rf"{_GAP}\[({_GAP}{_START}[^\]]{{8,60}})\]:? ?"),
    re.compile(rf"{_GAP}({_START}.{{8,60}}?)\s[-–](?: |$)"),
    re.compile(rf"{_GAP}({_START}.{{8,60}}?): "),
)

_LINES_BEFORE_THE_FIRST = 5
_AUTHOR = re.compile(r"(.{1,100}?)(?::\s|：|:$)")
# The first Android versions, which wrote the month as a word, left out the current year.
_YEARLESS = re.compile(r"(\d\d? \D{3,12}|\D{3,12} \d\d?),? \d\d?:\d\d\D{0,6}")
_QUOTES = re.compile('["“”„«»「」]')
_VISIBLE = str.maketrans("", "", INVISIBLE)
_FILE_NAME_PREFIX = re.compile(r"^WhatsApp[ -]Chat (?:with|mit|-) ")


class Entry(NamedTuple):
    line: int
    stamp: Stamp
    name: str | None
    mark: str  # with which iOS opens the line of an attachment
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
    former = [_person(former_names.get(name, name)) for name in log.leavers]
    yield Chat(id=conversation, title=title or None, former=former)
    yield from log.read(conversation, former_names)


class _Log:
    def __init__(self, file: File, job: Job) -> None:
        self._file, self._zone = file, job.options.zone
        self._style = style_of(file.head()) or STYLES[0]
        self._marks: tuple[str, ...] = ()  # with which the phone opens its own words
        self.leavers: set[str] = set()  # wrote, left, and did not write again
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
            marks=self._marks,
            has_attachment=bool(entry.mark),
        )
        if isinstance(words, Skip):
            return words
        sent_at = datetime.combine(self.dates.day(entry.stamp.date), entry.stamp.time(), self._zone)
        return Slotted(
            text=words.text,
            conversation=conversation,
            sender=_person(name),
            # To the minute: Android has no seconds, and those of iOS vary between exports.
            id=ids.id("whatsapp", f"{sent_at:%Y%m%d%H%M}", name),
            name=name,
            sent_at=sent_at,
            edited_at=sent_at if words.is_edited else None,  # the export does not say when
        )

    def _survey(self) -> Iterable[tuple[str, str]]:
        """Yields every date, and on the way learns of the marks and of who left."""
        marks, senders = set(), set()
        is_unmarked = self._style is STYLES[1]
        for index, entry in enumerate(self._entries()):
            text = entry.body[0]
            marks.add(entry.mark if index else entry.mark or text[:1])  # the first is a notice
            is_marked = text.startswith(MARKS)
            is_unmarked |= not (entry.name or is_marked)  # a notice without one: any are strays
            if entry.name and (is_unmarked or entry.mark or not is_marked):
                senders.add(entry.name)
                self.leavers.discard(entry.name)
            elif (name := _name(who_left(_name(text)) or "")) in senders:
                self.leavers.add(name)
            yield entry.stamp.date, self._file.place(entry.line)
        # Keyboards and dictation put marks before people's words too, but often the other one.
        self._marks = () if is_unmarked else tuple(marks.intersection(MARKS)) or MARKS

    def _entries(self) -> Iterator[Entry]:
        entry, opening = None, ""
        for number, ended in enumerate(self._file.lines(), 1):
            line = ended.rstrip("\r\n")
            match = self._style.match(line)
            stamp = parse_stamp(match[1]) if match else None
            # On a 24-hour clock, a date among strange words is something that a person typed.
            if match and stamp and not (stamp.unknown and entry and _is_24_hour(entry.stamp)):
                if entry:
                    yield entry
                opening = match[1]
                name, text = _split_author(line[match.end() :])
                first = line.lstrip("\ufeff")[0]
                entry = Entry(number, stamp, name, first if first in MARKS else "", [text])
            elif entry:
                if line == ended and _is_part_of_a_stamp(line):
                    raise InputError(
                        f"{self._file.place(number)}: The file is cut short: export the chat again."
                    )
                if match and _YEARLESS.fullmatch(match[1]) and _names_its_month(opening):
                    raise InputError(
                        f"{self._file.place(number)}: The date has no year: add it, "
                        "or export the chat again."
                    )
                entry.body.append(line)
        if entry:
            yield entry


def _names_its_month(stamp: str) -> bool:
    return with_month_in_numbers(stamp) != stamp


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
    # A name can be all blanks and invisible characters.
    return _name(match[1]) or "?", text[match.end() :]


def _name(text: str) -> str:
    """A tilde marks someone who is no contact."""
    return " ".join(text.translate(_VISIBLE).split()).removeprefix("~ ")


def _person(name: str) -> str:
    return f"whatsapp:{name}"
