"""What every reader builds: text under nested headings, on pages."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from backscroll.documents.model import Section, check_length

_HEADINGS_SHOWN = 2  # the nearest ones; a longer trail crowds the text out of a chunk
# Text that runs on for pages without a heading makes several sections, best cut at a paragraph.
_STRETCH = re.compile(r".{1,6000}\Z|.{3000,6000}\n\n|.{3000,6000}\s|.{6000}", re.S)


@dataclass(slots=True)
class _Part:
    trail: list[tuple[int, str]]  # levels and headings, outermost first
    page: int | None
    paragraphs: list[str] = field(default_factory=list)


class Outline:
    def __init__(self) -> None:
        self.title = ""
        self.tags: list[str] = []
        self.date: datetime | None = None
        self.warning = ""
        self._parts = [_Part([], None)]
        self._length = 0

    def heading(self, text: str, level: int) -> None:
        if not (text := " ".join(text.split())):
            return
        last = self._parts[-1]
        outer = [entry for entry in last.trail if entry[0] < level]
        if last.trail and not last.paragraphs and outer != last.trail and last.page is None:
            self.paragraph(last.trail[-1][1])  # no later trail holds it, so it would be lost
        if not self.title and level <= 1 and len(self._parts) == 1:
            self.title = text
        self._parts.append(_Part([*outer, (level, text)], last.page))

    def page(self, number: int) -> None:
        self._parts.append(_Part(self._parts[-1].trail, number))

    def paragraph(self, text: str) -> None:
        if text.strip():
            self._length += len(text)
            check_length(self._length)
            self._parts[-1].paragraphs.append(text.strip("\n").rstrip())

    def set_date(self, text: str) -> None:
        """Only ISO dates count: 01/02/2024 could be either of two days."""
        with suppress(ValueError):
            self.date = datetime.fromisoformat(text.strip())

    def sections(self) -> list[Section]:
        last = self._parts[-1]
        if last.trail and not last.paragraphs and last.page is None:
            self.paragraph(last.trail[-1][1])
        seen: Counter[str] = Counter()
        return [
            self._section(part, text.rstrip(), seen)
            for part in self._parts
            for text in _STRETCH.findall("\n\n".join(part.paragraphs))
            if text.strip()
        ]

    def _section(self, part: _Part, text: str, seen: Counter[str]) -> Section:
        """Ids come from the page or heading, so that an edit elsewhere leaves them alone."""
        headings = [each for _, each in part.trail if each != self.title][-_HEADINGS_SHOWN:]
        name = f"p{part.page}" if part.page else _slug(headings[-1] if headings else "")
        seen[name] += 1
        return Section(
            id=name if seen[name] == 1 else f"{name}.{seen[name]}",
            text=text,
            heading=" > ".join(headings),
            page=part.page,
        )


def _slug(heading: str) -> str:
    return "-".join(re.findall(r"\w+", heading.lower()))[:60] or "top"
